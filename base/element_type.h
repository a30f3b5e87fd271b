#pragma once

#include <optional>
#include <string_view>

#include "base/int.h"

namespace doorbell {

enum class ElementType { kF16, kBF16, kF32, kF64, kI8, kU8, kI16, kU16, kI32, kU32, kI64, kU64 };

std::string_view NameOf(ElementType type);
std::optional<ElementType> ParseElementType(std::string_view name);
int SizeOf(ElementType type);
bool IsFloat(ElementType type);
// The values of an integer type.
Interval RangeOf(ElementType type);
ElementType UnsignedOfSize(int bytes);

}  // namespace doorbell
