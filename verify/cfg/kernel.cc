#include "verify/cfg/kernel.h"

#include <fmt/core.h>

#include <utility>

#include "base/bytes.h"
#include "encoder/cubin/symbols.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/meeting.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/printer.h"

namespace doorbell::verify {

Kernel::Kernel(const Image& image, const Target& target)
    : image(image), target(target), code(sass::DecodeModelled(image.code, target)) {
  for (const auto& instruction : code) {
    if (!instruction) continue;
    registers_needed = std::max(registers_needed, sass::RegistersNeeded(*instruction));
    if (instruction->op == sass::Op::kBar) {
      barriers_needed = std::max<int64_t>(barriers_needed, instruction->barrier + 1);
    }
    const sass::Op op = instruction->op;
    has_copies |= op == sass::Op::kLdgsts || op == sass::Op::kLdgdepbar || op == sass::Op::kDepbar;
    has_padded_copies |= op == sass::Op::kLdgsts && instruction->zero_fills;
    has_strong_writes |= sass::StrengthOf(*instruction) != sass::Strength::kWeak &&
                         sass::MemoryUseOf(*instruction)->touch != sass::Touch::kRead;
  }
  successors = sass::Successors(code, image.branch_targets);
  live_words = sass::LiveResultWords(code, successors);
  spare_roles = sass::FindSpareRoles(code, successors, live_words);
}

std::string Kernel::Describe(size_t index) const {
  const size_t offset = index * sass::kWordBytes;
  if (index >= code.size()) return fmt::format("the end of {}", cubin::BriefName(image.name));
  std::string text =
      fmt::format("{} in {}", sass::DescribeWord(&image.code[offset], offset, target),
                  cubin::BriefName(image.name));
  if (const SourceLine* source = SourceOf(index)) {
    text += ", " + source->ToString();
  }
  return text;
}

const SourceLine* Kernel::SourceOf(size_t index) const {
  return image.LineAt(index * sass::kWordBytes);
}

uint64_t Kernel::BankSize(size_t bank) const {
  if (bank == 0) {
    return AlignUp(target.ParametersAt(image.parameter_bytes) + image.parameter_bytes, 4);
  }
  const auto found = image.banks.find(bank);
  return found == image.banks.end() ? 0 : found->second.size();
}

std::vector<sass::Operand sass::Instruction::*> Kernel::StrayConstants(size_t index) const {
  const sass::Instruction& in = *code[index];
  std::vector<sass::Operand sass::Instruction::*> strays;
  for (const auto member : {&sass::Instruction::b, &sass::Instruction::c}) {
    const sass::Operand& operand = in.*member;
    if (operand.kind == sass::Operand::Kind::kConstant && in.op != sass::Op::kLdc &&
        std::cmp_greater(operand.value + int64_t{4} * sass::WordsOf(in, member),
                         BankSize(operand.bank))) {
      strays.push_back(member);
    }
  }
  return strays;
}

}  // namespace doorbell::verify
