#pragma once

#include <optional>
#include <string>
#include <vector>

#include "encoder/sass/instruction.h"
#include "program/image.h"
#include "program/target.h"

namespace doorbell::verify {

// An image, decoded once.
struct Kernel {
  Kernel(const Image& image, const Target& target);

  // Such as "0x0040: LDG.E R2, [R2.64] in copy_b32".
  std::string Describe(size_t index) const;

  const Image& image;
  const Target& target;
  std::vector<std::optional<sass::Instruction>> code;
  int registers_needed = 0;
  int64_t barriers_needed = 0;
};

}  // namespace doorbell::verify
