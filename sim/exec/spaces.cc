#include "sim/exec/spaces.h"
#include "sim/monitor/touches.h"

#include <algorithm>

namespace doorbell::sim {

Spaces::Spaces(Memory& global, uint64_t first_shared_byte, size_t shared_bytes, size_t local_bytes,
               ConflictMonitor* conflicts, Monitor* monitor)
    : global(global),
      shared(shared_bytes),
      local(local_bytes),
      conflicts(conflicts),
      monitor(monitor) {
  shared_written.Cover(shared_bytes);
  if (monitor == nullptr) {
    shared_window_ = {{first_shared_byte, shared_bytes}, shared.data()};
  } else if (!monitor->checks().race) {
    shared_window_ = {{first_shared_byte, std::min(shared_bytes, monitor->shared_bytes())},
                      shared.data(),
                      &shared_written};
  }
}

void Spaces::BeginBlock(const Dim3& id, uint32_t threads) {
  std::ranges::fill(shared, kPoison);
  std::ranges::fill(local, kPoison);
  shared_written.Clear();
  if (monitor != nullptr) monitor->BeginBlock(id, threads);
}

const Window& Spaces::Open(uint64_t address, bool writes) {
  static constexpr Window kNone;
  constexpr size_t kMostKept = 16;
  if (conflicts != nullptr) return kNone;
  Window window;
  if (monitor == nullptr) {
    window.addresses = global.MappingAround(address);
  } else if (const auto [grant, written] = monitor->PlainGrant(address, writes); grant != nullptr) {
    window = {grant->bytes, nullptr, written, grant->bytes.base - grant->buffer_base};
    if (grant->touches != nullptr) {
      window.touched = grant->touches->Begin(writes ? Touches::kWrite : Touches::kRead);
    }
  }
  window.data = global.Find(window.addresses);
  if (window.data == nullptr || window.addresses.bytes == 0) return kNone;
  std::vector<Window>& kept = windows_[writes ? 1 : 0];
  if (kept.size() == kMostKept) kept.clear();
  return kept.emplace_back(window);
}

}  // namespace doorbell::sim
