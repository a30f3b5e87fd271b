#pragma once

#include "base/diagnostic.h"
#include "plan/mistakes.h"
#include "plan/syntax.h"

namespace doorbell::plan {

// Parses one file. A statement that is in error is added to `mistakes`, and left out of the result.
std::vector<Sentence> ParseSentences(std::shared_ptr<const SourceFile> source, Mistakes& mistakes);

}  // namespace doorbell::plan
