#include "program/target/image.h"

#include <fmt/core.h>

#include <algorithm>

namespace doorbell {

std::string SourceLine::ToString() const {
  // A library's own layers say little, so the middle of a long chain is left out.
  constexpr size_t kOuterCalls = 3;
  if (calls.empty()) return fmt::format("{}:{}", file, line);
  std::string text;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (i >= kOuterCalls && i + 1 < calls.size()) continue;
    const char* before = i == 0 ? "" : i > kOuterCalls ? " -> ... -> " : " -> ";
    text += fmt::format("{}{}:{}", before, calls[i].first, calls[i].second);
  }
  return text;
}

const SourceLine* Image::LineAt(uint32_t code_offset) const {
  const auto after = lines.upper_bound(code_offset);
  return after == lines.begin() ? nullptr : &std::prev(after)->second;
}

bool AddressesLieInTheirData(const Image& image) {
  const auto holds_address = [](const Bytes& data, uint64_t position) {
    return position <= data.size() && data.size() - position >= sizeof(uint64_t);
  };
  const auto is_in_bank = [&](const Relocation& relocation) {
    const auto bank = image.banks.find(relocation.bank);
    return bank != image.banks.end() && holds_address(bank->second, relocation.position);
  };
  const auto is_in_globals = [&](const auto& pointer) {
    return holds_address(image.globals, pointer.first);
  };
  const auto is_placed = [&](const ConstantPointer& pointer) {
    if (!image.banks.contains(3)) return false;
    if (!pointer.bank) return holds_address(image.globals, pointer.position);
    const auto bank = image.banks.find(*pointer.bank);
    return bank != image.banks.end() && holds_address(bank->second, pointer.position);
  };
  const bool points_at_globals = !image.relocations.empty() || !image.global_pointers.empty();
  return !(points_at_globals && image.globals.empty()) &&
         std::ranges::all_of(image.constant_pointers, is_placed) &&
         std::ranges::all_of(image.relocations, is_in_bank) &&
         std::ranges::all_of(image.global_pointers, is_in_globals);
}

}  // namespace doorbell
