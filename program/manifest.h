// A build: the four components, and what is needed to map and run them.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "program/buffer.h"
#include "program/image.h"
#include "program/placement.h"
#include "program/target.h"
#include "program/verdict.h"

namespace doorbell {

struct Geometry {
  Dim3 grid;
  Dim3 block;

  friend auto operator<=>(const Geometry&, const Geometry&) = default;
};

struct PlacedBuffer {
  Buffer buffer;
  uint64_t base = 0;

  Region region() const { return {base, buffer.type.bytes().As<uint64_t>()}; }
};

struct PlacedKernel {
  std::string name;
  Region code;
  std::string sha256;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;
  Telemetry telemetry;
  std::vector<Geometry> geometries;  // Each that it is launched with.
};

// The statement behind a launch. Each QMD holds the index of its own.
struct SiteLabel {
  std::string name;
  int line = 0;
};

struct Manifest {
  const Target* target = &kSm86;
  bool profiled = false;
  Regions regions;
  std::vector<PlacedBuffer> buffers;
  std::vector<PlacedKernel> kernels;
  std::vector<SiteLabel> sites;
  uint64_t launches = 0;
  uint64_t submissions = 0;
  uint64_t launch_references = 0;
  std::map<std::string, std::string> sha256;  // By component.
  Verdict verdict = Verdict::kProved;
};

struct Build {
  Manifest manifest;
  Bytes program;
  Bytes qmd;
  Bytes pushbuffer;
  Bytes gpfifo;
};

struct Component {
  std::string_view name;
  Bytes Build::*bytes;
  Region Regions::*region;
};

inline constexpr std::array<Component, 4> kComponents = {{
    {"program", &Build::program, &Regions::program},
    {"qmd", &Build::qmd, &Regions::qmd},
    {"pushbuffer", &Build::pushbuffer, &Regions::pushbuffer},
    {"gpfifo", &Build::gpfifo, &Regions::gpfifo},
}};

// The semaphore region is an array of 16-byte reports. The first counts finished submissions. In a
// profiled build, two more for each launch hold the times before and after it.
inline constexpr uint64_t kReportBytes = 16;
constexpr uint64_t StartReportOffset(uint64_t launch) { return kReportBytes * (1 + 2 * launch); }

std::string ManifestToJson(const Manifest& manifest);
// Throws Error for anything but a manifest of a known format.
Manifest ManifestFromJson(std::string_view text);

}  // namespace doorbell
