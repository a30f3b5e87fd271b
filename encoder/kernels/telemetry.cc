#include "encoder/kernels/telemetry.h"

#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::kernels {

Telemetry CountTelemetry(ByteView code, const Target& target) {
  using sass::Op;
  Telemetry counts;
  for (const auto& instruction : sass::DecodeAll(code, target)) {
    if (!instruction) continue;
    const Op op = instruction->op;
    const bool is_support =
        op == Op::kNop || (op == Op::kBra && instruction->distance == -sass::kWordBytes) ||
        (op == Op::kLdc && instruction->uniform &&
         (!target.constant_operands || instruction->b == sass::Const(target.bank.descriptor)));
    ++(is_support ? counts.support_instructions : counts.instructions);
    if (op == Op::kLdg || op == Op::kLdgsts) ++counts.loads;
    if (op == Op::kStg) ++counts.stores;
    const bool widens = op == Op::kHadd2 && instruction->to == sass::kF32;
    const bool changes_type = sass::ClassOf(op) == sass::OpClass::kConversion && op != Op::kFrnd;
    if (widens || changes_type) ++counts.conversions;
    if (op == Op::kHmma) ++counts.hmmas;
  }
  return counts;
}

}  // namespace doorbell::kernels
