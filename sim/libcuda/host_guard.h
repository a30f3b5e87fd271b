// Under a supervisor, finds the host's own loads and stores that conflict with work in flight:
//
//     cudaMemcpyAsync(pinned, device, 4096, cudaMemcpyDeviceToHost, stream);
//     sum += pinned[0];  // Before cudaStreamSynchronize(stream).
//
// The copy has in fact run already, so its exact bytes are known. Their pages are protected until
// it retires, and a handler of SIGSEGV judges each access by its first byte. The same handler names
// the allocation when the host follows a pointer to device memory or to freed memory, and hands
// every fault that is not the guard's on to the program's own handler.
//
// A page may also hold bytes that the host is free to use. A system call on those would fail
// instead of faulting, so such a mixed page is protected only in a process with one thread, and
// only until that thread's next system call, which Linux can be asked to announce.
#pragma once

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/execution.h"
#include "sim/libcuda/operation.h"

namespace doorbell::libcuda {

// Installs the signal handler, if the process is supervised and has none of ours yet.
void CatchHostFaults();

// The operation has run, but the host has not waited for it. Call it while the guard is lowered.
void Guard(const OperationPtr& operation, const Footprint& footprint);
// For memory that is about to be freed.
void StopGuarding(const Allocation& allocation);

// Protects the pages of the operations that have not retired.
void RaiseGuard();
// Opens all pages, for the simulator. Other threads go unwatched meanwhile.
void LowerGuard();

}  // namespace doorbell::libcuda
