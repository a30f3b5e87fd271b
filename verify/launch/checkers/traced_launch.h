#pragma once

#include <functional>
#include <optional>
#include <string>

#include "program/expr/expr.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/result.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// Runs one thread on numbers, trip by trip and with no solver, until it exits or an access is
// `enough`. Gives nothing if the thread runs too long.
using Enough = std::function<bool(const Access&)>;
using Replayer = std::function<std::optional<Trace>(const LaunchInputs&, const ThreadIds&,
                                                    const ChosenBytes&, const Enough&)>;

// All that a checker sees. `values`, in what follows, are a solver's counterexample: they name an
// iteration, a thread, its trips and the values that it loads.
struct TracedLaunch {
  const LaunchInputs& inputs;
  const Trace& trace;
  Replayer replayer;
  // Most proofs need no stored value, so a trace has few. These two work out all of them: in a
  // replay, and in another trace of the launch. The second throws Obstacle, and is empty if this
  // trace is that one.
  Replayer replayer_with_values;
  std::function<TracedLaunch()> with_values;

  // The bytes of the slice, or of the other memory, that `access` must keep to.
  Extent ExtentOf(const Access& access) const;

  // Adds the elements of inputs and weights that `values` give to loads. Earlier choices stand.
  void Choose(const Assignment& values, ChosenBytes& chosen) const;
  // The thread's run, as Replayer has it. It ends at an assert that is sure to fail.
  std::optional<Trace> ReplayWithAsserts(const Assignment& values, const Enough& enough,
                                         ChosenBytes chosen = {}) const;
  // The same, or nothing if an assert may fail, since an aborted launch shows no other fault.
  std::optional<Trace> Replay(const Assignment& values, const Enough& enough,
                              ChosenBytes chosen = {}) const;
  // The same up to and including `access`, if the thread really makes it.
  std::optional<Trace> ReplayUpTo(const Access& access, const Assignment& values,
                                  ChosenBytes chosen = {}) const;

  // Such as "block (1, 0, 0) thread (5, 0, 0)".
  std::string DescribeThread(const Assignment& values) const;
  // The thread, then such as "writes bytes 20..24 of y[l] (0x00b0: STG.E ...) if ids[3] is 5".
  Phrase Describe(const Access& access, const Assignment& values) const;
  Touched TouchOf(const Access& access, const Assignment& values) const;
  // `message`, with the access as its evidence.
  Explanation Blame(const Access& access, const Assignment& values, Phrase message) const;
};

}  // namespace doorbell::verify
