// Tries a recording before it is written: proves its plan, runs it, and compares the results with
// what the program read back.
#pragma once

#include <filesystem>
#include <string>

#include "program/verdict.h"
#include "recorder/draft.h"

namespace doorbell::recorder {

struct TriedPlan {
  std::string text;
  Verdict verdict = Verdict::kUnknown;  // Never `refuted`.
};

// Makes the concessions that the proof turns out to need, and no others. `scratch` is a directory
// that holds the cubins. Throws Error if no plan gives the recorded bytes.
TriedPlan Try(const Drafter& drafter, const std::filesystem::path& scratch);

}  // namespace doorbell::recorder
