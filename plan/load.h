// The plan language.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "encoder/cubin/load.h"
#include "plan/elaborator.h"
#include "program/program.h"

namespace doorbell {

inline constexpr uint64_t kPlanBytesLimit = 8 << 20;
inline constexpr int kCombinationLimit = 256;  // Of tunables.

// What plans have read besides their own text. Plans that share one compile each file once.
struct PlanSources {
  std::set<std::string> includes;
  cubin::KernelLoader kernels;
};

// Both throw one Error that holds all the mistakes. `name` is what messages call the text, and the
// paths in it are relative to that.
Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides = {});
Program LoadPlan(const std::string& path, const Overrides& overrides = {});
// The same, for a caller that needs to know the files that were read, even if it throws.
Program LoadPlan(const std::string& path, const Overrides& overrides, PlanSources& sources);

}  // namespace doorbell
