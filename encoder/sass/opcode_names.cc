#include "encoder/sass/opcode_names.h"

#include <fmt/core.h>

#include <string_view>

namespace doorbell::sass {
namespace {

// An opcode without the three bits that choose its operands' kinds.
constexpr Bits kOperationBits{0, 9};

struct Family {
  int first;
  int last;
  std::string_view name;
  std::string_view purpose;
};

constexpr std::string_view kTexture = "a texture instruction";
constexpr std::string_view kSurface = "a surface instruction";
constexpr std::string_view kTma = "a TMA copy";
constexpr std::string_view kWarpgroup = "a warpgroup MMA";
constexpr std::string_view kCluster = "an instruction for clusters";

// Those that the tables have no row for, as nvdisasm 13.2 names them.
constexpr Family kFamilies[] = {
    {0x001, 0x001, "PMTRIG", "a profiler's trigger"},
    {0x02f, 0x02f, "ELECT", "the choice of one lane"},
    {0x03d, 0x03d, "BMMA", "a matrix product of bits"},
    {0x160, 0x162, "TEX", kTexture},
    {0x163, 0x165, "TLD4", kTexture},
    {0x166, 0x168, "TLD", kTexture},
    {0x169, 0x16b, "TMML", kTexture},
    {0x16c, 0x16e, "TXD", kTexture},
    {0x16f, 0x171, "TXQ", kTexture},
    {0x193, 0x196, "SUATOM", kSurface},
    {0x197, 0x19a, "SULD", kSurface},
    {0x19b, 0x19e, "SUST", kSurface},
    {0x19f, 0x1a0, "SURED", kSurface},
    {0x1b0, 0x1b0, "ARRIVES", "an arrival at an mbarrier"},
    {0x1b3, 0x1b3, "SUQUERY", kSurface},
    {0x1b4, 0x1b4, "UTMALDG", kTma},
    {0x1b5, 0x1b5, "UTMASTG", kTma},
    {0x1b6, 0x1b6, "UTMAREDG", kTma},
    {0x1b7, 0x1b7, "UTMACMDFLUSH", kTma},
    {0x1b8, 0x1b8, "UTMAPF", kTma},
    {0x1b9, 0x1b9, "UTMACCTL", kTma},
    {0x1ba, 0x1ba, "UBLKCP", kTma},
    {0x1bb, 0x1bb, "UBLKRED", kTma},
    {0x1bc, 0x1bc, "UBLKPF", kTma},
    {0x1bd, 0x1bd, "STAS", kCluster},
    {0x1be, 0x1be, "REDAS", kCluster},
    {0x1c5, 0x1c5, "WARPGROUP", kWarpgroup},
    {0x1c6, 0x1c6, "FENCE", "a fence for asynchronous accesses"},
    {0x1c7, 0x1c7, "UCGABAR", kCluster},
    {0x1c8, 0x1c8, "USETMAXREG", "a change of the warp's registers"},
    {0x1f0, 0x1f0, "HGMMA", kWarpgroup},
    {0x1f1, 0x1f1, "IGMMA", kWarpgroup},
    {0x1f2, 0x1f2, "BGMMA", kWarpgroup},
    {0x1f3, 0x1f3, "QGMMA", kWarpgroup},
};

}  // namespace

std::string NameOfUndecoded(Word word, const Target& target) {
  const int64_t operation = kOperationBits.Get(word);
  for (const auto& [first, last, name, purpose] : kFamilies) {
    if (operation >= first && operation <= last) return fmt::format("{}, {}", name, purpose);
  }
  for (const Bits& bits : {kOpcodeBits, kOperationBits}) {
    for (const Encoding& row : EncodingsOf(target)) {
      if (bits.Get(row.fixed) != bits.Get(word)) continue;
      return fmt::format("an unknown form of {}", row.mnemonic);
    }
  }
  return "";
}

}  // namespace doorbell::sass
