// The simulated driver's contexts and code. Its memory is in allocations.h, its streams and events
// in streams.h, and the work that they hold in queue.h.
#pragma once

#include <unistd.h>

#include <map>
#include <string>
#include <vector>

#include "program/target/target.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/call.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {

// Never the same twice, so that a stale handle, or one of another type, is caught.
uintptr_t NewHandle();

template <typename Handle, typename Object, CUresult kInvalid = CUDA_ERROR_INVALID_HANDLE>
struct Table : std::map<Handle, Object> {
  Handle Add(Object object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle is never followed.
    return this->emplace(reinterpret_cast<Handle>(NewHandle()), std::move(object)).first->first;
  }
  Object& At(Handle handle) {
    Expect(this->contains(handle), kInvalid);
    return this->at(handle);
  }
  void Remove(Handle handle) { Expect(this->erase(handle) == 1, kInvalid); }
};

struct Context {
  bool alive = true;
  uint64_t clock = 0;  // Warp instructions.
};

struct Driver {
  const Target* target = nullptr;  // Set by cuInit.
  CUresult sticky = CUDA_SUCCESS;
  CUcontext primary = nullptr;
  uint64_t primary_references = 0;
  pid_t process = getpid();  // The one that loaded the driver, and not a forked child.

  Table<CUcontext, Context, CUDA_ERROR_INVALID_CONTEXT> contexts;
  Table<CUmodule, LoadedModule> modules;
  Table<CUfunction, Function> functions;

  uint64_t calls = 0;
  uint64_t launches = 0;
  uint64_t graph_launches = 0;
  std::map<std::string, uint64_t> swept;  // What only the end of its context freed, by kind.
};

Driver& TheDriver();
// The variable DOORBELL_LIBCUDA_<name>.
std::string Setting(const std::string& name);
// As cuDriverGetVersion gives it.
int DriverVersion();

// The calling thread's.
std::vector<CUcontext>& ContextStack();
CUcontext CurrentContext();
// Never the same for two threads.
uintptr_t ThisThread();
// The host waits for all of the context's work.
void Drain(Context& context);
// Waits likewise, and then frees all that the context holds.
void Sweep(CUcontext context);
// Counts and remarks on those that the program should have freed.
void NoteLeaks(const std::vector<Allocation*>& allocations);

}  // namespace doorbell::libcuda
