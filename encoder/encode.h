#pragma once

#include "encoder/submit/methods.h"
#include "program/manifest.h"
#include "program/program.h"
#include "schedule/tree.h"

namespace doorbell::encoder {

struct Options {
  bool profile = false;  // A timestamp before and after each launch.
  uint64_t max_segment_words = submit::kMaxSegmentWords;
};

// Expands the tree into the four components, in memory. Throws LimitError past kLaunchLimit.
Build EncodeBuild(const Program& program, const schedule::Node& tree, const Placement& placement,
                  const Options& options);

}  // namespace doorbell::encoder
