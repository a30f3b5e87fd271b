// Writes the commands that start launches. The pushbuffer holds the commands, which NVIDIA calls
// methods. The GPFIFO is a ring of entries, each of which points the GPU at one segment of the
// pushbuffer.
#pragma once

#include <span>

#include "encoder/submit/methods.h"
#include "program/build/manifest.h"

namespace doorbell::submit {

// Consecutive launches that go into one GPFIFO entry.
struct Submission {
  uint64_t first_launch;
  uint64_t launches;

  friend bool operator==(const Submission&, const Submission&) = default;
};

// As few as fit in segments of `max_words`, and at least one. `has_stacks` is whether the manifest
// has local memory.
std::vector<Submission> PlanSubmissions(uint64_t launches, bool profiled,
                                        uint64_t max_words = kMaxSegmentWords,
                                        bool has_stacks = false);

// Fills in the build's pushbuffer and GPFIFO, against the bases in its manifest. Each submission
// sets the channel up, sends its launches, and ends with a barrier and a release of the semaphore.
// A barrier precedes each launch too, unless `overlaps` is there and says that it needs none.
// A launch that `left_out` marks has a NOP for the word that would start it.
void WriteSubmissions(std::span<const Submission> submissions,
                      std::span<const uint64_t> qmd_addresses, Build& build,
                      const std::vector<bool>& overlaps = {},
                      const std::vector<bool>& left_out = {});

}  // namespace doorbell::submit
