#include "base/compare.h"

#include <cmath>

#include "base/bytes.h"
#include "base/element_type.h"
#include "base/floats.h"
#include "base/int.h"

namespace doorbell {
namespace {

bool Agree(uint64_t actual_bits, uint64_t expected_bits, ElementType type,
           const Tolerance& tolerance) {
  if (actual_bits == expected_bits || !IsFloat(type)) return actual_bits == expected_bits;
  const double actual = DecodeFloat(actual_bits, type);
  const double expected = DecodeFloat(expected_bits, type);
  if (!std::isfinite(actual) || !std::isfinite(expected)) {
    return std::isnan(actual) && std::isnan(expected);
  }
  return std::abs(actual - expected) <=
         tolerance.absolute + tolerance.relative * std::abs(expected);
}

std::string Print(uint64_t bits, ElementType type) {
  if (IsFloat(type)) {
    return fmt::format("{:.{}g}", DecodeFloat(bits, type), SizeOf(type) == 8 ? 17 : 9);
  }
  return (RangeOf(type).least < 0 ? WrapSigned(bits, 8 * SizeOf(type)) : bits).ToString();
}

}  // namespace

std::optional<std::string> FindMismatch(const Tensor& actual, const Tensor& expected,
                                        const Tolerance& tolerance) {
  if (actual.data.size() != expected.data.size()) return "the sizes differ";
  const ElementType type = actual.type.element;
  const size_t size = SizeOf(type);
  size_t mismatches = 0;
  std::string first;
  for (size_t at = 0; at < actual.data.size(); at += size) {
    const uint64_t a = LoadUnsigned(&actual.data[at], size);
    const uint64_t e = LoadUnsigned(&expected.data[at], size);
    if (Agree(a, e, type, tolerance) || mismatches++ > 0) continue;
    first = fmt::format("{} is {}, not {}", actual.type.IndexOfByte(at), Print(a, type),
                        Print(e, type));
  }
  if (mismatches == 0) return std::nullopt;
  return fmt::format("{} of {} elements differ; {}", mismatches, actual.data.size() / size, first);
}

}  // namespace doorbell
