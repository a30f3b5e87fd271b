// The traces of one problem: of all its iterations and params at once, and of each case by itself
// where that proves nothing, as when a stride follows a loop variable.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/diagnostic.h"
#include "program/expr/expr.h"
#include "verify/cfg/graph.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/launch/problem.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/solver.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

// No more cases than this are taken one at a time.
inline constexpr int kCaseLimit = 1024;

bool AreFew(const std::vector<Variable>& variables);

// Each trace is made when it is first asked for, and with a solver that is used for nothing else.
// So it is the same whatever has been asked before.
class LaunchTraces {
 public:
  using Listener = std::function<void(const Trace&)>;
  using VisitCase = std::function<void(const TracedLaunch&, const Assignment& fixed)>;

  // `solver` has the problem's budget, and is not itself asked anything. `purpose` is for dumped
  // queries. `on_trace` may be empty.
  LaunchTraces(LaunchProblem problem, const Solver& solver, std::string purpose, Listener on_trace)
      : problem_(std::move(problem)),
        solver_(solver),
        purpose_(std::move(purpose)),
        on_trace_(std::move(on_trace)) {}

  const LaunchProblem& problem() const { return problem_; }
  Solver FreshSolver() const;
  // Whether a query for some trace was stopped by the clock.
  bool was_stopped() const { return was_stopped_; }

  // The counters and params that a trace depends on; with `with_sizes`, also those in the slices'
  // sizes.
  std::vector<Variable> CaseVariables(bool with_sizes) const;

  // Throws Obstacle.
  TracedLaunch AtOnce();
  // For each case of CaseVariables that can be reached. They must be few. Throws Obstacle.
  void ForEachCase(bool with_sizes, const VisitCase& visit);

 private:
  using TraceOrObstacle = std::variant<Obstacle, Trace>;

  Followed UsuallyFollowed() const;
  TraceOrObstacle Make(const LaunchInputs& inputs, Followed followed, Solver& solver);
  Replayer ReplayerOf(const Trace& trace, Followed followed) const;
  // `with_values` keeps the trace that has all values, if a checker asks for it.
  TracedLaunch View(const LaunchInputs& inputs, const TraceOrObstacle& made,
                    std::optional<TraceOrObstacle>& with_values);

  LaunchProblem problem_;
  const Solver& solver_;
  std::string purpose_;
  Listener on_trace_;
  bool was_stopped_ = false;
  std::optional<TraceOrObstacle> at_once_;
  std::optional<TraceOrObstacle> at_once_with_values_;
  std::map<Assignment, TraceOrObstacle> by_case_;
};

// An Error from within the analysis of a kernel, such as an overflow, is no fault of the plan's.
template <typename Step>
decltype(auto) Analysing(const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Obstacle(std::string("within the analysis, ") + error.what());
  }
}

}  // namespace doorbell::verify
