#pragma once

#include <map>
#include <optional>
#include <set>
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
  bool is_managed = false;  // __managed__, so the host reads and writes it directly.

  friend bool operator==(const ModuleVariable&, const ModuleVariable&) = default;
};

// What a cubin holds. Its kernels share their globals and banks 3 and 4.
struct Module {
  const Target* target = nullptr;
  std::vector<Image> kernels;
  std::map<std::string, std::string> unsupported;  // The other kernels, each with the reason.
  std::map<std::string, ModuleVariable> variables;
  // An image with no code, but the globals and bank 3 and the addresses to fill in there. It is
  // what to load even if no kernel is supported. Only ReadCubin sets it and what follows.
  Image data;
  std::set<uint64_t> function_pointers;  // Positions in the globals. See StandIns.
  int binary_sm = 0;   // What it was compiled for, which is 80 for some cubins that sm_86 runs.
  int virtual_sm = 0;  // That of the PTX that it was compiled from, as in cudaFuncAttributes.
  // The variables that `variables` lacks, each with the reason.
  std::map<std::string, std::string> unsupported_variables;
};

}  // namespace doorbell
