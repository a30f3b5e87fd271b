// Tensor files. A path that ends in .safetensors is one; any other is .npy.
#pragma once

#include <map>
#include <string>

#include "base/tensor.h"

namespace doorbell {

// `name` matters only in a .safetensors file of several tensors.
Tensor ReadTensor(const std::string& path, const std::string& name = {});

// Takes the tensors for each path, by name, and writes all the files or none.
void WriteTensors(const std::map<std::string, std::map<std::string, Tensor>>& files);

}  // namespace doorbell
