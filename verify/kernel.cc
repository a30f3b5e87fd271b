#include "verify/kernel.h"

#include <fmt/core.h>

#include "encoder/sass/codec.h"
#include "encoder/sass/dependence.h"
#include "encoder/sass/printer.h"

namespace doorbell::verify {

Kernel::Kernel(const Image& image, const Target& target)
    : image(image), target(target), code(sass::DecodeAll(image.code)) {
  for (const auto& instruction : code) {
    if (!instruction) continue;
    registers_needed = std::max(registers_needed, sass::RegistersNeeded(*instruction));
    if (instruction->op == sass::Op::kBar) {
      barriers_needed = std::max(barriers_needed, instruction->number + 1);
    }
  }
}

std::string Kernel::Describe(size_t index) const {
  const size_t offset = index * sass::kWordBytes;
  if (index >= code.size()) return fmt::format("the end of {}", image.name);
  return fmt::format("{} in {}", sass::DescribeWord(&image.code[offset], offset), image.name);
}

}  // namespace doorbell::verify
