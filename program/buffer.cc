#include "program/buffer.h"

#include <unordered_map>

namespace doorbell {
namespace {

Int ElementAt(ElementType type, ByteView data, size_t at) {
  const Int bits = LoadUnsigned(&data[at], SizeOf(type));
  return RangeOf(type).least < 0 ? WrapSigned(bits, 8 * SizeOf(type)) : bits;
}

}  // namespace

std::vector<Int> ElementsOf(ElementType type, ByteView data) {
  std::vector<Int> elements;
  for (size_t at = 0; at < data.size(); at += SizeOf(type)) {
    elements.push_back(ElementAt(type, data, at));
  }
  return elements;
}

std::optional<std::string> FindStrayElement(const Buffer& buffer, ByteView data) {
  if (!buffer.elements && !buffer.facts.any()) return std::nullopt;
  const ElementType type = buffer.type.element;
  const auto name = [&](size_t at) { return buffer.name + buffer.type.IndexOfByte(at); };
  std::unordered_map<uint64_t, size_t> first_at;
  Int before = RangeOf(type).least;
  for (size_t at = 0; at < data.size(); at += SizeOf(type)) {
    const Int value = ElementAt(type, data, at);
    if (buffer.elements && !buffer.elements->Contains(value)) {
      return fmt::format("{} is {}, but its range is {}..{}", name(at), value,
                         buffer.elements->least, buffer.elements->most + 1);
    }
    if (buffer.facts.sorted && value < before) {
      return fmt::format("{} is {} and {} is {}, but {} is declared sorted",
                         name(at - SizeOf(type)), before, name(at), value, buffer.name);
    }
    before = value;
    if (!buffer.facts.distinct || value < 0) continue;
    if (const auto [first, is_new] = first_at.emplace(value.LowBits(), at); !is_new) {
      return fmt::format("{} and {} are both {}, but {} is declared distinct", name(first->second),
                         name(at), value, buffer.name);
    }
  }
  return std::nullopt;
}

}  // namespace doorbell
