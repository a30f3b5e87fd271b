// Runs single threads on numbers, trip by trip, with no Z3 and no summary of loops.
#pragma once

#include <functional>

#include "verify/summary.h"

namespace doorbell::verify {

// One launch, as the obligations on its kernel see it.
struct SummarisedLaunch {
  const Kernel& kernel;
  const Instance& instance;
  const Summary& summary;

  // The thread that `values` name, until it exits or `enough` says so. Nothing if it runs too long,
  // or branches on a loaded value.
  std::optional<Trace> Replay(const Assignment& values,
                              const std::function<bool(const Access&)>& enough) const;
  // The thread's accesses up to and including `access` as `values` have it, if it really makes it.
  std::optional<Trace> ReplayUpTo(const Access& access, const Assignment& values) const;

  // Such as "block (1, 0, 0) thread (5, 0, 0)".
  std::string DescribeThread(const Assignment& values) const;
  // The thread, then such as "writes bytes 20..24 of y[l] (0x00b0: STG.E ...)".
  std::string Describe(const Access& access, const Assignment& values) const;
};

}  // namespace doorbell::verify
