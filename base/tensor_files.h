// Tensor files. A path that ends in .safetensors is one; any other is .npy.
#pragma once

#include <map>
#include <string>

#include "base/tensor.h"

namespace doorbell {

// Read once, for as many tensors as are taken from it.
class TensorFile {
 public:
  explicit TensorFile(std::string path);

  Tensor Read(const std::string& name) const;

 private:
  std::string path_;
  Bytes contents_;
};

// `name` matters only in a .safetensors file of several tensors.
Tensor ReadTensor(const std::string& path, const std::string& name = {});

// Throws Error if a file of that name cannot hold so many.
void ExpectRoomForTensors(const std::string& path, size_t count);

// Takes the tensors for each path, by name, and writes all the files or none.
void WriteTensors(const std::map<std::string, std::map<std::string, Tensor>>& files);

}  // namespace doorbell
