#include "encoder/kernels/image_builder.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/kernels/telemetry.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/operands.h"

namespace doorbell::kernels {

Image BuildImage(Image image, std::span<const sass::Instruction> code, const Target& target,
                 const Contract& contract) {
  for (size_t i = 0; i < code.size(); ++i) {
    try {
      AppendBytes(image.code, sass::Encode(code[i], target));
    } catch (const Error& error) {
      throw Error(fmt::format("{}: instruction {}: {}", image.name, i, error.what()),
                  contract.codes.encoding);
    }
    image.registers = std::max<uint32_t>(image.registers, sass::RegistersNeeded(code[i]));
    if (code[i].op == sass::Op::kBar) {
      image.barriers = std::max<uint32_t>(image.barriers, code[i].barrier + 1);
    }
  }
  image.sha256 = Sha256(image.code);
  CheckImage(image, target, contract);
  return image;
}

void CheckImage(const Image& image, const Target& target, const Contract& contract) {
  const auto fail = [&](const char* code, const std::string& problem) {
    throw Error(fmt::format("{}: {}", image.name, problem), code);
  };
  const ImageCodes& codes = contract.codes;
  constexpr size_t kCodeGranule = 128;
  if (image.code.empty() || image.code.size() % kCodeGranule != 0) {
    fail(codes.byte_count,
         fmt::format("{} bytes is not a positive multiple of {}", image.code.size(), kCodeGranule));
  }
  const auto decoded = sass::DecodeAll(image.code, target);
  if (const auto bad = std::find(decoded.begin(), decoded.end(), std::nullopt);
      bad != decoded.end()) {
    fail(codes.encoding, fmt::format("instruction {} does not decode", bad - decoded.begin()));
  }
  const uint32_t count = CountTelemetry(image.code, target).instructions;
  if (contract.instructions && count != *contract.instructions) {
    fail(codes.instruction_count,
         fmt::format("{} instructions, not {}", count, *contract.instructions));
  }
  if (Sha256(image.code) != image.sha256) {
    fail(codes.identity, "the code does not match its SHA-256");
  }
  if (count > contract.max_instructions || image.registers > contract.max_registers ||
      image.shared_bytes > contract.max_shared_bytes) {
    fail(codes.resources,
         fmt::format("{} instructions, {} registers and {} shared bytes are more than promised",
                     count, image.registers, image.shared_bytes));
  }
}

}  // namespace doorbell::kernels
