#pragma once

#include <cstdlib>
#include <map>
#include <memory>
#include <span>

#include "program/manifest.h"

namespace doorbell::sim {

inline constexpr uint64_t kMemoryLimit = uint64_t{16} << 30;
// Fills whatever starts undefined. As any float, it is a NaN.
inline constexpr uint8_t kPoison = 0xFF;

// Global memory: the arena and the other buffers, each at its address, and nothing between them.
class Memory {
 public:
  Memory() = default;
  // Statics hold their contents, temps and outputs are poisoned, and the rest is zero.
  explicit Memory(const Manifest& manifest);

  // Null unless all of `region` lies in one mapping.
  uint8_t* Find(Region region) {
    if (!recent_.Contains(region) && !Search(region)) return nullptr;
    return recent_data_ + (region.base - recent_.base);
  }
  std::span<uint8_t> Of(const PlacedBuffer& buffer);

  // New bytes are zero. Throws Error if some are mapped already.
  std::span<uint8_t> Map(Region region);
  void Unmap(uint64_t base);

 private:
  struct Free {
    void operator()(uint8_t* data) const { std::free(data); }
  };
  struct Mapping {
    Region region;
    std::unique_ptr<uint8_t, Free> data;
  };

  bool Search(Region region);

  std::map<uint64_t, Mapping> mappings_;
  Region recent_;
  uint8_t* recent_data_ = nullptr;
};

}  // namespace doorbell::sim
