#include "tools/sass_survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/reader.h"
#include "encoder/sass/flow.h"
#include "tools/life_ranges.h"

namespace doorbell::tools {

std::vector<std::string> SassSurvey::OfTarget::Contradictions() const {
  std::vector<std::string> lines = forms.Misread();
  std::ranges::move(CompareRegisterUses(forms.DecodedSamples(), target), std::back_inserter(lines));
  for (const auto& [what, alike] : control.findings) {
    lines.push_back(fmt::format("{}, {} times, as at {}", what, alike.count, alike.example));
  }
  return lines;
}

std::string SassSurvey::OfTarget::Summary() const {
  std::string text = fmt::format(
      "{}: {} kernels, of which {} are wholly modelled and {} have `control` findings\n"
      "  {} instructions in {} forms, of which {} decode and {} are modelled\n",
      target.name, kernels, modelled_kernels, control.kernels_with_findings, forms.instructions,
      forms.forms(), forms.decoded, forms.modelled);
  for (int mutation = 0; mutation < kMutations; ++mutation) {
    const auto [tried, caught] = control.mutants[mutation];
    text += fmt::format("  {}: {} of {} caught\n", kMutationNames[mutation], caught, tried);
  }
  return text;
}

void SassSurvey::Add(ByteView cubin, std::string_view origin) {
  Module module;
  try {
    module = cubin::ReadCubin(cubin);
  } catch (const Error& error) {
    unreadable_.push_back(fmt::format("{}: {}", origin, error.what()));
    return;
  }
  for (const Image& image : module.kernels) AddKernel(image, *module.target, origin);
  if (module.unsupported.empty()) return;
  const cubin::ElfFile file = cubin::ReadElf(cubin);
  for (const auto& [name, reason] : module.unsupported) {
    const ByteView code = file.Find(".text." + name)->contents;
    AddKernel({.name = name, .code = {code.begin(), code.end()}, .sha256 = Sha256(code)},
              *module.target, origin);
  }
}

void SassSurvey::AddKernel(const Image& image, const Target& target, std::string_view origin) {
  if (!digests_.insert(image.sha256).second) return;
  OfTarget& survey =
      by_target_.try_emplace(target.name, OfTarget{target, {target, options_.words_per_form}})
          .first->second;
  const sass::Code code = survey.forms.Add(image.code);
  survey.control.Check(image, code, target, origin);
  ++survey.kernels;
  if (!std::ranges::all_of(code, [](const auto& in) { return in.has_value(); })) return;
  ++survey.modelled_kernels;
  // By digest, so that the same kernels are chosen whatever else is surveyed.
  if (std::stoul(image.sha256.substr(0, 6), nullptr, 16) % options_.mutate_every == 0) {
    survey.control.Mutate(image, code, target);
  }
}

}  // namespace doorbell::tools
