#include "sim/atomics.h"

#include "sim/rounding.h"

namespace doorbell::sim {
namespace {

using namespace sass;

uint64_t FloatSum(uint8_t type, uint64_t x, uint64_t y) {
  if (type == kAtomicF64) {
    return Rounded(ValueOf(x, ElementType::kF64) + ValueOf(y, ElementType::kF64),
                   ElementType::kF64);
  }
  const auto sum = [](ElementType of, uint64_t a, uint64_t b) {
    const bool flushes = of == ElementType::kF32;
    return Rounded(StickySum(ValueOf(a, of, flushes), ValueOf(b, of, flushes)), of, kNearest,
                   flushes);
  };
  if (type == kAtomicF32) return sum(ElementType::kF32, x, y);
  const ElementType half = type == kAtomicF16x2 ? ElementType::kF16 : ElementType::kBF16;
  return sum(half, x & 0xffff, y & 0xffff) | sum(half, x >> 16, y >> 16) << 16;
}

bool IsLess(uint8_t type, uint64_t x, uint64_t y) {
  if (type == kAtomicS32) return static_cast<int32_t>(x) < static_cast<int32_t>(y);
  return type == kAtomicS64 ? static_cast<int64_t>(x) < static_cast<int64_t>(y) : x < y;
}

}  // namespace

bool IsFloatAtomic(const Instruction& in) { return in.size >= kAtomicF32 && in.size != kAtomicS64; }

uint64_t AfterAtomic(const Instruction& in, uint64_t old, uint64_t b, uint64_t c) {
  switch (in.function) {
    case kAtomicAdd:
      return IsFloatAtomic(in) ? FloatSum(in.size, old, b) : old + b;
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
    default:
      return old == b ? c : old;
  }
}

}  // namespace doorbell::sim
