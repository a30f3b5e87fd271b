#include "tools/sass_tally.h"

#include <fmt/core.h>

#include "encoder/sass/codec.h"
#include "encoder/sass/printer.h"
#include "tools/nvdisasm.h"
#include "verify/control.h"

namespace doorbell::tools {

void TallySass(const std::vector<Image>& kernels, const Target& target, SassTally& tally) {
  Bytes code;
  for (const Image& image : kernels) {
    code.insert(code.end(), image.code.begin(), image.code.end());
    const std::optional<std::string> hazard = verify::FindHazard({image, target});
    if (hazard) tally.problems.push_back("hazard: " + *hazard);
    tally.without_hazard += hazard ? 0 : 1;
    ++tally.kernels;
  }
  if (code.empty()) return;
  const std::vector<std::string> texts = Nvdisasm(code, target);
  for (size_t offset = 0; offset < code.size(); offset += sass::kWordBytes, ++tally.instructions) {
    const auto word = Load<sass::Word>(&code[offset]);
    const std::string& text = texts.at(offset / sass::kWordBytes);
    const std::optional<sass::Instruction> instruction = sass::Decode(word, target);
    if (!instruction || sass::Print(*instruction, offset, target) != text ||
        sass::Encode(*instruction, target) != word) {
      tally.problems.push_back(fmt::format("not exact: {} {}", sass::WordToString(word), text));
      continue;
    }
    ++tally.exact;
    const bool is_modelled = sass::IsModelled(*instruction, target);
    if (!is_modelled) tally.problems.push_back("not modelled: " + text);
    tally.modelled += is_modelled ? 1 : 0;
  }
}

}  // namespace doorbell::tools
