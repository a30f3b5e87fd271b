#pragma once

#include "encoder/submit/methods.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "program/program.h"
#include "program/verdict.h"
#include "schedule/tree.h"

namespace doorbell::encoder {

struct Options {
  bool profile = false;  // A timestamp before and after each launch.
  uint64_t max_segment_words = submit::kMaxSegmentWords;
  Verdict verdict = Verdict::kProved;  // Unless it is proved or assumed, no launches overlap.
};

// Expands the tree into the four components, in memory, and leaves their digests to fill in. Throws
// LimitError past kLaunchLimit.
Build EncodeBuild(const Program& program, const schedule::Node& tree, const Placement& placement,
                  const Options& options);

}  // namespace doorbell::encoder
