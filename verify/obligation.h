#pragma once

#include <array>
#include <string>
#include <vector>

#include "base/int.h"
#include "program/verdict.h"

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
};

inline std::string_view NameOf(ObligationKind kind) {
  constexpr std::array<std::string_view, 12> kNames = {
      "shape", "progression", "launch",      "bounds",    "alignment", "readonly",
      "race",  "barrier",     "initialized", "placement", "control",   "emission"};
  return kNames[static_cast<size_t>(kind)];
}

// One kind of obligation at one place in the source, over all its iterations.
struct Obligation {
  ObligationKind kind;
  Location location;
  Verdict verdict = Verdict::kProved;
  std::string message;  // Empty if proved.
  // The loop variables at the first failure, outermost first, as the source counts them.
  std::vector<std::pair<std::string, Int>> counterexample;
};

}  // namespace doorbell
