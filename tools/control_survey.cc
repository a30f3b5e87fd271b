#include "tools/control_survey.h"

#include <fmt/core.h>

#include <random>
#include <utility>

#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/printer.h"
#include "verify/cfg/control.h"

namespace doorbell::tools {
namespace {

using verify::Hazard;

std::string Summarise(const Hazard& hazard, const sass::Code& code, const Target& target) {
  const std::string_view first = sass::EncodingOf(*code[hazard.first], target).mnemonic;
  const std::string_view second = sass::EncodingOf(*code[hazard.second], target).mnemonic;
  if (hazard.kind == Hazard::Kind::kTooSoon) {
    return fmt::format("{} then {}: {} cycles of {}", first, second, hazard.distance,
                       hazard.needed);
  }
  return fmt::format("{} then {}: {}", first, second,
                     hazard.kind == Hazard::Kind::kNoWait ? "no wait" : "stale .reuse");
}

// The control code is unchanged if it has nothing of the kind to weaken.
sass::Control Weakened(sass::Control control, int mutation) {
  if (mutation == kDropWait) control.wait_mask &= control.wait_mask - 1;
  if (mutation == kDropWriteScoreboard) control.write_barrier = sass::kNoScoreboard;
  if (mutation == kDropReadScoreboard) control.read_barrier = sass::kNoScoreboard;
  if (mutation == kShortenStall && control.stall >= 3) --control.stall;
  return control;
}

}  // namespace

void ControlSurvey::Check(const Image& image, const sass::Code& modelled, const Target& target,
                          std::string_view origin) {
  const std::vector<Hazard> hazards =
      verify::FindHazards(modelled, sass::Successors(modelled, image.branch_targets), target);
  kernels_with_findings += hazards.empty() ? 0 : 1;
  for (const Hazard& hazard : hazards) {
    Findings& alike = findings[Summarise(hazard, modelled, target)];
    if (alike.count++ > 0) continue;
    alike.example = fmt::format("{:#x} and {:#x} of {} in {}", hazard.first * sass::kWordBytes,
                                hazard.second * sass::kWordBytes, image.name, origin);
  }
}

void ControlSurvey::Mutate(const Image& image, sass::Code modelled, const Target& target) {
  const auto successors = sass::Successors(modelled, image.branch_targets);
  const size_t unmutated = verify::FindHazards(modelled, successors, target).size();
  std::seed_seq seed(image.sha256.begin(), image.sha256.end());
  std::mt19937 random(seed);
  for (int mutation = 0; mutation < kMutations; ++mutation) {
    std::vector<sass::Control*> places;
    for (std::optional<sass::Instruction>& in : modelled) {
      if (in && Weakened(in->control, mutation) != in->control) places.push_back(&in->control);
    }
    if (places.empty()) continue;
    sass::Control& control = *places[random() % places.size()];
    const sass::Control original = std::exchange(control, Weakened(control, mutation));
    ++mutants[mutation].tried;
    if (verify::FindHazards(modelled, successors, target).size() > unmutated) {
      ++mutants[mutation].caught;
    }
    control = original;
  }
}

}  // namespace doorbell::tools
