// A build: the four components, and what is needed to map and run them.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "program/tunable.h"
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
  std::vector<Geometry> geometries;  // Each that it is launched with; 0 where params decide.
  Region globals;
  std::map<uint32_t, Region> banks;  // In the program component, by number.
};

// The statement behind a launch. Each QMD holds the index of its own.
struct SiteLabel {
  std::string name;
  int line = 0;
  std::string file;  // As an `include` named it; empty for the plan itself.
  std::vector<Assumption> assumptions;
  size_t entry = 0;
};

// A run queues only its entry's submissions.
struct BuiltEntry : Entry {
  uint64_t first_submission = 0;
  uint64_t submissions = 0;
};

// Bytes of the QMD table or the pushbuffer that each run of an entry sets.
struct BytePatch {
  struct Repeat {
    uint64_t count;
    uint64_t stride;
  };

  size_t entry = 0;
  bool in_pushbuffer = false;
  uint64_t offset = 0;
  uint32_t bytes = 0;
  Expr value;  // Modulo the width, in terms of params and each repeat's RepeatCounter.
  std::vector<Repeat> repeats;  // Outermost first.
};

// A launch template, in terms of params and its RepeatCounters. launch_list.h expands them.
struct ListedLaunch {
  size_t site = 0;
  size_t kernel = 0;
  Extents grid;
  Dim3 block;
  uint32_t dynamic_shared_bytes = 0;
  std::vector<RepeatSpan> repeats;
  std::vector<Argument> arguments;  // Unnamed, and modulo their widths. What none covers is 0.
  // Where a barrier precedes it, whether or not it is sent: every earlier launch then ends, and its
  // writes are seen. Bit 0 is for the iteration in which all its repeats' counters are 0, and bit
  // d + 1 for those in which the innermost counter that is not 0 has depth d. Launches with no
  // barrier between them may run at once. A run starts and ends with a barrier in any case.
  uint32_t barriers = UINT32_MAX;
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
  std::vector<BuiltEntry> entries;
  std::vector<Derived> derived;
  std::vector<Tunable> tunables;
  std::vector<BytePatch> patches;
};

struct Build {
  Manifest manifest;
  Bytes program;
  Bytes qmd;
  Bytes pushbuffer;
  Bytes gpfifo;
  std::vector<Image> images;  // One for each of the manifest's kernels.
  std::vector<ListedLaunch> launches;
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

}  // namespace doorbell
