#pragma once

#include <string>
#include <vector>

#include "program/build/manifest.h"

namespace doorbell::codegen {

// A build, with the numbers that the runtime's tables give its parts.
struct Numbered {
  const Build& build;
  std::string plan_name;
  std::vector<size_t> buffers;
  std::vector<size_t> kernels;
};

// The C initialiser of an rt_body: the entry's checks, steps, loops and launches. Each loop's body
// is held once.
std::string BodyRow(const Numbered& variant, size_t entry);

}  // namespace doorbell::codegen
