#include "program/buffer.h"

#include "base/element_type.h"

namespace doorbell {

std::optional<std::string> FindStrayElement(const Buffer& buffer, ByteView data) {
  if (!buffer.elements) return std::nullopt;
  const int size = SizeOf(buffer.type.element);
  const bool is_signed = RangeOf(buffer.type.element).least < 0;
  for (size_t at = 0; at < data.size(); at += size) {
    const Int bits = LoadUnsigned(&data[at], size);
    const Int value = is_signed ? WrapSigned(bits, 8 * size) : bits;
    if (buffer.elements->Contains(value)) continue;
    return fmt::format("{}{} is {}, but its range is {}..{}", buffer.name,
                       buffer.type.IndexOfByte(at), value, buffer.elements->least,
                       buffer.elements->most + 1);
  }
  return std::nullopt;
}

}  // namespace doorbell
