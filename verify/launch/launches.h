// Proves the obligations of single launches. A kernel is summarised once for each geometry and set
// of scalar arguments, and what does not depend on where slices lie is proved once for each size.
#pragma once

#include <map>
#include <variant>

#include "program/expr/expr.h"
#include "program/program.h"
#include "verify/cfg/control.h"
#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"
#include "verify/launch/replay.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/obstacle.h"
#include "verify/ledger/prover.h"
#include "verify/trace/summary.h"

namespace doorbell::verify {

// Where a launch cannot be proved for all its iterations and params at once, so many are taken one
// at a time.
inline constexpr int kCaseLimit = 1024;

// What a launch does through one pointer argument. Each list has byte ranges of its slice.
struct Effect {
  struct Piece {
    Expr first;
    Expr bytes;

    friend bool operator==(const Piece&, const Piece&) = default;
  };

  std::vector<Piece> may_read;  // Of what was there before the launch.
  std::vector<Piece> may_write;
  std::vector<Piece> must_write;
};

class LaunchChecker {
 public:
  LaunchChecker(const Program& program, Prover& prover) : program_(program), prover_(prover) {}

  // `launch`, `bounds` within slices, `alignment`, `readonly` and `control`. If the kernel
  // cannot be summarised, the other calls take it that it reads nothing, and may write any slice
  // that is not const.
  void CheckAccesses(const Instance& launch);
  // `race`, `barrier`, and `initialized` for shared memory.
  void CheckThreads(const Instance& launch);

  // Whether every kernel that CheckAccesses was given could be summarised.
  bool follows_all() const { return opaque_.empty(); }

  // Each list is the whole slice or nothing, unless `finely` allows a walk of a small launch.
  Effect EffectOf(const Instance& launch, size_t argument, bool finely);
  // For one iteration, or any launch whose strides are constant. Throws Obstacle.
  SummarisedLaunch Summarised(const Instance& launch);

 private:
  struct KeyOrder {
    bool operator()(const std::vector<Expr>& a, const std::vector<Expr>& b) const;
  };
  template <typename T>
  using ByKey = std::map<std::vector<Expr>, T, KeyOrder>;
  using Visit = std::function<void(const SummarisedLaunch&)>;

  struct Known {
    bool in_bounds = false;
    bool threads_safe = false;
    std::map<std::pair<size_t, bool>, Effect> effects;
  };
  struct DecodedKernel {
    Kernel kernel;
    std::optional<ControlFinding> control;
    std::map<bool, FlowGraph> graphs;  // By whether what is stored matters.
  };

  // All that a summary depends on, and the slices' sizes if asked for.
  std::vector<Expr> KeyOf(const Instance& launch, bool with_sizes) const;
  DecodedKernel& KernelOf(const Instance& launch);
  Known& KnownOf(const Instance& launch) { return known_[KeyOf(launch, true)]; }
  // The loop variables and params that a summary depends on.
  std::vector<Variable> CaseVariables(const Instance& launch, bool with_sizes) const;
  // All at once if that settles everything, and otherwise case by case.
  void Prove(const Instance& launch, const Visit& check);
  void ForEachCase(const Instance& launch, const std::vector<Variable>& variables,
                   const Visit& visit);
  const Effect& EffectOf(const SummarisedLaunch& launch, size_t argument, bool finely);

  const Program& program_;
  Prover& prover_;
  std::map<size_t, DecodedKernel> kernels_;
  ByKey<std::variant<Summary, Obstacle>> summaries_;
  ByKey<Known> known_;
  std::set<const Instance*> opaque_;
};

}  // namespace doorbell::verify
