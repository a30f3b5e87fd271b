#include "cli/checkpoints.h"

#include <algorithm>
#include <iostream>
#include <utility>

namespace doorbell::cli {

Checkpoints::Checkpoints(Runner& runner, bool are_variables_given)
    : runner_(runner), takes_carried_(runner.HasDeviceVariables() && !are_variables_given) {}

void Checkpoints::Resume(const std::string& name, const TensorFile& file) {
  if (!takes_carried_ || !runner_.IsState(name)) return;
  std::optional<Tensor> snapshot = file.FindSnapshot();
  if (!snapshot) {
    bare_state_ = name;
    return;
  }
  if (carried_ && carried_->data != snapshot->data) {
    throw Error(fmt::format("it holds other __device__ variables than another state's file; "
                            "choose with --in {}=FILE",
                            kDeviceVariables),
                "TENSOR");
  }
  runner_.Write(kDeviceVariables, *snapshot);
  carried_ = std::move(snapshot);
}

void Checkpoints::AddVariables(std::map<std::string, Tensor>& tensors, bool keeps_earlier_tensors) {
  const auto is_state = [&](const auto& named) { return runner_.IsState(named.first); };
  if (!runner_.HasDeviceVariables() || std::ranges::none_of(tensors, is_state)) return;
  Tensor snapshot = runner_.Read(kDeviceVariables);
  // Tables that nothing writes leave the file a plain one. But an earlier snapshot must not
  // outlive its state.
  if (snapshot.data.empty() && !keeps_earlier_tensors) return;
  tensors[kDeviceVariables] = std::move(snapshot);
}

// A state that came with no snapshot may be a first state, or a checkpoint that has lost the rest.
// Which it is matters only if kernels write a variable, and that shows once they have.
void Checkpoints::WarnOfRestart() {
  if (carried_ || bare_state_.empty() || runner_.Read(kDeviceVariables).data.empty()) return;
  std::cerr << RenderDiagnostic({}, "warning",
                                fmt::format("state {} was given without the __device__ variables, "
                                            "so they started from their first values",
                                            bare_state_),
                                "");
}

}  // namespace doorbell::cli
