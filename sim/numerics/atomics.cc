#include "sim/numerics/atomics.h"

#include <optional>

#include "base/element_type.h"
#include "encoder/sass/effects.h"
#include "sim/numerics/rounding.h"

namespace doorbell::sim {
namespace {

using namespace sass;

// The type of each element, if they are floats.
std::optional<ElementType> FloatElement(uint8_t type) {
  switch (type) {
    case kAtomicF16x2:
    case kAtomicF16x4:
    case kAtomicF16x8:
      return ElementType::kF16;
    case kAtomicBf16x2:
    case kAtomicBf16x4:
    case kAtomicBf16x8:
      return ElementType::kBF16;
    case kAtomicF32:
    case kAtomicF32x2:
    case kAtomicF32x4:
      return ElementType::kF32;
    case kAtomicF64:
      return ElementType::kF64;
    default:
      return std::nullopt;
  }
}

Cell FloatSum(ElementType element, int bytes, Cell x, Cell y) {
  const bool flushes = element == ElementType::kF32;
  const int bits = 8 * static_cast<int>(SizeOf(element));
  Cell sums = 0;
  for (int low = 0; low < 8 * bytes; low += bits) {
    const double a = ValueOf((x >> low) % (Cell{1} << bits), element, flushes);
    const double b = ValueOf((y >> low) % (Cell{1} << bits), element, flushes);
    const double sum = element == ElementType::kF64 ? a + b : StickySum(a, b);
    sums |= Cell{Rounded(sum, element, kNearest, flushes)} << low;
  }
  return sums;
}

bool IsLess(uint8_t type, uint64_t x, uint64_t y) {
  if (type == kAtomicS32) return static_cast<int32_t>(x) < static_cast<int32_t>(y);
  return type == kAtomicS64 ? static_cast<int64_t>(x) < static_cast<int64_t>(y) : x < y;
}

// An mbarrier counts arrivals up from minus the number that it expects, in bits `low` to 62, so the
// last carries into the phase in bit 63. The count then starts again from `first`, which the low
// word keeps. The layouts are those of what ptxas makes of mbarrier.init and .pending_count.
uint64_t AfterArrival(uint64_t old, int low, uint64_t first) {
  const uint64_t count_bits = (uint64_t{1} << 63) - (uint64_t{1} << low);
  const uint64_t counted = old + (uint64_t{1} << low);
  return (counted & count_bits) != 0 ? counted : counted | (first << low & count_bits);
}

}  // namespace

bool IsFloatAtomic(const Instruction& in) { return FloatElement(in.size).has_value(); }

Cell AfterAtomic(const Instruction& in, Cell old, Cell b, Cell c) {
  switch (in.atomic) {
    case kAtomicAdd:
      if (const std::optional<ElementType> element = FloatElement(in.size)) {
        return FloatSum(*element, BytesOfAtomic(in.size), old, b);
      }
      return old + b;
    case kAtomicMin:
      return IsLess(in.size, b, old) ? b : old;
    case kAtomicMax:
      return IsLess(in.size, old, b) ? b : old;
    case kAtomicInc:
      return old >= b ? 0 : old + 1;
    case kAtomicDec:
      return old == 0 || old > b ? b : old - 1;
    case kAtomicAnd:
      return old & b;
    case kAtomicOr:
      return old | b;
    case kAtomicXor:
      return old ^ b;
    case kAtomicExchange:
      return b;
    case kAtomicCount:
      return old + 1;
    case kAtomicCas:
    case kAtomicCasTest:
      return old == b ? c : old;
    case kAtomicArrive:
      return AfterArrival(old, 32, static_cast<uint32_t>(old) + (1U << 30));
    case kAtomicArriveWithBytes:
      return AfterArrival(old, 43, static_cast<uint32_t>(old) >> 1);
    case kAtomicTestPhase:
      return old;
  }
  ThrowUnhandled(in.op);
}

}  // namespace doorbell::sim
