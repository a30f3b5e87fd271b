// All that the simulated driver holds.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/module.h"
#include "program/build/manifest.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "sim/core/memory.h"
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
  sim::Memory memory;
  // Of all its streams, in the order given. It runs only when the host waits, so that a missing
  // wait shows.
  std::vector<std::function<void()>> pending;
  uint64_t clock = 0;  // Warp instructions.
};

struct Allocation {
  CUcontext context;
  uint64_t bytes;
  bool of_module;  // Otherwise from cuMemAlloc.
};

struct PinnedMemory {
  CUcontext context;
  std::shared_ptr<uint8_t> data;
  uint64_t bytes;
};

struct Stream {
  CUcontext context;
};

struct Event {
  CUcontext context;
  bool timed;
  // Null until it is recorded, and empty until the record is reached.
  std::shared_ptr<std::optional<uint64_t>> time;
};

struct GraphNode {
  std::optional<KernelLaunch> launch;
  std::vector<CUgraphNode> dependencies;
  bool enabled = true;
};

using Graph = Table<CUgraphNode, GraphNode, CUDA_ERROR_INVALID_VALUE>;

struct Driver {
  const Target* target = nullptr;  // Set by cuInit.
  CUresult sticky = CUDA_SUCCESS;
  CUcontext primary = nullptr;
  uint64_t primary_references = 0;
  CUdeviceptr next_address = 0x7f00'0000'0000;
  uint64_t allocated_bytes = 0;

  Table<CUcontext, Context, CUDA_ERROR_INVALID_CONTEXT> contexts;
  std::map<CUdeviceptr, Allocation> allocations;
  std::map<const uint8_t*, PinnedMemory> pinned;
  Table<CUmodule, LoadedModule> modules;
  Table<CUfunction, Function> functions;
  Table<CUstream, Stream> streams;
  Table<CUevent, Event> events;
  Table<CUgraph, Graph, CUDA_ERROR_INVALID_VALUE> graphs;
  Table<CUgraphExec, Graph, CUDA_ERROR_INVALID_VALUE> executables;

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
// The current context, to which the stream must belong.
Context& ContextOf(CUstream stream);
// Runs the pending work, unless a kernel has faulted.
void Drain(Context& context);
// Frees all that the context holds.
void Sweep(CUcontext context);

CUdeviceptr Allocate(CUcontext context, uint64_t bytes, bool of_module);
void Free(CUdeviceptr address);

}  // namespace doorbell::libcuda
