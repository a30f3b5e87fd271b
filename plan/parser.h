#pragma once

#include "plan/syntax.h"

namespace doorbell::plan {

// Of blocks and expressions together.
inline constexpr int kNestingLimit = 256;

// Both throw Error at the first mistake.
std::vector<Sentence> ParseSentences(std::shared_ptr<const SourceFile> source);
Expression ParseExpression(std::shared_ptr<const SourceFile> source);

}  // namespace doorbell::plan
