// What runs a build. A Runner stands in front of it, and has checked all that it is given.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/build/invocation.h"
#include "program/build/manifest.h"
#include "program/placement.h"

namespace doorbell {

inline constexpr int kSectorBytes = 32;

// What the simulator counts of some instructions. A request is one warp's access.
struct Counters {
  uint64_t instructions = 0;  // Issued by warps, whether or not a lane's guard held.
  uint64_t hmmas = 0;
  uint64_t bank_conflicts = 0;  // Extra wavefronts of shared memory.
  uint64_t sectors = 0;         // That each global request touched, summed.
  uint64_t least_sectors = 0;   // That would have held each one's distinct bytes.
  uint64_t load_bytes = 0;      // In whole sectors, as if there were no cache.
  uint64_t store_bytes = 0;     // The same, with atomics.

  Counters& operator+=(const Counters& other) {
    instructions += other.instructions;
    hmmas += other.hmmas;
    bank_conflicts += other.bank_conflicts;
    sectors += other.sectors;
    least_sectors += other.least_sectors;
    load_bytes += other.load_bytes;
    store_bytes += other.store_bytes;
    return *this;
  }
  friend bool operator==(const Counters&, const Counters&) = default;
};

// A launch's timestamps. Launches that may run at once start together.
struct LaunchTimes {
  uint64_t launch = 0;  // Among those that the run sent.
  uint64_t start = 0;
  uint64_t end = 0;
};

// One statement's share of a profiled run. The simulator's clock counts warp instructions.
struct SiteProfile {
  SiteLabel site;
  uint64_t launches = 0;
  uint64_t warp_instructions = 0;
  Counters all;
  // Of the backward branch's body that issues most instructions. Zero if there is none.
  Counters main_loop;
  std::vector<LaunchTimes> times;
};

struct DeviceVariable {
  std::string symbol;
  size_t kernel = 0;               // One of those that share it.
  Region region;                   // Within that kernel's globals.
  std::vector<uint64_t> pointers;  // Where in the variable the loader puts addresses.
};

// It starts with each static and each kernel's globals in place, and each state at zero. A buffer
// is named by its index in the manifest, is never a temp, and is moved whole.
class Device {
 public:
  virtual ~Device() = default;

  virtual void Write(size_t buffer, ByteView bytes) = 0;
  // Returns once the run is over, with a profile if the build is profiled and the device has one.
  virtual std::vector<SiteProfile> Run(const Invocation& run) = 0;
  virtual Bytes Read(size_t buffer) = 0;
  virtual void WriteVariable(const DeviceVariable& variable, ByteView bytes) = 0;
  virtual Bytes ReadVariable(const DeviceVariable& variable) = 0;
  // Releases what destruction would, but throws if that fails.
  virtual void Close() {}
};

// The build outlives the device, which may patch its bytes.
using OpenDevice = std::function<std::unique_ptr<Device>(Build&)>;

}  // namespace doorbell
