#pragma once

#include <set>
#include <string>
#include <vector>

#include "plan/mistakes.h"
#include "plan/syntax.h"

namespace doorbell::plan {

inline constexpr size_t kIncludeDepthLimit = 32;

// The sentences of a plan, with each `include` at the top level replaced by those of its file. A
// file is read only the first time that it is included. All files together may hold at most
// `max_bytes`. Adds the included files to `files_read`.
std::vector<Sentence> ParseWithIncludes(const std::string& name, std::string_view text,
                                        uint64_t max_bytes, Mistakes& mistakes,
                                        std::set<std::string>& files_read);

// The path that a string in a plan means: relative to the file that holds it.
std::string PathOf(const Expression& string);

}  // namespace doorbell::plan
