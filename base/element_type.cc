#include "base/element_type.h"

#include <array>

namespace doorbell {
namespace {

struct Traits {
  std::string_view name;
  int bytes;
};

constexpr std::array<Traits, 12> kTraits = {{{"f16", 2},
                                             {"bf16", 2},
                                             {"f32", 4},
                                             {"f64", 8},
                                             {"i8", 1},
                                             {"u8", 1},
                                             {"i16", 2},
                                             {"u16", 2},
                                             {"i32", 4},
                                             {"u32", 4},
                                             {"i64", 8},
                                             {"u64", 8}}};

}  // namespace

std::string_view NameOf(ElementType type) { return kTraits[static_cast<size_t>(type)].name; }

std::optional<ElementType> ParseElementType(std::string_view name) {
  for (size_t i = 0; i < kTraits.size(); ++i) {
    if (kTraits[i].name == name) return static_cast<ElementType>(i);
  }
  return std::nullopt;
}

int SizeOf(ElementType type) { return kTraits[static_cast<size_t>(type)].bytes; }

bool IsFloat(ElementType type) { return type <= ElementType::kF64; }

Interval RangeOf(ElementType type) {
  const Int count = Int::Pow2(8 * SizeOf(type));
  if (NameOf(type).starts_with('i')) return {-count / 2, count / 2 - 1};
  return {0, count - 1};
}

ElementType UnsignedOfSize(int bytes) {
  return ParseElementType(fmt::format("u{}", 8 * bytes)).value();
}

}  // namespace doorbell
