#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace doorbell {

// How far the proofs of launches have got.
struct ProofProgress {
  size_t done = 0;
  size_t total = 0;    // It grows, since later questions depend on earlier answers.
  std::string kernel;  // Of the proof that began last.
};

// How to prove. But for the budgets and the search, none of it changes a report.
struct ProofOptions {
  int threads = 0;  // 0 for one on each core.
  // Where the results of launches are kept between runs. Empty for nowhere.
  std::string cache_directory;
  // For each query, in Z3's resource units.
  std::optional<unsigned> solver_budget;
  // For the queries of each step in a launch's proof together: its tracing, and each of the two
  // stages of its checks. Once that is spent, what is left is `unknown`.
  std::optional<uint64_t> launch_budget;
  // Where a proof fails, the simulator looks for a run that fails too, which refutes the plan.
  bool searches_for_faults = true;
  // Called from any one thread at a time.
  std::function<void(const ProofProgress&)> progress;
  // Given each trace as text. Proofs then run on one thread and without the cache.
  std::function<void(const std::string&)> on_trace;
};

// For the launches of a running program. They get less than a plan's, since the monitor can stand
// in.
inline ProofOptions WithSmallBudgets(ProofOptions options) {
  options.solver_budget = 500'000;
  options.launch_budget = 3'000'000;
  options.searches_for_faults = false;
  return options;
}

}  // namespace doorbell
