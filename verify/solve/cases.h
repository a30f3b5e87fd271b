// Numbers the combinations of some variables' values.
#pragma once

#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

Int CountCases(const std::vector<Variable>& variables);
// The first variable changes fastest.
Assignment NthCase(const std::vector<Variable>& variables, Int index);

}  // namespace doorbell::verify
