// Puts one plan's launches to a LaunchProver, and records what it answers under the plan's own
// names.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/program.h"
#include "verify/launch/checkers/slice_use.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/launch/launch_prover.h"
#include "verify/launch/problem.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {

// The second is skipped for a plan that the first refutes: races outside a slice would only
// confuse.
enum class Stage {
  kAccesses,  // `control`, `launch`, `bounds`, `alignment` and `readonly`.
  kThreads,   // `race`, `barrier`, `initialized` for shared memory, and what is done to each slice.
};

class PlanLaunches {
 public:
  PlanLaunches(const std::shared_ptr<const Program>& program,
               const std::vector<Instance>& instances, LaunchProver& prover, Ledger& ledger);

  // A statement that is unrolled has many launches, and once one has failed the rest are seldom
  // news. So they are asked in waves of 1, 1, 2, 4 and so on from each statement. Returns whether
  // there was any in this wave. Once the prover has answered, RecordWave must follow.
  bool AskWave(Stage stage, size_t wave);
  void RecordWave(Stage stage);

  // Whether every kernel could be traced.
  bool follows_all() const;

  // After both stages, for a pointer into a buffer that starts undefined. A kernel that could not
  // be traced is taken to read nothing, and to write anywhere but through a const pointer.
  SliceUse UseOf(size_t launch, size_t argument, bool finely);
  // Of all the launch's iterations at once, if there is such a trace.
  std::optional<TracedLaunch> TraceOf(size_t launch);
  // See FindReader. `byte` is within the buffer, and `values` choose the iteration.
  std::optional<Explanation> ExplainRead(size_t launch, size_t argument, Int byte,
                                         const Assignment& values, bool may_write_it);

  // As Solver counts them, over the distinct proofs.
  int walks() const { return walks_; }
  int stops() const { return stops_; }

 private:
  struct Known {
    const LaunchProver::DigestedCode* code = nullptr;
    LaunchProver::Subject* subject = nullptr;
    LaunchProver::Job* job = nullptr;  // The latest.
    bool is_followed = false;
  };

  // `zeroed` are the pointers whose slices are known to start at 0.
  LaunchProver::Subject& Introduce(const Instance& launch, const LaunchProver::DigestedCode& code,
                                   const std::set<size_t>& zeroed = {});
  // Gives a launch in which threads signal a new subject, which knows the signals that start at 0.
  void FindZeroedSignals(size_t ordinal);
  Question QuestionFor(const Instance& launch, Stage stage) const;
  void Record(const Instance& launch, LaunchProver::Job& job);
  void RecordObstacle(const Instance& launch, const LaunchResult& result, Stage stage);

  const Program& program_;
  const std::vector<Instance>& instances_;
  LaunchProver& prover_;
  Ledger& ledger_;
  std::vector<Known> known_;  // By launch.
  std::vector<std::vector<size_t>> waves_;
  std::vector<size_t> asked_;
  std::set<const LaunchProver::Job*> counted_;
  int walks_ = 0;
  int stops_ = 0;
};

}  // namespace doorbell::verify
