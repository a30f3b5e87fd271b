#include "sim/libcuda/driver.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cstdio>
#include <utility>

namespace doorbell::libcuda {
namespace {

// Unmapped between allocations, so that an overrun faults. With it, addresses are aligned no more
// than CUDA promises.
constexpr uint64_t kGap = (64 << 10) + kBufferAlignment;

template <typename Objects>
uint64_t EraseAllOf(CUcontext context, Objects& objects) {
  return std::erase_if(objects, [&](const auto& entry) { return entry.second.context == context; });
}

std::string Report(const Driver& driver) {
  std::map<std::string, uint64_t> leaks = driver.swept;
  for (const auto& [address, allocation] : driver.allocations) {
    leaks["allocations"] += !allocation.of_module;
  }
  for (const auto& [handle, context] : driver.contexts) leaks["contexts"] += context.alive;
  leaks["pinned allocations"] += driver.pinned.size();
  leaks["modules"] += driver.modules.size();
  leaks["streams"] += driver.streams.size();
  leaks["events"] += driver.events.size();
  leaks["graphs"] += driver.graphs.size();
  leaks["executable graphs"] += driver.executables.size();
  std::string report = fmt::format("calls: {}\nlaunches: {}\ngraph launches: {}\n", driver.calls,
                                   driver.launches, driver.graph_launches);
  for (const auto& [kind, count] : leaks) {
    if (count != 0) report += fmt::format("leaked {}: {}\n", kind, count);
  }
  return report;
}

// After the destructors of the program's own statics.
__attribute__((destructor)) void WriteReport() {
  const std::string path = Setting("REPORT");
  if (path.empty()) return;
  FILE* file = path == "-" ? stderr : std::fopen(path.c_str(), "w");
  if (file == nullptr) return Explain(fmt::format("cannot write '{}'", path));
  std::fputs(Report(TheDriver()).c_str(), file);
  if (file != stderr) std::fclose(file);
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
  thread_local const uintptr_t thread = NewHandle();
  return stacks[thread];
}

CUcontext CurrentContext() {
  Expect(!ContextStack().empty(), CUDA_ERROR_INVALID_CONTEXT);
  Expect(TheDriver().contexts.At(ContextStack().back()).alive, CUDA_ERROR_CONTEXT_IS_DESTROYED);
  return ContextStack().back();
}

Context& ContextOf(CUstream stream) {
  CUcontext current = CurrentContext();
  Expect(reinterpret_cast<uintptr_t>(stream) <= kLastDefaultStream ||
             TheDriver().streams.At(stream).context == current,
         CUDA_ERROR_INVALID_HANDLE);
  return TheDriver().contexts.At(current);
}

void Drain(Context& context) {
  for (const auto& work : std::exchange(context.pending, {})) {
    if (TheDriver().sticky == CUDA_SUCCESS) work();
  }
}

void Sweep(CUcontext context) {
  Driver& driver = TheDriver();
  Drain(driver.contexts.At(context));
  for (const auto& [address, allocation] : std::map(driver.allocations)) {
    if (allocation.context != context) continue;
    driver.swept["allocations"] += !allocation.of_module;
    Free(address);
  }
  EraseAllOf(context, driver.functions);
  driver.swept["pinned allocations"] += EraseAllOf(context, driver.pinned);
  driver.swept["modules"] += EraseAllOf(context, driver.modules);
  driver.swept["streams"] += EraseAllOf(context, driver.streams);
  driver.swept["events"] += EraseAllOf(context, driver.events);
}

CUdeviceptr Allocate(CUcontext context, uint64_t bytes, bool of_module) {
  Driver& driver = TheDriver();
  Expect(bytes <= sim::kMemoryLimit - driver.allocated_bytes, CUDA_ERROR_OUT_OF_MEMORY);
  const CUdeviceptr address = driver.next_address + kGap;
  std::ranges::fill(driver.contexts.At(context).memory.Map({address, bytes}), sim::kPoison);
  driver.next_address = AlignUp(address + bytes, 2 * kBufferAlignment);
  driver.allocated_bytes += bytes;
  driver.allocations[address] = {context, bytes, of_module};
  return address;
}

void Free(CUdeviceptr address) {
  Driver& driver = TheDriver();
  const Allocation& allocation = driver.allocations.at(address);
  Context& context = driver.contexts.At(allocation.context);
  Drain(context);
  context.memory.Unmap(address);
  driver.allocated_bytes -= allocation.bytes;
  driver.allocations.erase(address);
}

}  // namespace doorbell::libcuda
