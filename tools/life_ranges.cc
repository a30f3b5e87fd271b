#include "tools/life_ranges.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>
#include <set>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "encoder/cubin/writer.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/printer.h"
#include "program/target/image.h"
#include "tools/nvdisasm.h"

namespace doorbell::tools {
namespace {

using sass::Instruction;
using sass::Op;
using Kind = sass::Operand::Kind;

// Such as "reads R4" and "writes UP0".
using Uses = std::set<std::string>;

// nvdisasm's heading for each register file, and the prefix of its registers.
struct File {
  Kind kind;
  std::string_view heading;
  std::string_view prefix;
};
constexpr std::array<File, 4> kFiles = {{{Kind::kRegister, "GPR", "R"},
                                         {Kind::kPredicate, "PRED", "P"},
                                         {Kind::kUniform, "UGPR", "UR"},
                                         {Kind::kUniformPredicate, "UPRED", "UP"}}};

// nvdisasm never marks UR0 to UR3, or the predicates that P2R and R2P move.
bool IsMarked(const Instruction& in, const sass::RegisterUse& use) {
  // Nor does it know a callee's arguments.
  if (sass::CallsOutside(in) && use.operand == &Instruction::b) return false;
  if (use.id.file == Kind::kUniform) return use.id.number >= 4;
  return (in.op != Op::kP2r && in.op != Op::kR2p) ||
         (use.operand != &Instruction::predicate_in && use.operand != &Instruction::predicate_out);
}

Uses OurUses(const Instruction& in) {
  Uses uses;
  for (const sass::RegisterUse& use : sass::UsesOf(in)) {
    if (!IsMarked(in, use)) continue;
    uses.insert(fmt::format("{} {}{}", use.IsWrite() ? "writes" : "reads",
                            std::ranges::find(kFiles, use.id.file, &File::kind)->prefix,
                            use.id.number));
  }
  return uses;
}

// Reads the table that stands beside the code. A register's number runs down its column:
//
//                                   // |   GPR    | PRED |
//                                   // |    00000 |      |
//                                   // |  # 01234 |  # 0 |
//   /*0000*/ @P0 IADD3 R0, R0, R4   // |  2 x   v |  1 v |
class LifeRangeTable {
 public:
  void Read(std::string_view line) {
    const size_t start = line.find("// |");
    if (start == std::string_view::npos) return;
    const std::vector<std::string> cells = absl::StrSplit(std::string(line.substr(start + 4)), '|');
    const size_t offset = line.find("/*");
    if (offset < start) {
      ReadMarks(cells, by_offset[std::stoul(std::string(line.substr(offset + 2, 8)), nullptr, 16)]);
    } else if (prefixes_.empty()) {
      ReadHeadings(cells);
    } else if (by_offset.empty()) {
      ReadDigits(cells);
    }
  }

  std::map<size_t, Uses> by_offset;

 private:
  void ReadHeadings(const std::vector<std::string>& cells) {
    for (const std::string& cell : cells) {
      const std::string heading(absl::StripAsciiWhitespace(cell));
      const auto file = std::ranges::find(kFiles, heading, &File::heading);
      if (file != kFiles.end()) prefixes_.push_back(file->prefix);
    }
  }

  void ReadDigits(const std::vector<std::string>& cells) {
    for (size_t file = 0; file < prefixes_.size(); ++file) {
      for (size_t column = 0; column < cells.at(file).size(); ++column) {
        if (!absl::ascii_isdigit(cells[file][column])) continue;
        int& number = numbers_[{file, column}];
        number = 10 * number + (cells[file][column] - '0');
      }
    }
  }

  void ReadMarks(const std::vector<std::string>& cells, Uses& uses) const {
    for (const auto& [place, number] : numbers_) {
      const auto [file, column] = place;
      const char mark = cells.at(file).at(column);
      if (mark == ' ' || mark == ':') continue;
      const std::string name = fmt::format("{}{}", prefixes_[file], number);
      if (mark != '^') uses.insert("reads " + name);
      if (mark != 'v') uses.insert("writes " + name);
    }
  }

  std::vector<std::string_view> prefixes_;
  std::map<std::pair<size_t, size_t>, int> numbers_;  // By cell and column.
};

// Whether a mark that doorbell lacks is known not to be the instruction's own. For a call, nvdisasm
// adds what any callee may do. It also has LDGSTS write its input predicate, though ptxas reads
// that again at once, with no wait.
bool IsSpurious(const Instruction& in, const std::string& use) {
  return in.op == Op::kCall ||
         (in.op == Op::kLdgsts && use == fmt::format("writes P{}", in.predicate_in.value));
}

// As the instruction at `index` of a kernel in which each one leads to the next.
Instruction LeadingOn(Instruction in, int64_t index) {
  if (sass::HasTarget(in)) in.distance = 0;
  if (in.op == Op::kRet) in.distance = in.is_absolute ? 0 : -(index + 1) * sass::kWordBytes;
  if (sass::Jumps(in.op) && in.guard.IsHardwired()) in.guard = sass::P(0);
  return in;
}

// One kernel that runs through all of `code`, since nvdisasm gives life ranges only for a cubin.
Bytes CubinOf(const std::vector<Instruction>& code, const Target& target) {
  constexpr uint32_t kMostThatNvdisasmTakes = 254;
  Image image{.name = "words", .registers = kMostThatNvdisasmTakes};
  for (const Instruction& in : code) {
    const uint32_t offset = image.code.size();
    if (in.op == Op::kBrx) image.branch_targets[offset] = {offset + sass::kWordBytes};
    AppendBytes(image.code, sass::Encode(in, target));
  }
  AppendBytes(image.code, sass::Encode({.op = Op::kExit}, target));
  return cubin::WriteCubin({.target = &target, .kernels = {image}});
}

std::string Lacking(const Uses& all, const Uses& some) {
  std::vector<std::string> rest;
  std::ranges::set_difference(all, some, std::back_inserter(rest));
  return rest.empty() ? "nothing" : absl::StrJoin(rest, ", ");
}

}  // namespace

std::vector<std::string> CompareRegisterUses(const std::vector<sass::Word>& words,
                                             const Target& target) {
  std::vector<Instruction> code;
  code.reserve(words.size());
  for (const sass::Word word : words) {
    code.push_back(LeadingOn(sass::Decode(word, target).value(), std::ssize(code)));
  }
  LifeRangeTable table;
  for (const std::string& line : RunNvdisasm("-c -plr -lrm narrow", CubinOf(code, target))) {
    table.Read(line);
  }
  std::vector<std::string> differences;
  for (size_t at = 0; at < code.size(); ++at) {
    const Uses ours = OurUses(code[at]);
    Uses& theirs = table.by_offset[at * sass::kWordBytes];
    std::erase_if(theirs, [&](const std::string& use) {
      return !ours.contains(use) && IsSpurious(code[at], use);
    });
    if (ours == theirs) continue;
    differences.push_back(fmt::format("{}: only doorbell has {}; only nvdisasm has {}",
                                      sass::Print(code[at], 0, target, sass::Style::kExact),
                                      Lacking(ours, theirs), Lacking(theirs, ours)));
  }
  return differences;
}

}  // namespace doorbell::tools
