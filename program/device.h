// What runs a build. A Runner stands in front of it, and has checked all that it is given.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "program/invocation.h"

namespace doorbell {

// One statement's share of a profiled run. The simulator's clock counts warp instructions.
struct SiteProfile {
  SiteLabel site;
  uint64_t launches = 0;
  uint64_t warp_instructions = 0;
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
  // Releases what destruction would, but throws if that fails.
  virtual void Close() {}
};

// The build outlives the device, which may patch its bytes.
using OpenDevice = std::function<std::unique_ptr<Device>(Build&)>;

}  // namespace doorbell
