#include "encoder/cubin/listing.h"

#include <absl/strings/escaping.h>

#include <utility>

#include "base/diagnostic.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/printer.h"
#include "encoder/sass/table.h"
#include "program/target/image.h"
#include "program/target/system_function.h"

namespace doorbell::cubin {
namespace {

std::string PrintWord(sass::Word word, uint64_t offset, const Target& target) {
  const std::string bits = ".word " + sass::WordToString(word);
  const std::optional<sass::Instruction> instruction = sass::Decode(word, target);
  if (!instruction) return bits + "  // unknown instruction";
  const std::string text = sass::Print(*instruction, offset, target, sass::Style::kExact);
  sass::Instruction again = sass::Parse(text, offset, target);
  const uint8_t reuse = std::exchange(again.control, instruction->control).reuse;
  if (again != *instruction || reuse != instruction->control.reuse) return bits + "  // " + text;
  return fmt::format("{} {} ;", sass::PrintControl(instruction->control), text);
}

// Names from a file must not break out of their line.
std::string Escaped(const std::string& name) { return absl::CHexEscape(name); }

std::string PrintData(std::string_view directive, ByteView data) {
  constexpr size_t kRow = 32;
  std::string text;
  for (size_t at = 0; at < data.size(); at += kRow) {
    const std::string row(AsText(data).substr(at, kRow));
    text += fmt::format("{} {}\n", directive, absl::BytesToHexString(row));
  }
  return text;
}

std::string PrintKernel(const Image& image, const Target& target) {
  std::string text =
      fmt::format("\n.kernel {}\n.registers {}\n", Escaped(image.name), image.registers);
  const auto unless_zero = [&](std::string_view directive, uint32_t value) {
    if (value != 0) text += fmt::format("{} {}\n", directive, value);
  };
  unless_zero(".shared", image.shared_bytes);
  unless_zero(".local", image.local_bytes);
  unless_zero(".barriers", image.barriers);
  unless_zero(".max_threads", image.max_threads.value_or(0));
  if (const auto& block = image.required_block) {
    text += fmt::format(".block {} {} {}\n", (*block)[0], (*block)[1], (*block)[2]);
  }
  for (const auto& [position, size, is_restricted] : image.parameters) {
    text += fmt::format(".param {} {:#x}\n", size, position);
  }
  for (const auto& [bank, data] : image.banks) {
    text += PrintData(fmt::format(".bank {}", bank), data);
  }
  text += PrintData(".globals", image.globals);
  for (const auto& [bank, position, offset] : image.relocations) {
    text += fmt::format(".address_in_bank {} {:#x} {:#x}\n", bank, position, offset);
  }
  for (const auto& [position, offset] : image.global_pointers) {
    text += fmt::format(".address_in_globals {:#x} {:#x}\n", position, offset);
  }
  for (const auto& [bank, position, offset] : image.constant_pointers) {
    text += fmt::format(".address_of_constant {:#x} {:#x}{}\n", position, offset,
                        bank ? fmt::format(" {}", *bank) : "");
  }
  for (const SystemFunction function : image.system_calls) {
    text += fmt::format(".calls {}\n", SymbolOf(function));
  }
  for (const uint64_t offset : image.string_literals) {
    text += fmt::format(".literal {:#x}\n", offset);
  }
  for (const auto& [branch, targets] : image.branch_targets) {
    text += fmt::format(".branch_targets {:#x}", branch);
    for (const uint32_t offset : targets) text += fmt::format(" {:#x}", offset);
    text += '\n';
  }
  return text + PrintCode(image.code, target);
}

}  // namespace

std::string PrintCode(ByteView code, const Target& target) {
  std::string listing;
  for (size_t offset = 0; offset + sass::kWordBytes <= code.size(); offset += sass::kWordBytes) {
    listing += fmt::format("  /*{:04x}*/ {}\n", offset,
                           PrintWord(Load<sass::Word>(&code[offset]), offset, target));
  }
  return listing;
}

std::string PrintModule(const Module& module) {
  std::string text = fmt::format(".target {}\n", module.target->name);
  for (const auto& [name, reason] : module.unsupported) {
    text += fmt::format("// {} is left out: {}\n", Escaped(name), Escaped(reason));
  }
  for (const auto& [name, variable] : module.variables) {
    text += fmt::format(".variable {} {:#x} {}{}\n", Escaped(name), variable.offset, variable.bytes,
                        variable.bank ? fmt::format(" {}", *variable.bank) : "");
  }
  for (const Image& image : module.kernels) text += PrintKernel(image, *module.target);
  return text;
}

}  // namespace doorbell::cubin
