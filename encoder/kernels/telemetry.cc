#include "encoder/kernels/telemetry.h"

#include "encoder/sass/codec.h"
#include "program/target.h"

namespace doorbell::kernels {

Telemetry CountTelemetry(ByteView code) {
  using sass::Op;
  Telemetry counts;
  for (const auto& instruction : sass::DecodeAll(code)) {
    if (!instruction) continue;
    const Op op = instruction->op;
    const bool is_support =
        op == Op::kNop || (op == Op::kBra && instruction->number == -sass::kWordBytes) ||
        (op == Op::kUldc && instruction->b == sass::Const(kSm86.bank.descriptor));
    ++(is_support ? counts.support_instructions : counts.instructions);
    if (op == Op::kLdg) ++counts.loads;
    if (op == Op::kStg) ++counts.stores;
    if (op == Op::kF2fp || op == Op::kHadd2F32 || op == Op::kI2fp) ++counts.conversions;
    if (op == Op::kHmma) ++counts.hmmas;
  }
  return counts;
}

}  // namespace doorbell::kernels
