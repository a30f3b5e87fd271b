#pragma once

#include "base/diagnostic.h"

namespace doorbell::plan {

// How far a statement that does not parse seems to reach, by its braces and indentation alone.
struct Extent {
  size_t next_line;   // From 0.
  bool closes_block;  // It takes with it the end of the block that it is in.
};

Extent ExtentOfStatement(const Location& start);

}  // namespace doorbell::plan
