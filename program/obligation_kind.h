#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace doorbell {

enum class ObligationKind {
  kShape,
  kProgression,
  kLaunch,
  kBounds,
  kAlignment,
  kReadonly,
  kRace,
  kBarrier,
  kInitialized,
  kPlacement,
  kControl,
  kEmission,
  kAssert,  // Only a launch whose kernel has an assert has it.
};

inline constexpr std::array<std::string_view, 13> kObligationNames = {
    "shape",   "progression", "launch",    "bounds",  "alignment", "readonly", "race",
    "barrier", "initialized", "placement", "control", "emission",  "assert"};

inline std::string_view NameOf(ObligationKind kind) {
  return kObligationNames[static_cast<size_t>(kind)];
}

inline std::optional<ObligationKind> ParseObligationKind(std::string_view name) {
  const auto* found = std::ranges::find(kObligationNames, name);
  if (found == kObligationNames.end()) return std::nullopt;
  return static_cast<ObligationKind>(found - kObligationNames.begin());
}

// What every kernel's code must meet. Only these and `assert` can be waived by `assume`, since no
// build can be made unless the other kinds hold.
inline constexpr std::array kKernelObligations = {
    ObligationKind::kBounds, ObligationKind::kAlignment, ObligationKind::kReadonly,
    ObligationKind::kRace,   ObligationKind::kBarrier,   ObligationKind::kInitialized,
    ObligationKind::kControl};

// Waives one kind of obligation for one launch.
struct Assumption {
  ObligationKind kind;
  std::string reason;

  friend auto operator<=>(const Assumption&, const Assumption&) = default;
};

inline const Assumption* FindAssumption(const std::vector<Assumption>& assumptions,
                                        ObligationKind kind) {
  const auto found = std::ranges::find(assumptions, kind, &Assumption::kind);
  return found == assumptions.end() ? nullptr : &*found;
}

}  // namespace doorbell
