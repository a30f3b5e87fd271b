// Where everything lies in the GPU's address space. host/placement chooses it, and the verifier
// checks it. Each buffer has addresses of its own, except that temps share the arena.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace doorbell {

struct Region {
  uint64_t base = 0;
  uint64_t bytes = 0;

  uint64_t end() const { return base + bytes; }
  bool Overlaps(const Region& other) const {
    return bytes != 0 && other.bytes != 0 && base < other.end() && other.base < end();
  }
  bool Contains(const Region& other) const {
    return other.base >= base && other.bytes <= bytes && other.base - base <= bytes - other.bytes;
  }
  friend bool operator==(const Region&, const Region&) = default;
};

struct Regions {
  Region program;
  Region qmd;
  Region pushbuffer;
  Region gpfifo;
  Region semaphores;
  Region arena;  // Holds the temps.
  Region shared_window;
  Region local_window;
  Region local_memory;  // Behind the stacks. A build whose kernels have none uses none.
  Region globals;       // Kernels' __device__ variables, which last from run to run.
};

struct NamedRegion {
  std::string_view name;
  Region Regions::*member;
};

inline constexpr std::array<NamedRegion, 10> kRegions = {{
    {"program", &Regions::program},
    {"qmd", &Regions::qmd},
    {"pushbuffer", &Regions::pushbuffer},
    {"gpfifo", &Regions::gpfifo},
    {"semaphores", &Regions::semaphores},
    {"arena", &Regions::arena},
    {"shared_window", &Regions::shared_window},
    {"local_window", &Regions::local_window},
    {"local_memory", &Regions::local_memory},
    {"globals", &Regions::globals},
}};

// No buffer lies outside these addresses, wherever a build runs: Linux maps nothing below the
// first, and has no address space past the last. So proofs know that a slice is not null, and that
// comparing two pointers into one buffer compares their offsets.
inline constexpr uint64_t kLowestAddress = uint64_t{1} << 16;
inline constexpr uint64_t kHighestAddress = (uint64_t{1} << 57) - 1;

// The alignment of each cubin's __device__ variables within Regions::globals.
inline constexpr uint64_t kGlobalsAlignment = 4096;

// The most launches that a build may hold. `check` takes any number.
inline constexpr uint64_t kLaunchLimit = uint64_t{1} << 22;

struct Placement {
  Regions regions;                // Room for each. A build may use less.
  std::vector<uint64_t> buffers;  // Their addresses.
};

}  // namespace doorbell
