#pragma once

#include "base/diagnostic.h"
#include "plan/mistakes.h"
#include "plan/syntax.h"

namespace doorbell::plan {

// Leaves out each statement that is in error.
std::vector<Sentence> ParseSentences(std::shared_ptr<const SourceFile> source, Mistakes& mistakes);

}  // namespace doorbell::plan
