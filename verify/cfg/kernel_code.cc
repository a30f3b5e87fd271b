#include "verify/cfg/kernel_code.h"

namespace doorbell::verify {

const Kernel& KernelCode::kernel() const {
  const std::lock_guard lock(mutex_);
  return kernel_ ? *kernel_ : kernel_.emplace(*image_, target_);
}

const std::optional<ControlFinding>& KernelCode::control() const {
  const std::lock_guard lock(mutex_);
  return control_ ? *control_ : control_.emplace(CheckControl(kernel()));
}

const FlowGraph& KernelCode::graph(bool stores_matter) const {
  const std::lock_guard lock(mutex_);
  std::optional<FlowGraph>& graph = graphs_[stores_matter ? 1 : 0];
  return graph ? *graph : graph.emplace(kernel(), stores_matter);
}

}  // namespace doorbell::verify
