#include "verify/cfg/kernel_code.h"

#include "verify/cfg/first_guesses.h"
#include "verify/cfg/signals.h"

namespace doorbell::verify {

const Kernel& KernelCode::kernel() const {
  const std::lock_guard lock(mutex_);
  return kernel_ ? *kernel_ : kernel_.emplace(*image_, target_);
}

const std::optional<ControlFinding>& KernelCode::control() const {
  const std::lock_guard lock(mutex_);
  return control_ ? *control_ : control_.emplace(CheckControl(kernel()));
}

const FlowGraph& KernelCode::graph(Followed followed, bool follows_relays) const {
  const std::lock_guard lock(mutex_);
  std::optional<FlowGraph>& graph = graphs_[{followed, follows_relays}];
  if (graph) return *graph;
  graph.emplace(kernel(), followed, follows_relays);
  MarkSignals(*graph, kernel());
  MarkFirstGuesses(*graph, kernel());
  return *graph;
}

}  // namespace doorbell::verify
