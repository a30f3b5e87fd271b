// Short ways through the compiler, for tests of any one step.
#pragma once

#include <string>
#include <vector>

#include "compiler/doorbell.h"

namespace doorbell::testdata {

verify::Claims ClaimsOf(Program program);
verify::Claims ClaimsOf(std::string_view plan);
Build BuildOf(std::string_view plan, bool profile = false);
Build UnprovedBuildOf(Program program);

// "proved", or each failure, such as "refuted bounds at l=47", joined by "; ".
std::string Outcome(const verify::Verification& verification);
std::string Outcome(std::string_view plan);
std::string Messages(const verify::Verification& verification);

template <typename T>
Tensor TensorOf(ElementType type, const Shape& shape, const std::vector<T>& values) {
  Tensor tensor{{type, shape}};
  for (const T value : values) AppendBytes(tensor.data, value);
  return tensor;
}

template <typename T>
std::vector<T> ValuesOf(const Tensor& tensor) {
  std::vector<T> values;
  for (size_t at = 0; at < tensor.data.size(); at += sizeof(T)) {
    values.push_back(Load<T>(&tensor.data[at]));
  }
  return values;
}

}  // namespace doorbell::testdata
