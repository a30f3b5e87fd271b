// Saves the kernels' __device__ variables in the file of each state, and takes them from there, so
// that a run which resumes from --out's files gives what one that never stopped would.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "compiler/doorbell.h"

namespace doorbell::cli {

class Checkpoints {
 public:
  // With `--in device-variables=FILE`, whatever the states carry is passed over.
  Checkpoints(Runner& runner, bool are_variables_given);

  // For each buffer that --in gives. Throws Error if two states disagree about the variables.
  void Resume(const std::string& name, const TensorFile& file);

  // These follow the run. `tensors` are those of one file.
  void AddVariables(std::map<std::string, Tensor>& tensors, bool keeps_earlier_tensors);
  void WarnOfRestart();

 private:
  Runner& runner_;
  bool takes_carried_;
  std::optional<Tensor> carried_;
  std::string bare_state_;  // One that was given with no variables.
};

}  // namespace doorbell::cli
