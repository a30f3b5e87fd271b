// A QMD ("queue meta data") is the record from which the GPU starts one launch: its grid and block,
// its resources, and the addresses of its code and constant banks. A launch of 4 blocks of 128
// threads has {.geometry = {{4, 1, 1}, {128, 1, 1}}, ...}, and its parameters lie in banks[0].
// qmd_layout.h says in which bits a target keeps each field.
#pragma once

#include <array>

#include "base/bytes.h"
#include "program/build/manifest.h"
#include "program/placement.h"

namespace doorbell::submit {

inline constexpr uint64_t kQmdAlignment = 256;
inline constexpr size_t kBankCount = 8;
inline constexpr uint64_t kBankAlignment = 64;
inline constexpr uint64_t kBankGranule = 16;  // A bank's memory is padded to a multiple of this.

struct Qmd {
  Geometry geometry;
  uint32_t registers = 0;
  uint32_t barriers = 0;
  uint32_t shared_bytes = 0;  // Static and dynamic, with the reserve that the hardware keeps.
  uint32_t local_bytes = 0;   // Of stack for each thread, below kStackTop.
  uint64_t program_address = 0;
  std::array<Region, kBankCount> banks;  // No bytes for one that is not bound.
  uint32_t site = 0;                     // In DEBUG_ID_LOWER.
  uint64_t end_report = 0;  // The address of a report that is stamped when it ends, or 0.

  friend bool operator==(const Qmd&, const Qmd&) = default;
};

// What each constant bank of a launch holds.
using Banks = std::array<ByteView, kBankCount>;

}  // namespace doorbell::submit
