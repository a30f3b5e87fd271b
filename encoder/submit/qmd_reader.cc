#include "encoder/submit/qmd_reader.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "program/build/manifest.h"

namespace doorbell::submit {
namespace {

[[noreturn]] void Reject(const std::string& problem) {
  throw Error("bad QMD: " + problem, "FORMAT");
}

void CheckForm(const QmdLayout& layout, ByteView bytes) {
  // In one sweep without branches, since a million QMDs may be read.
  uint32_t strays = 0;
  for (size_t word = 0; word < layout.known_bits.size(); word += 4) {
    for (size_t i = word; i < word + 4; ++i) {
      strays |= Load<uint32_t>(&bytes[4 * i]) & ~layout.known_bits[i];
    }
  }
  for (size_t word = 0; strays != 0 && word < layout.known_bits.size(); ++word) {
    if (const uint32_t stray = Load<uint32_t>(&bytes[4 * word]) & ~layout.known_bits[word]) {
      Reject(fmt::format("bit {} is set, and its field is not supported",
                         32 * word + std::countr_zero(stray)));
    }
  }
  for (const auto& [fixed, value] : layout.fixed) {
    if (ReadField(bytes, fixed) != value) {
      Reject(fmt::format("{} is {}, not {}", fixed.name, ReadField(bytes, fixed), value));
    }
  }
  for (const QmdField* config :
       {&layout.min_shared_config, &layout.max_shared_config, &layout.target_shared_config}) {
    const uint32_t value = ReadField(bytes, *config);
    if (std::ranges::count(layout.shared_configs, value) == 0 ||
        SharedConfigBytes(value) < ReadField(bytes, layout.shared_bytes)) {
      Reject(
          fmt::format("{} is {}, which is not a size that holds the block", config->name, value));
    }
  }
}

uint64_t ReadAddress(ByteView bytes, const QmdLayout::Address& address) {
  return (uint64_t{ReadField(bytes, address.upper)} << 32 | ReadField(bytes, address.lower))
         << address.shift;
}

Region ReadBank(ByteView bytes, const QmdLayout::Bank& fields, size_t number) {
  const Region bank{ReadAddress(bytes, fields.address),
                    kBankGranule * ReadField(bytes, fields.size)};
  const uint32_t bound = number == 0 || bank != Region();
  for (const QmdField* flag : {&fields.valid, &fields.invalidate}) {
    if (ReadField(bytes, *flag) != bound) {
      Reject(fmt::format("{} is {}, not {}", flag->name, 1 - bound, bound));
    }
  }
  if (bank.base % kBankAlignment != 0) {
    Reject(fmt::format("constant bank {} is not aligned to {} bytes", number, kBankAlignment));
  }
  if (bound && (bank.bytes == 0 || bank.bytes > 64 << 10)) {
    Reject(fmt::format("constant bank {} has {} bytes", number, bank.bytes));
  }
  return bank;
}

}  // namespace

Region ReadBank0(const Target& target, ByteView bytes) {
  return ReadBank(bytes, QmdLayoutOf(target).banks[0], 0);
}

Qmd ReadQmd(const Target& target, ByteView bytes) {
  const QmdLayout& layout = QmdLayoutOf(target);
  CheckForm(layout, bytes);
  const auto read = [&](const QmdField& f) { return ReadField(bytes, f); };
  Qmd qmd{.registers = read(layout.registers),
          .barriers = read(layout.barriers),
          .shared_bytes = read(layout.shared_bytes),
          .local_bytes = std::max(read(layout.local_bytes), kStackReserve) - kStackReserve,
          .program_address = ReadAddress(bytes, layout.program),
          .site = read(layout.site),
          .end_report = ReadAddress(bytes, layout.release_address)};
  if (read(layout.releases) != (qmd.end_report != 0) || qmd.end_report % kReportBytes != 0) {
    Reject("its release is not enabled, or has no aligned address");
  }
  std::ranges::transform(layout.grid, qmd.geometry.grid.begin(), read);
  std::ranges::transform(layout.block, qmd.geometry.block.begin(), read);
  for (size_t i = 0; i < kBankCount; ++i) qmd.banks[i] = ReadBank(bytes, layout.banks[i], i);
  if (qmd.program_address % 128 != 0) Reject("the program is not aligned to 128 bytes");
  return qmd;
}

}  // namespace doorbell::submit
