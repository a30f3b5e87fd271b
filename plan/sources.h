#pragma once

#include <set>
#include <string>

#include "encoder/cubin/load.h"

namespace doorbell {

// What plans have read besides their own text. Plans that share a PlanSources compile each file
// once.
struct PlanSources {
  std::set<std::string> includes;
  cubin::KernelLoader kernels;
};

}  // namespace doorbell
