#include "encoder/sass/table.h"

#include <algorithm>
#include <map>

#include "encoder/sass/rows.h"

namespace doorbell::sass {
namespace {

#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wmissing-field-initializers"

constexpr rows::Dialect kAmpere{
    .has_bf16_arithmetic = false,
    .has_dpx = false,
    .has_tf32_packing = false,
    .has_wrapping_i2ip = false,
    .has_large_dmma = false,
    .has_stsm = false,
    .has_vector_atomics = false,
    .has_128_bit_atomics = false,
    .has_clusters = false,
    .has_dependent_launch = false,
    .has_lepc_of_target = false,
    .has_syncs = false,
    .has_collective_warpsync = false,
    .branch = {34, 48},
    .r2ur_opcode = 0x3c2,
    .popc_inc_choices = "?|?|?|?|?|?|?|?|?|?|POPC.INC.32",
    .zero_may_be_pair = true,
    .prints_descriptors = false,
    .red_mnemonic = "RED.E",
    .f2fp_types = "|BF16",
    .p2r_mask = Literal::kSigned,
};

constexpr rows::Dialect kHopper{
    .has_bf16_arithmetic = true,
    .has_dpx = true,
    .has_tf32_packing = true,
    .has_wrapping_i2ip = true,
    .has_large_dmma = true,
    .has_stsm = true,
    .has_vector_atomics = true,
    .has_128_bit_atomics = true,
    .has_clusters = true,
    .has_dependent_launch = true,
    .has_lepc_of_target = true,
    .has_syncs = true,
    .has_collective_warpsync = true,
    .branch = {16, 8, 34, 48},
    .r2ur_opcode = 0x2ca,
    .popc_inc_choices = "?|?|?|?|?|?|?|?|?|?|?|POPC.INC.32=10",
    .zero_may_be_pair = false,
    .prints_descriptors = true,
    .red_mnemonic = "REDG.E",
    .f2fp_types = "F16.F32|BF16.F32",
    .p2r_mask = Literal::kBits,
};

#pragma GCC diagnostic pop

template <const rows::Dialect& kDialect>
const rows::Table& TableOf() {
  static const rows::Table kTable = [] {
    rows::Table table(kDialect);
    for (const auto add : {rows::AddIntegerRows, rows::AddFloatRows, rows::AddWarpRows,
                           rows::AddMemoryRows, rows::AddControlRows}) {
      add(table);
    }
    std::ranges::stable_sort(table.encodings, {},
                             [](const Encoding& e) { return kOpcodeBits.Get(e.fixed); });
    return table;
  }();
  return kTable;
}

const rows::Table& TableOf(const Target& target) {
  switch (target.sass_dialect) {
    case SassDialect::kAmpere:
      return TableOf<kAmpere>();
    case SassDialect::kHopper:
      return TableOf<kHopper>();
  }
  RefuseTarget(target, "SASS dialect");
}

}  // namespace

std::span<const Encoding> EncodingsOf(const Target& target) { return TableOf(target).encodings; }

bool PrintsDescriptors(const Target& target) { return TableOf(target).dialect.prints_descriptors; }

std::vector<Choice> ParseChoices(std::string_view suffixes) {
  std::vector<Choice> choices;
  int encoded = -1;
  for (size_t start = 0, end = 0; end < suffixes.size() || start == 0; start = end + 1) {
    end = std::min(suffixes.find('|', start), suffixes.size());
    std::string suffix(suffixes.substr(start, end - start));
    int value = ++encoded;
    if (suffix == "?") continue;
    if (const size_t equals = suffix.find('='); equals != std::string::npos) {
      value = std::stoi(suffix.substr(equals + 1));
      suffix.resize(equals);
    }
    const bool modelled = std::erase(suffix, '*') == 0;
    choices.push_back(
        {static_cast<uint8_t>(value), encoded, suffix.empty() ? "" : "." + suffix, modelled});
  }
  return choices;
}

std::optional<std::string> PartSuffix(const OperandSpec& spec, uint8_t part) {
  for (const Choice& choice : ParseChoices(spec.parts)) {
    if (choice.value == part) return choice.suffix;
  }
  return std::nullopt;
}

std::string_view SpecialRegisterName(int64_t number) {
  static const std::map<int64_t, std::string_view> kNames = {
      {kLaneId, "SR_LANEID"},
      {kVirtualId, "SR_VIRTID"},
      {kTidX, "SR_TID.X"},
      {kTidX + 1, "SR_TID.Y"},
      {kTidX + 2, "SR_TID.Z"},
      {kCtaidX, "SR_CTAID.X"},
      {kCtaidX + 1, "SR_CTAID.Y"},
      {kCtaidX + 2, "SR_CTAID.Z"},
      {kSharedWindowHigh, "SR_SWINHI"},
      {kStackLimit, "SR_LMEMHIOFF"},
      {kEqualMask, "SR_EQMASK"},
      {kEqualMask + 1, "SR_LTMASK"},
      {kEqualMask + 2, "SR_LEMASK"},
      {kEqualMask + 3, "SR_GTMASK"},
      {kEqualMask + 4, "SR_GEMASK"},
      {kVirtualSm, "SR_VIRTUALSMID"},
      {kClock, "SR_CLOCKLO"},
      {kClock + 1, "SR_CLOCKHI"},
      {kGlobalTimer, "SR_GLOBALTIMERLO"},
      {kGlobalTimer + 1, "SR_GLOBALTIMERHI"},
      {kClusterBlock, "SR_CgaCtaId"},
      {kSpecialZero, "SRZ"},
  };
  const auto found = kNames.find(number);
  return found == kNames.end() ? "" : found->second;
}

}  // namespace doorbell::sass
