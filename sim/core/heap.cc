#include "sim/core/heap.h"

#include <algorithm>
#include <iterator>
#include <memory>

#include "sim/core/fault.h"

namespace doorbell::sim {
namespace {

// CUDA promises this alignment.
constexpr uint64_t kHeapGranule = 16;
// Addresses left unused between allocations, so that a small overrun does not land in the next.
constexpr uint64_t kHeapGap = 256;

uint64_t RoomFor(uint64_t bytes) { return AlignUp(std::max<uint64_t>(bytes, 1), kHeapGranule); }

}  // namespace

Heap& Heap::Of(Memory& memory) {
  if (!memory.heap) memory.heap = std::make_shared<Heap>();
  return *memory.heap;
}

uint64_t Heap::Allocate(uint64_t bytes) {
  if (bytes > kMemoryLimit || used_ + RoomFor(bytes) > std::min(limit, kMemoryLimit)) return 0;
  const uint64_t address = next_ + kHeapGap;
  if (!kAddresses.Contains({address, RoomFor(bytes)})) {
    throw Fault(FaultKind::kLimit, "malloc has given out all of the simulated heap's addresses");
  }
  live_.emplace(address, Piece{Bytes(bytes, kPoison), std::vector<bool>(bytes)});
  used_ += RoomFor(bytes);
  next_ = address + RoomFor(bytes);
  return address;
}

void Heap::Free(uint64_t address) {
  if (address == 0) return;
  const auto found = live_.find(address);
  if (found == live_.end()) {
    throw Fault(FaultKind::kBounds,
                fmt::format("it frees {:#x}, which is not a live allocation from a kernel's malloc "
                            "(bounds)",
                            address));
  }
  used_ -= RoomFor(found->second.data.size());
  live_.erase(found);
}

uint8_t* Heap::Find(Region bytes) {
  const auto above = live_.upper_bound(bytes.base);
  if (above == live_.begin()) return nullptr;
  auto& [address, piece] = *std::prev(above);
  return Region{address, piece.data.size()}.Contains(bytes) ? &piece.data[bytes.base - address]
                                                            : nullptr;
}

void Heap::MarkWritten(Region bytes) { std::fill_n(WrittenAt(bytes.base), bytes.bytes, true); }

bool Heap::HasWrittenByte(Region bytes) {
  const auto first = WrittenAt(bytes.base);
  return std::count(first, first + static_cast<int64_t>(bytes.bytes), true) > 0;
}

std::vector<bool>::iterator Heap::WrittenAt(uint64_t address) {
  auto& [start, piece] = *std::prev(live_.upper_bound(address));
  return piece.is_written.begin() + static_cast<int64_t>(address - start);
}

}  // namespace doorbell::sim
