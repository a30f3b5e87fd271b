// Sorts the words of many kernels into forms, so that nvdisasm need see only a few of each.
// A form is a word less its control code, its guard and the values of its operands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/bytes.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"
#include "program/target/target.h"

namespace doorbell::tools {

class FormSurvey {
 public:
  // Instructions that doorbell cannot follow, and that nvdisasm gives one name.
  struct Gap {
    uint64_t instructions = 0;
    bool decodes = false;
    std::string example;
  };

  FormSurvey(const Target& target, size_t words_per_form)
      : target_(target), words_per_form_(words_per_form) {}

  // Returns what DecodeModelled would.
  sass::Code Add(ByteView code);

  // Some different words of each form that decodes.
  std::vector<sass::Word> DecodedSamples() const;
  // The samples that do not print as nvdisasm prints them, or do not encode back the same.
  std::vector<std::string> Misread() const;
  // By opcode and modifiers.
  std::map<std::string, Gap> Gaps() const;

  size_t forms() const { return forms_.size(); }

  uint64_t instructions = 0;
  uint64_t decoded = 0;
  uint64_t modelled = 0;

 private:
  struct Form {
    uint64_t instructions = 0;
    bool decodes = false;
    bool is_modelled = false;
    std::vector<sass::Word> samples;
  };
  struct WordHash {
    size_t operator()(sass::Word word) const;
  };

  Form& FormOf(sass::Word word, const std::optional<sass::Instruction>& instruction);

  const Target& target_;
  size_t words_per_form_;
  std::map<std::tuple<sass::Word, bool, bool>, Form> forms_;
  // By word less control code. It spares most searches of the table.
  std::unordered_map<sass::Word, Form*, WordHash> recent_;
};

}  // namespace doorbell::tools
