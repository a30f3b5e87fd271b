#include "tools/form_survey.h"

#include <fmt/core.h>

#include <algorithm>

#include "encoder/sass/codec.h"
#include "encoder/sass/printer.h"
#include "tools/nvdisasm.h"

namespace doorbell::tools {
namespace {

using sass::Bits;
using sass::Word;

constexpr Word kControlCode = Bits{105, 21}.Put(-1);
// Where most opcodes keep their guard and operands.
constexpr Word kUsualOperands = Bits{12, 60}.Put(-1);
constexpr size_t kMostRecent = 1 << 20;

// RZ and its kin stay, since they change what is read and written.
Word OperandValues(const sass::Instruction& in, const Target& target) {
  Word bits = sass::kGuardBits.Put(-1);
  for (const sass::OperandSpec& spec : sass::EncodingOf(in, target).operands) {
    if (spec.member != nullptr && !(in.*spec.member).IsHardwired()) bits |= spec.bits.Put(-1);
    if (spec.codec != sass::Codec::kSpecialRegister) bits |= spec.number_bits.Put(-1);
    bits |= spec.uniform_bits.Put(-1);
  }
  return bits;
}

// "LDG.E.64" of "@P0 LDG.E.64 R2, [R4.64]".
std::string NameIn(const std::string& text) {
  const size_t start = text.starts_with('@') ? text.find(' ') + 1 : 0;
  return text.substr(start, text.find(' ', start) - start);
}

std::vector<std::string> TextsOf(const std::vector<Word>& words, const Target& target) {
  Bytes code;
  for (const Word word : words) AppendBytes(code, word);
  return code.empty() ? std::vector<std::string>() : Nvdisasm(code, target);
}

}  // namespace

size_t FormSurvey::WordHash::operator()(Word word) const {
  return static_cast<uint64_t>(word >> 64) * 0x9e3779b97f4a7c15 + static_cast<uint64_t>(word);
}

FormSurvey::Form& FormSurvey::FormOf(Word word,
                                     const std::optional<sass::Instruction>& instruction) {
  if (recent_.size() == kMostRecent) recent_.clear();
  // A word may fail to decode for its control code alone.
  Form*& form = recent_[instruction ? word & ~kControlCode : word | kControlCode];
  if (form != nullptr) return *form;
  const bool decodes = instruction.has_value();
  const bool is_modelled = decodes && sass::IsModelled(*instruction, target_);
  const Word values = decodes ? OperandValues(*instruction, target_) : kUsualOperands;
  form = &forms_[{word & ~kControlCode & ~values, decodes, is_modelled}];
  form->decodes = decodes;
  form->is_modelled = is_modelled;
  if (form->samples.size() < words_per_form_) form->samples.push_back(word);
  return *form;
}

sass::Code FormSurvey::Add(ByteView bytes) {
  sass::Code code = sass::DecodeAll(bytes, target_);
  for (size_t at = 0; at < code.size(); ++at) {
    Form& form = FormOf(Load<Word>(&bytes[at * sass::kWordBytes]), code[at]);
    ++form.instructions;
    ++instructions;
    decoded += form.decodes ? 1 : 0;
    modelled += form.is_modelled ? 1 : 0;
    if (!form.is_modelled) code[at].reset();
  }
  return code;
}

std::vector<Word> FormSurvey::DecodedSamples() const {
  std::vector<Word> words;
  for (const auto& [key, form] : forms_) {
    if (form.decodes) words.insert(words.end(), form.samples.begin(), form.samples.end());
  }
  return words;
}

std::vector<std::string> FormSurvey::Misread() const {
  const std::vector<Word> words = DecodedSamples();
  const std::vector<std::string> texts = TextsOf(words, target_);
  std::vector<std::string> misread;
  for (size_t at = 0; at < words.size(); ++at) {
    const sass::Instruction in = sass::Decode(words[at], target_).value();
    const std::string ours = sass::Print(in, at * sass::kWordBytes, target_);
    if (ours == texts.at(at) && sass::Encode(in, target_) == words[at]) continue;
    misread.push_back(
        fmt::format("{} is {}, not {}", sass::WordToString(words[at]), texts[at], ours));
  }
  return misread;
}

std::map<std::string, FormSurvey::Gap> FormSurvey::Gaps() const {
  std::vector<const Form*> unmodelled;
  std::vector<Word> words;
  for (const auto& [key, form] : forms_) {
    if (form.is_modelled) continue;
    unmodelled.push_back(&form);
    words.push_back(form.samples.front());
  }
  const std::vector<std::string> texts = TextsOf(words, target_);
  std::map<std::string, Gap> gaps;
  for (size_t at = 0; at < words.size(); ++at) {
    Gap& gap = gaps[NameIn(texts.at(at))];
    // The example is of the commonest form, roughly.
    if (unmodelled[at]->instructions > gap.instructions) {
      gap.decodes = unmodelled[at]->decodes;
      gap.example = fmt::format("{} {}", sass::WordToString(words[at]), texts[at]);
    }
    gap.instructions += unmodelled[at]->instructions;
  }
  return gaps;
}

}  // namespace doorbell::tools
