#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell {

// A __device__ or __constant__ variable.
struct ModuleVariable {
  std::optional<uint32_t> bank;  // Without one, it lies in the globals.
  uint64_t offset = 0;
  uint64_t bytes = 0;

  friend bool operator==(const ModuleVariable&, const ModuleVariable&) = default;
};

// What a cubin holds. Its kernels share their globals and banks 3 and 4, and each has a copy.
struct Module {
  const Target* target = nullptr;
  std::vector<Image> kernels;
  std::map<std::string, std::string> unsupported;  // The other kernels, each with the reason.
  std::map<std::string, ModuleVariable> variables;
};

}  // namespace doorbell
