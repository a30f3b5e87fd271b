#include "sim/libcuda/allocations.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <deque>
#include <map>
#include <utility>

#include "base/bytes.h"
#include "program/target/target.h"
#include "sim/libcuda/call.h"
#include "sim/libcuda/host_guard.h"
#include "sim/libcuda/journal.h"

namespace doorbell::libcuda {
namespace {

constexpr uint64_t kLeastMargin = 1 << 20;
constexpr uint64_t kGreatestMargin = 64 << 20;
constexpr uint64_t kLeastBytesForHugePages = 32 << 20;
// Freed host-visible memory faults when it is touched, but each such hole counts against the
// process's limit of mappings.
constexpr size_t kMostHoles = 1024;

// Addresses that the host will give to nothing else.
class AddressRange {
 public:
  AddressRange(uint64_t preferred_base, uint64_t bytes) {
    void* base = mmap(HostPointer(preferred_base), bytes, PROT_NONE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    Expect(base != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    // Otherwise each small allocation could cost a huge page, and a core dump could take hours.
    madvise(base, bytes, MADV_NOHUGEPAGE);
    madvise(base, bytes, MADV_DONTDUMP);
    unused_ = {AddressOf(base), bytes};
  }

  Region Take(uint64_t bytes) {
    Expect(bytes <= unused_.bytes, CUDA_ERROR_OUT_OF_MEMORY);
    return {std::exchange(unused_, {unused_.base + bytes, unused_.bytes - bytes}).base, bytes};
  }

 private:
  Region unused_;
};

// Pointers are recognised by their values, so their upper halves must not look like common sizes.
Region TakeSlot(bool is_host_visible, uint64_t bytes) {
  static AddressRange device(0x3137'0000'0000, 0x0e00'0000'0000);
  static AddressRange host_visible(0x4137'0000'0000, 0x0e00'0000'0000);
  return (is_host_visible ? host_visible : device).Take(bytes);
}

uint64_t MarginFor(uint64_t bytes) {
  return std::clamp(AlignUp(bytes, kHostPageBytes), kLeastMargin, kGreatestMargin);
}

Region SlotOf(const Allocation& allocation) {
  const auto [base, bytes] = allocation.region;
  if (allocation.kind == MemoryKind::kRegistered) return allocation.region;
  const uint64_t margin = MarginFor(bytes);
  return {base - base % kHostPageBytes - margin, AlignUp(bytes, kHostPageBytes) + 2 * margin};
}

bool SetAccess(Region pages, int protection) {
  return mprotect(HostPointer(pages.base), pages.bytes, protection) == 0;
}

struct AllocationTable {
  std::deque<Allocation> all;
  std::map<uint64_t, Allocation*> by_slot;
  std::map<std::pair<uint64_t, uint64_t>, Allocation*> live;  // By number, then address.
  std::deque<Region> holes;
  uint64_t last_number = 0;
  uint64_t allocated_bytes = 0;
  uint64_t host_visible_count = 0;
};

AllocationTable& Allocations() {
  static auto& table = *new AllocationTable;
  return table;
}

Allocation& AddFreed(CUcontext context, MemoryKind kind, Region region, std::string_view origin) {
  AllocationTable& table = Allocations();
  Allocation& allocation = table.all.emplace_back();
  const bool is_of_module = kind == MemoryKind::kModule || kind == MemoryKind::kManagedModule;
  allocation.number = is_of_module ? 0 : ++table.last_number;
  allocation.region = region;
  allocation.kind = kind;
  allocation.origin = origin;
  allocation.context = context;
  allocation.is_freed = true;
  table.by_slot[SlotOf(allocation).base] = &allocation;
  return allocation;
}

// Filling a large allocation is mostly page faults, of which huge pages take far fewer.
void PreferHugePages(const uint8_t* data, uint64_t bytes) {
  if (bytes < kLeastBytesForHugePages) return;
  madvise(HostPointer(AlignUp(AddressOf(data), kHostPageBytes)), bytes - kHostPageBytes,
          MADV_HUGEPAGE);
}

void MapBytes(Allocation& allocation) {
  const Region region = allocation.region;
  allocation.is_all_written = allocation.kind != MemoryKind::kDevice;
  if (allocation.IsHostVisible()) {
    if (allocation.kind != MemoryKind::kRegistered) {
      // The margins are opened too, so that neighbouring slots make one mapping.
      Expect(SetAccess(SlotOf(allocation), PROT_READ | PROT_WRITE), CUDA_ERROR_OUT_OF_MEMORY);
      PreferHugePages(HostPointer(region.base), region.bytes);
    }
    return DeviceMemory().Borrow(region, HostPointer(region.base));
  }
  if (!allocation.is_all_written) allocation.written.Cover(region.bytes);
  const std::span<uint8_t> bytes = DeviceMemory().Map(region);
  PreferHugePages(bytes.data(), bytes.size());
  if (!allocation.is_all_written) std::memset(bytes.data(), sim::kPoison, bytes.size());
}

void MakeHole(Region slot) {
  std::deque<Region>& holes = Allocations().holes;
  madvise(HostPointer(slot.base), slot.bytes, MADV_DONTNEED);
  SetAccess(holes.emplace_back(slot), PROT_NONE);
  if (holes.size() <= kMostHoles) return;
  SetAccess(holes.front(), PROT_READ | PROT_WRITE);
  holes.pop_front();
}

void ExpectRoom(MemoryKind kind, uint64_t bytes) {
  const uint64_t taken = kind < MemoryKind::kPinned ? AllocatedBytes() : 0;
  Expect(bytes <= sim::kMemoryLimit - taken, CUDA_ERROR_OUT_OF_MEMORY);
}

}  // namespace

sim::Memory& DeviceMemory() {
  static auto& memory = *new sim::Memory;
  return memory;
}

Allocation* AllocationNear(uint64_t address) {
  const auto& by_slot = Allocations().by_slot;
  const auto above = by_slot.upper_bound(address);
  if (above == by_slot.begin()) return nullptr;
  Allocation* below = std::prev(above)->second;
  return address < SlotOf(*below).end() ? below : nullptr;
}

Allocation* AllocationHolding(Region region) {
  Allocation* near = AllocationNear(region.base);
  return near != nullptr && !near->is_freed && near->region.Contains(region) ? near : nullptr;
}

std::vector<Allocation*> LiveAllocations() {
  std::vector<Allocation*> live;
  live.reserve(Allocations().live.size());
  for (const auto& [key, allocation] : Allocations().live) live.push_back(allocation);
  return live;
}

std::string Describe(const Allocation& allocation) {
  if (allocation.number == 0) {
    return fmt::format("a module's {} ({} bytes)", allocation.origin, allocation.region.bytes);
  }
  return fmt::format("allocation {} ({} bytes from {})", allocation.number, allocation.region.bytes,
                     allocation.origin);
}

Allocation& Allocate(CUcontext context, MemoryKind kind, uint64_t bytes, std::string_view origin) {
  Allocation& allocation = Reserve(context, kind, bytes, origin);
  Commit(allocation);
  return allocation;
}

Allocation& Register(CUcontext context, Region region, std::string_view origin) {
  Allocation& allocation = AddFreed(context, MemoryKind::kRegistered, region, origin);
  Commit(allocation);
  return allocation;
}

Allocation& Reserve(CUcontext context, MemoryKind kind, uint64_t bytes, std::string_view origin) {
  ExpectRoom(kind, bytes);
  CatchHostFaults();
  const bool is_host_visible = kind >= MemoryKind::kManaged;
  const uint64_t margin = MarginFor(bytes);
  const Region slot = TakeSlot(is_host_visible, AlignUp(bytes, kHostPageBytes) + 2 * margin);
  // Device memory is aligned no more than CUDA promises, so that a program that needs more shows
  // it.
  const uint64_t base = slot.base + margin + (is_host_visible ? 0 : kBufferAlignment);
  return AddFreed(context, kind, {base, bytes}, origin);
}

void Commit(Allocation& allocation) {
  AllocationTable& table = Allocations();
  const uint64_t bytes = allocation.region.bytes;
  ExpectRoom(allocation.kind, bytes);
  MapBytes(allocation);
  allocation.is_freed = false;
  allocation.freed_by.clear();
  ++allocation.version;
  table.live[{allocation.number, allocation.region.base}] = &allocation;
  table.host_visible_count += allocation.IsHostVisible();
  if (!allocation.IsOnHost()) table.allocated_bytes += bytes;
  if (PoolUsage* usage = allocation.pool_usage) {
    usage->used += bytes;
    usage->most_used = std::max(usage->most_used, usage->used);
    usage->reserved = std::max(usage->reserved, usage->used);
    usage->most_reserved = std::max(usage->most_reserved, usage->reserved);
  }
}

void Release(Allocation& allocation, std::string_view freed_by) {
  AllocationTable& table = Allocations();
  if (allocation.is_freed) return;
  JournalFree(allocation);
  const Region region = allocation.region;
  if (allocation.IsHostVisible()) StopGuarding(allocation);
  DeviceMemory().Unmap(region.base);
  allocation.is_freed = true;
  allocation.freed_by = std::string(freed_by);
  allocation.written = {};
  table.live.erase({allocation.number, region.base});
  table.host_visible_count -= allocation.IsHostVisible();
  if (!allocation.IsOnHost()) table.allocated_bytes -= region.bytes;
  if (allocation.IsStreamOrdered()) allocation.pool_usage->used -= region.bytes;
  if (allocation.kind == MemoryKind::kRegistered) {
    table.by_slot.erase(region.base);
  } else if (allocation.IsHostVisible()) {
    MakeHole(SlotOf(allocation));
  }
}

uint64_t AllocatedBytes() { return Allocations().allocated_bytes; }

bool HasHostVisibleMemory() { return Allocations().host_visible_count != 0; }

}  // namespace doorbell::libcuda
