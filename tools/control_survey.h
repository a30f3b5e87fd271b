// Holds `control` against code that ptxas wrote. It must accept that code, and must object once a
// control code in it is weakened.
#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "encoder/sass/flow.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::tools {

// The ways to weaken a control code. Not every weakening is a fault, since ptxas also stalls to
// pace the pipes, and waits earlier than it must.
enum Mutation { kDropWait, kDropWriteScoreboard, kDropReadScoreboard, kShortenStall, kMutations };
inline constexpr std::array<std::string_view, kMutations> kMutationNames = {
    "a wait dropped", "a write scoreboard dropped", "a read scoreboard dropped",
    "a stall of 3 or more cut by one"};

struct ControlSurvey {
  struct Findings {
    uint64_t count = 0;
    std::string example;
  };
  struct Mutants {
    uint64_t tried = 0;
    uint64_t caught = 0;
  };

  // `modelled` is the image's code, as DecodeModelled gives it. `origin` is for the examples.
  void Check(const Image& image, const sass::Code& modelled, const Target& target,
             std::string_view origin);
  // Tries one mutant of each kind, at a place that depends only on the code.
  void Mutate(const Image& image, sass::Code modelled, const Target& target);

  uint64_t kernels_with_findings = 0;
  std::map<std::string, Findings> findings;  // By the two opcodes, and what is amiss.
  std::array<Mutants, kMutations> mutants;
};

}  // namespace doorbell::tools
