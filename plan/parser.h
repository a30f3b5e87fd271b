#pragma once

#include "plan/mistakes.h"

namespace doorbell::plan {

// Of blocks and expressions together.
inline constexpr int kNestingLimit = 256;

// Leaves out each statement that is in error.
std::vector<Sentence> ParseSentences(std::shared_ptr<const SourceFile> source, Mistakes& mistakes);
// Throws Error.
Expression ParseExpression(std::shared_ptr<const SourceFile> source);

}  // namespace doorbell::plan
