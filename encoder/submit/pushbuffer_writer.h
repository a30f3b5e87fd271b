#pragma once

#include <span>

#include "encoder/submit/methods.h"
#include "program/manifest.h"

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
// sets the channel up, sends its launches with a barrier after each, and releases the semaphore.
void WriteSubmissions(std::span<const Submission> submissions,
                      std::span<const uint64_t> qmd_addresses, Build& build);

}  // namespace doorbell::submit
