// Proves the obligations of single launches. A kernel is summarised once for each geometry and set
// of scalar arguments, and what does not depend on where slices lie is proved once for each size.
#pragma once

#include <map>
#include <memory>

#include "verify/replay.h"

namespace doorbell::verify {

// When a stride depends on a loop variable, this many iterations are taken one at a time.
inline constexpr int kCaseLimit = 1024;

// What a launch does through one pointer argument.
struct Effect {
  bool may_read = false;
  bool may_write = false;
};

class LaunchChecker {
 public:
  LaunchChecker(const Program& program, Prover& prover) : program_(program), prover_(prover) {}

  // `launch`, `bounds` within slices, `alignment`, `readonly` and `control`. Returns whether the
  // kernel could be summarised. If not, the other calls take it that it reads nothing, and may
  // write any slice that is not const.
  bool CheckAccesses(const Instance& launch);
  // `race`, `barrier`, and `initialized` for shared memory.
  void CheckThreads(const Instance& launch);

  Effect EffectOf(const Instance& launch, size_t argument);
  bool WritesWhole(const Instance& launch, size_t argument);
  // For one iteration, or any launch whose strides are constant. Throws Obstacle.
  SummarisedLaunch Summarised(const Instance& launch);

 private:
  struct KeyOrder {
    bool operator()(const std::vector<Expr>& a, const std::vector<Expr>& b) const;
  };
  template <typename T>
  using ByKey = std::map<std::vector<Expr>, T, KeyOrder>;

  struct Known {
    bool in_bounds = false;
    bool threads_safe = false;
    std::map<size_t, bool> writes_whole;
  };
  struct DecodedKernel {
    Kernel kernel;
    std::optional<std::string> hazard;
  };

  const DecodedKernel& KernelOf(const Instance& launch);
  Known& KnownOf(const Instance& launch);
  void ForEachCase(const Instance& launch,
                   const std::function<void(const SummarisedLaunch&)>& visit);

  const Program& program_;
  Prover& prover_;
  std::map<size_t, DecodedKernel> kernels_;
  ByKey<Summary> summaries_;
  ByKey<Known> known_;
  std::set<const Instance*> opaque_;
};

}  // namespace doorbell::verify
