#include "sim/libcuda/driver.h"

#include <absl/strings/numbers.h>

#include <cstdlib>
#include <utility>

#include "sim/libcuda/findings.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"

namespace doorbell::libcuda {
namespace {

template <typename Objects>
uint64_t EraseAllOf(CUcontext context, Objects& objects) {
  return std::erase_if(objects, [&](const auto& entry) { return entry.second.context == context; });
}

}  // namespace

uintptr_t NewHandle() {
  static uintptr_t last = 0x1000;
  return last += 16;
}

Driver& TheDriver() {
  static Driver& driver = *new Driver;
  return driver;
}

std::string Setting(const std::string& name) {
  const char* value = std::getenv(("DOORBELL_LIBCUDA_" + name).c_str());
  return value == nullptr ? "" : value;
}

int DriverVersion() {
  int version = 13000;
  const std::string setting = Setting("VERSION");
  Expect(setting.empty() || absl::SimpleAtoi(setting, &version));
  return version;
}

std::vector<CUcontext>& ContextStack() {
  // Never destroyed, for the same reason as the driver.
  static auto& stacks = *new std::map<uintptr_t, std::vector<CUcontext>>;
  return stacks[ThisThread()];
}

uintptr_t ThisThread() {
  thread_local const uintptr_t thread = NewHandle();
  return thread;
}

CUcontext CurrentContext() {
  Expect(!ContextStack().empty(), CUDA_ERROR_INVALID_CONTEXT);
  Expect(TheDriver().contexts.At(ContextStack().back()).alive, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return ContextStack().back();
}

void Drain(Context& context) {
  for (const auto& [handle, candidate] : TheDriver().contexts) {
    if (&candidate == &context) return WaitForAll(handle);
  }
}

void Sweep(CUcontext context) {
  Driver& driver = TheDriver();
  WaitForAll(context);
  std::vector<Allocation*> held = LiveAllocations();
  // Stream-ordered memory belongs to the device.
  std::erase_if(held, [&](const Allocation* allocation) {
    return allocation->context != context || allocation->IsStreamOrdered();
  });
  NoteLeaks(held);
  for (Allocation* allocation : held) Release(*allocation, CallName());
  EraseAllOf(context, driver.functions);
  driver.swept["modules"] += EraseAllOf(context, driver.modules);
  SweepStreams(context);
}

void NoteLeaks(const std::vector<Allocation*>& allocations) {
  // Those of one call and size are listed together, since a loop may leak very many.
  std::map<std::pair<std::string, uint64_t>, std::vector<const Allocation*>> alike;
  for (const Allocation* allocation : allocations) {
    if (allocation->number == 0) continue;
    ++TheDriver().swept[allocation->IsOnHost() ? "pinned allocations" : "allocations"];
    alike[{allocation->origin, allocation->region.bytes}].push_back(allocation);
  }
  for (const auto& [key, leaked] : alike) {
    const std::string name = Describe(*leaked[0]);
    const std::string others =
        leaked.size() == 1 ? "" : fmt::format(", nor were {} more like it", leaked.size() - 1);
    Remark({"leak", fmt::format("{} was never freed{}", name, others), name});
  }
}

}  // namespace doorbell::libcuda
