#include "plan/load.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "base/int.h"
#include "base/spelling.h"
#include "plan/elaborator.h"
#include "plan/includes.h"
#include "plan/mistakes.h"
#include "plan/sources.h"
#include "plan/syntax.h"
#include "program/tunable.h"

namespace doorbell {
namespace {

// Steps to the next choice of every tunable, the last fastest. Returns false after the final one.
bool Advance(std::vector<size_t>& choices, const std::vector<Tunable>& tunables) {
  choices.resize(tunables.size());
  while (!choices.empty() && ++choices.back() == tunables[choices.size() - 1].choices.size()) {
    choices.pop_back();
  }
  return !choices.empty();
}

Program Elaborate(Elaborator& elaborator, const std::vector<plan::Sentence>& sentences,
                  const plan::Mistakes& mistakes = {}) {
  try {
    return elaborator.Run(sentences, mistakes);
  } catch (const Error& error) {
    if (elaborator.tunables().empty() || error.code() == "SYNTAX") throw;
    Error chosen(DescribeChoice(elaborator.tunables()) + error.what(), error.code(),
                 error.location());
    for (const Error& later : error.later()) chosen.Add(later);
    throw Error(chosen);
  }
}

void ExpectFewCombinations(Int count, const std::string& file) {
  if (count <= kCombinationLimit) return;
  throw Error(fmt::format("the tunables have more than {} combinations", kCombinationLimit),
              "LIMIT", Location::OfFile(file));
}

Program ElaborateEveryChoice(const std::string& name, std::string_view text,
                             const Overrides& overrides, PlanSources& sources) {
  plan::Mistakes mistakes;
  const std::vector<plan::Sentence> sentences =
      plan::ParseWithIncludes(name, text, kPlanBytesLimit, mistakes, sources.includes);
  // An empty plan is more likely a failed export than a program, so it must not pass as proved.
  if (sentences.empty()) {
    mistakes.ThrowAny();
    throw Error("the plan is empty", "SYNTAX", {MakeSource(name, text), 1, 1});
  }
  Elaborator chosen(overrides, std::nullopt, sources.kernels);
  Program program = Elaborate(chosen, sentences, mistakes);
  for (const auto& [constant, value] : overrides.constants) {
    if (chosen.overridden().contains(constant)) continue;
    std::vector<std::string_view> known;
    for (const plan::Sentence& s : sentences) {
      using enum plan::Sentence::Kind;
      if (s.kind == kConst || s.kind == kTunable) known.push_back(s.name.text);
    }
    throw Error(fmt::format("-D {0}: the plan has no constant '{0}'{1}", constant,
                            SuggestionFor(constant, known)),
                "NAME", Location::OfFile(name));
  }
  Int combinations = 1;
  for (const Tunable& tunable : program.tunables) {
    ExpectFewCombinations(combinations *= tunable.choices.size(), name);
  }
  std::vector<size_t> choices;
  for (bool more = !program.tunables.empty(); more;) {
    Elaborator other(overrides, choices, sources.kernels);
    Program alternative = Elaborate(other, sentences);
    more = Advance(choices, alternative.tunables);
    if (alternative.tunables == program.tunables) continue;
    program.alternatives.push_back(std::move(alternative));
    // One tunable's choices may depend on another's, so the product above is only a quick guess.
    ExpectFewCombinations(program.alternatives.size() + 1, name);
  }
  return program;
}

// A newcomer's first try is often `doorbell check kernel.cu`.
void ExpectNoCodeFile(const std::string& path) {
  const std::filesystem::path file = path;
  const auto has_extension = [&](const char* extension) { return file.extension() == extension; };
  const auto starts_with = [&](const char* magic) { return FileStartsWith(path, magic); };
  // An ELF file, a fatbin and a static library. A pipe can be read only once.
  constexpr std::array kMagics = {"\177ELF", "\x50\xED\x55\xBA", "!<arch>"};
  constexpr std::array kExtensions = {".cu", ".cuh", ".ptx", ".sass", ".cubin", ".fatbin"};
  if (!HoldsData(path) || (std::ranges::none_of(kExtensions, has_extension) &&
                           std::ranges::none_of(kMagics, starts_with))) {
    return;
  }
  throw Error(fmt::format("this is code, not a plan. `doorbell init {}` starts a plan for its "
                          "kernels, and `doorbell exec -- PROGRAM` runs a program and proves each "
                          "of its launches",
                          path),
              "USAGE", Location::OfFile(path));
}

}  // namespace

Program ParsePlan(const std::string& name, std::string_view text, const Overrides& overrides) {
  PlanSources sources;
  return ElaborateEveryChoice(name, text, overrides, sources);
}

Program LoadPlan(const std::string& path, const Overrides& overrides, PlanSources& sources) {
  ExpectNoCodeFile(path);
  return ElaborateEveryChoice(path, AsText(ReadFile(path, kPlanBytesLimit)), overrides, sources);
}

Program LoadPlan(const std::string& path, const Overrides& overrides) {
  PlanSources sources;
  return LoadPlan(path, overrides, sources);
}

}  // namespace doorbell
