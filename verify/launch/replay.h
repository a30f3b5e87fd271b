// Runs single threads on numbers, trip by trip, with no Z3.
#pragma once

#include <functional>

#include "program/buffer.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/setting.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/instance.h"
#include "verify/trace/summary.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// One launch, as the obligations on its kernel see it.
struct SummarisedLaunch {
  const Kernel& kernel;
  const FlowGraph& graph;
  const std::vector<Buffer>& buffers;
  const Instance& instance;
  const Summary& summary;

  // Adds the elements of inputs and weights that `values` give to loads. Earlier choices stand.
  void Choose(const Assignment& values, ChosenBytes& chosen) const;
  // The thread that `values` name, until it exits or `enough` says so. Nothing if it runs too long.
  std::optional<Trace> Replay(const Assignment& values,
                              const std::function<bool(const Access&)>& enough,
                              ChosenBytes chosen = {}) const;
  // The thread's accesses up to and including `access` as `values` have it, if it really makes it.
  std::optional<Trace> ReplayUpTo(const Access& access, const Assignment& values,
                                  ChosenBytes chosen = {}) const;

  // The bytes of the slice, or of the other memory, that `access` must keep to.
  Expr SizeOfSpace(const Access& access) const;
  Evidence EvidenceOf(const Access& access, const Assignment& values) const;

  // Such as "block (1, 0, 0) thread (5, 0, 0)".
  std::string DescribeThread(const Assignment& values) const;
  // The thread, then such as "writes bytes 20..24 of y[l] (0x00b0: STG.E ...)".
  std::string Describe(const Access& access, const Assignment& values) const;
  // Such as " if ids[3] is 40", for what the access's address rests on.
  std::string DescribeChoices(const Access& access, const Assignment& values) const;
};

}  // namespace doorbell::verify
