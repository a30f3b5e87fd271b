#include "encoder/sass/table.h"

#include <algorithm>
#include <map>

#include "encoder/sass/rows.h"

namespace doorbell::sass {
namespace {

constexpr rows::Dialect kAmpere{86, {34, 48}, false};
constexpr rows::Dialect kHopper{90, {16, 8, 34, 48}, true};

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
  return target.sm == kHopper.sm ? TableOf<kHopper>() : TableOf<kAmpere>();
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
