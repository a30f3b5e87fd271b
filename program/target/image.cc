#include "program/target/image.h"

#include <algorithm>

namespace doorbell {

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
