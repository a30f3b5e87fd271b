#include "program/entry.h"

#include "base/floats.h"

namespace doorbell {

std::string DescribeParams(const std::vector<Param>& params, const Assignment& values) {
  std::string text;
  for (const Param& param : params) {
    const Int value = Expr(param.variable()).Evaluate(values);
    text += fmt::format("{}{} = {}", text.empty() ? "" : ", ", param.name,
                        IsFloat(param.type)
                            ? fmt::format("{:g}", DecodeFloat(value.LowBits(), param.type))
                            : value.ToString());
  }
  return text;
}

}  // namespace doorbell
