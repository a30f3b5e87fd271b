// What is asked about one launch, and the answer:
//
//     LaunchProblem --exec--> Trace --checkers--> LaunchResult
//
// A result depends on the problem and the question and on nothing else. So launches with equal
// problems share one proof, proofs run on any thread in any order, and results can be kept on disk.
#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "verify/cfg/kernel_code.h"
#include "verify/launch/checkers/slice_use.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"
#include "verify/ledger/result.h"
#include "verify/solve/smt.h"
#include "verify/trace/launch_inputs.h"

namespace doorbell::verify {

struct LaunchProblem {
  std::shared_ptr<const KernelCode> code;
  LaunchInputs inputs;
  unsigned solver_budget = kSolverBudget;
  std::optional<uint64_t> total_budget;  // As ProofOptions::launch_budget.
};

struct Question {
  KindSet kinds;
  std::set<size_t> slice_uses;  // The pointer arguments whose SliceUse is wanted.
  bool finely = false;          // See FindSliceUse.
  std::optional<size_t> zeros;  // A pointer argument of which EndsAtZero is wanted.
};

struct LaunchResult {
  Result& operator[](ObligationKind kind) { return by_kind[static_cast<size_t>(kind)]; }
  const Result& operator[](ObligationKind kind) const { return by_kind[static_cast<size_t>(kind)]; }

  // A kind that was not asked, or was not reached, stays `unknown`.
  std::array<Result, kObligationNames.size()> by_kind;
  // Why the kernel could not be followed. The kinds that were still open then have no result.
  std::optional<std::string> obstacle = "nothing has followed the kernel";
  KindSet answered;
  std::map<size_t, SliceUse> slice_uses;
  bool went_by_cases = false;  // The iterations were proved one at a time.
  int walks = 0;               // As Solver counts them.
  int stops = 0;
  std::set<size_t> signal_arguments;  // As SignalArguments has them, if `launch` was asked.
  bool ends_at_zero = false;
};

// Leaves out all that only tells `launch` from others: names, places, and where its slices lie.
LaunchInputs InputsOf(const Instance& launch, const std::vector<Buffer>& buffers);

}  // namespace doorbell::verify
