// Reads the plan language. The text goes through these steps:
//
//   lexer -> parser -> includes     Sentences: the statements as they were written
//   elaborator and evaluator        names and types are settled, and a Builder is called
//   builder                         a Program
//
// The last two run once for each choice of the tunables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "plan/overrides.h"
#include "program/program.h"

namespace doorbell {

inline constexpr uint64_t kPlanBytesLimit = 8 << 20;
inline constexpr int kCombinationLimit = 256;  // Of tunables.

struct PlanSources;  // In plan/sources.h, which is not installed.

// Both throw one Error that holds all the mistakes. `name` is what messages call the text, and the
// paths in the text are relative to that name's directory.
Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides = {});
Program LoadPlan(const std::string& path, const Overrides& overrides = {});
// The same, for a caller that needs to know the files that were read, even if it throws.
Program LoadPlan(const std::string& path, const Overrides& overrides, PlanSources& sources);

}  // namespace doorbell
