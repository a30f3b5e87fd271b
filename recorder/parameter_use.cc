#include "recorder/parameter_use.h"

#include <algorithm>
#include <cstdint>

#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::recorder {

std::vector<bool> ParameterBytesRead(const Image& image, const Target& target) {
  const int64_t size = image.parameter_bytes;
  std::vector<bool> is_read(size);
  const auto mark = [&](int64_t begin, int64_t end) {
    for (int64_t at = std::max<int64_t>(begin, 0); at < std::min(end, size); ++at) {
      is_read[at] = true;
    }
  };
  for (const std::optional<sass::Instruction>& in : sass::DecodeAll(image.code, target)) {
    if (!in) return std::vector<bool>(size, true);
    for (const auto member : sass::kOperandMembers) {
      const sass::Operand& operand = (*in).*member;
      if (operand.kind != sass::Operand::Kind::kConstant || operand.bank != 0) continue;
      const bool is_load = in->op == sass::Op::kLdc;
      const bool is_indexed =
          is_load && in->a.kind != sass::Operand::Kind::kNone && !in->a.IsHardwired();
      // With the bank's own address, code reads a __grid_constant__ parameter through a pointer.
      if (is_indexed || operand.value == target.bank.own_address) {
        return std::vector<bool>(size, true);
      }
      const int64_t begin = operand.value - target.ParametersAt(image.parameter_bytes);
      mark(begin, begin + (is_load ? sass::BytesOf(in->size) : 4 * sass::WordsOf(*in, member)));
    }
  }
  return is_read;
}

}  // namespace doorbell::recorder
