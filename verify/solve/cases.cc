#include "verify/solve/cases.h"

namespace doorbell::verify {
namespace {

Int CountValues(const Variable& variable) {
  return variable.range().most - variable.range().least + 1;
}

}  // namespace

Int CountCases(const std::vector<Variable>& variables) {
  Int cases = 1;
  for (const Variable& variable : variables) cases *= CountValues(variable);
  return cases;
}

Assignment NthCase(const std::vector<Variable>& variables, Int index) {
  Assignment values;
  for (const Variable& variable : variables) {
    values[variable] = variable.range().least + index % CountValues(variable);
    index = index / CountValues(variable);
  }
  return values;
}

}  // namespace doorbell::verify
