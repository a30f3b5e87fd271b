#include "encoder/submit/qmd_reader.h"

#include <algorithm>

namespace doorbell::submit {
namespace {

using Words = std::array<uint32_t, kQmdBytes / 4>;

constexpr Words KnownBits() {
  Words known{};
  const auto add = [&](const QmdField& f) { known[f.low / 32] |= f.mask() << f.low % 32; };
  for (const QmdField& f : field::kVarying) add(f);
  for (const field::Fixed& fixed : field::kFixed) add(fixed.field);
  return known;
}

[[noreturn]] void Reject(const std::string& problem) {
  throw Error("bad QMD: " + problem, "FORMAT");
}

void CheckForm(ByteView bytes) {
  static constexpr Words kKnown = KnownBits();
  for (size_t word = 0; word < kKnown.size(); ++word) {
    if (const uint32_t stray = Load<uint32_t>(&bytes[4 * word]) & ~kKnown[word]; stray != 0) {
      Reject(fmt::format("bit {} is set, and its field is not supported",
                         32 * word + std::countr_zero(stray)));
    }
  }
  for (const auto& [fixed, value] : field::kFixed) {
    if (ReadField(bytes, fixed) != value) {
      Reject(fmt::format("{} is {}, not {}", fixed.name, ReadField(bytes, fixed), value));
    }
  }
  for (const QmdField& config :
       {field::kMinSharedConfig, field::kMaxSharedConfig, field::kTargetSharedConfig}) {
    const uint32_t value = ReadField(bytes, config);
    if (std::ranges::count(kSharedConfigs, value) == 0 ||
        SharedConfigBytes(value) < ReadField(bytes, field::kSharedBytes)) {
      Reject(fmt::format("{} is {}, which is not a size that holds the block", config.name, value));
    }
  }
}

}  // namespace

uint32_t ReadField(ByteView bytes, const QmdField& field) {
  return Load<uint32_t>(&bytes[size_t{4} * (field.low / 32)]) >> field.low % 32 & field.mask();
}

Qmd ReadQmd(ByteView bytes) {
  CheckForm(bytes);
  const auto read = [&](const QmdField& f) { return ReadField(bytes, f); };
  const auto address = [&](const QmdField& upper, const QmdField& lower) {
    return uint64_t{read(upper)} << 32 | read(lower);
  };
  Qmd qmd{.registers = read(field::kRegisters),
          .barriers = read(field::kBarriers),
          .shared_bytes = read(field::kSharedBytes),
          .program_address = address(field::kProgramUpper, field::kProgramLower),
          .bank0 = {address(field::kBankUpper, field::kBankLower),
                    uint64_t{16} * read(field::kBankSize)},
          .site = read(field::kSite)};
  std::ranges::transform(field::kGrid, qmd.geometry.grid.begin(), read);
  std::ranges::transform(field::kBlock, qmd.geometry.block.begin(), read);
  if (qmd.program_address % 128 != 0) Reject("the program is not aligned to 128 bytes");
  if (qmd.bank0.base % 64 != 0) Reject("constant bank 0 is not aligned to 64 bytes");
  return qmd;
}

}  // namespace doorbell::submit
