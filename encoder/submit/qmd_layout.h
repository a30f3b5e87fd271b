// Where each target's QMD keeps its fields. Names and bit positions are those of NVIDIA's
// clc7c0qmd.h (V03_00) and clcbc0qmd.h (V04_00).
#pragma once

#include <string>
#include <vector>

#include "encoder/submit/qmd.h"
#include "program/target/target.h"

namespace doorbell::submit {

// No field crosses a 32-bit word.
struct QmdField {
  std::string name;
  int high;
  int low;

  uint64_t mask() const { return (uint64_t{2} << (high - low)) - 1; }
};

struct QmdLayout {
  struct Fixed {
    QmdField field;
    uint32_t value;
  };
  struct Address {
    QmdField lower;
    QmdField upper;
    int shift = 0;
  };
  struct Bank {
    QmdField valid;
    QmdField invalidate;
    Address address;
    QmdField size;  // In units of kBankGranule.
  };

  uint64_t bytes;
  std::vector<Fixed> fixed;
  std::array<QmdField, 3> grid;
  std::array<QmdField, 3> block;
  QmdField registers;
  QmdField barriers;
  QmdField shared_bytes;
  QmdField min_shared_config;
  QmdField max_shared_config;
  QmdField target_shared_config;
  QmdField local_bytes;
  Address program;
  std::array<Bank, kBankCount> banks;
  QmdField site;
  // Of the first release. With its other fields at 0, it writes a report with a timestamp.
  QmdField releases;
  Address release_address;
  // The sizes to which an SM's shared memory can be set. A field holds KiB / 4 + 1.
  std::vector<uint32_t> shared_configs;

  // Filled in from the above: every field, and for each word the bits that they cover.
  std::vector<QmdField> fields;
  std::vector<uint32_t> known_bits;
};

// Throws Error if the target names no known version.
QmdLayout MakeQmdLayout(const Target& target);
// The same, made once for each of kTargets. Throws Error for any other target.
const QmdLayout& QmdLayoutOf(const Target& target);

constexpr uint32_t SharedConfigBytes(uint32_t config) { return (config - 1) * 4096; }

}  // namespace doorbell::submit
