// Cuts SASS text into statements.
#pragma once

#include <string>
#include <vector>

#include "base/diagnostic.h"

namespace doorbell::cubin {

struct SassLine {
  enum class Kind { kLabel, kDirective, kInstruction };

  Kind kind;
  std::string text;  // Without comments, a label's colon, or a closing semicolon.
  Location location;
};

// Throws Error for a comment that is never closed.
std::vector<SassLine> CutIntoLines(const std::shared_ptr<const SourceFile>& source);

}  // namespace doorbell::cubin
