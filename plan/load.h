// The plan language.
#pragma once

#include <string>
#include <string_view>

#include "plan/elaborator.h"

namespace doorbell {

inline constexpr uint64_t kPlanBytesLimit = 8 << 20;
inline constexpr int kCombinationLimit = 256;  // Of tunables.

// Both throw one Error that holds all the mistakes. `name` is what messages call the text, and the
// paths in it are relative to that.
Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides = {});
Program LoadPlan(const std::string& path, const Overrides& overrides = {});
// The same, for a caller that needs the files that the kernels came from.
Program LoadPlan(const std::string& path, const Overrides& overrides, LoadedKernels& loaded);

}  // namespace doorbell
