// Turns scheduled instructions into an Image, and holds the image to what its builder promised.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "encoder/sass/instruction.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::kernels {

// The error code for each way in which an image can be wrong.
struct ImageCodes {
  const char* instruction_count = "KERNEL";
  const char* encoding = "KERNEL";
  const char* byte_count = "KERNEL";
  const char* identity = "KERNEL";
  const char* resources = "KERNEL";
};

struct Contract {
  ImageCodes codes;
  std::optional<uint32_t> instructions;  // Exactly, support apart.
  uint32_t max_instructions = UINT32_MAX;
  uint32_t max_registers = UINT32_MAX;
  uint32_t max_shared_bytes = UINT32_MAX;
};

// `image` gives the name, shared bytes and parameter bytes. The rest comes from `code`.
Image BuildImage(Image image, std::span<const sass::Instruction> code, const Target& target,
                 const Contract& contract = {});

// Throws Error with the contract's code for the first thing that is wrong.
void CheckImage(const Image& image, const Target& target, const Contract& contract);

}  // namespace doorbell::kernels
