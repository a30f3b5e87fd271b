#include "verify/cfg/saved_words.h"

#include <map>
#include <set>
#include <utility>

namespace doorbell::verify {
namespace {

using StackWord = std::pair<int64_t, int64_t>;  // Its offset from R1, and its register.

// The words that the instruction moves between a register and a fixed place in its frame.
std::vector<StackWord> StackWordsOf(const Kernel& kernel, int64_t at) {
  if (at < 0 || at >= std::ssize(kernel.code) || !kernel.code[at]) return {};
  const sass::Instruction& in = *kernel.code[at];
  const bool is_store = in.op == sass::Op::kStl;
  const sass::Operand& data = is_store ? in.b : in.d;
  if ((!is_store && in.op != sass::Op::kLdl) || in.guard != sass::kPt || in.a != sass::R(1) ||
      data.IsHardwired()) {
    return {};
  }
  std::vector<StackWord> words(sass::BytesOf(in.size) / 4);
  for (int word = 0; word < std::ssize(words); ++word) {
    words[word] = {in.offset + int64_t{4} * word, data.value + word};
  }
  return words;
}

struct Frame {
  std::set<StackWord> stored;
  std::set<StackWord> loaded;
  std::map<StackWord, SavedWord> saved;
  int next_register = 0;  // The first that is free for its callees.
};

}  // namespace

std::vector<std::vector<SavedWord>> FindSavedWords(
    const Kernel& kernel, const std::vector<InlinedInstruction>& instructions) {
  std::vector<std::vector<SavedWord>> found(instructions.size());
  if (kernel.image.stand_ins.absolute_returns.empty()) return found;
  // A caller sorts before its callees.
  std::map<std::vector<int64_t>, Frame> frames;
  for (const auto& [at, returns] : instructions) {
    Frame& frame = frames[*returns];
    for (const StackWord& word : StackWordsOf(kernel, at)) {
      (kernel.code[at]->op == sass::Op::kStl ? frame.stored : frame.loaded).insert(word);
    }
  }
  for (auto& [returns, frame] : frames) {
    if (returns.empty()) {
      frame.next_register = kernel.registers_needed;
      continue;  // The kernel itself saves nothing.
    }
    int& next = frame.next_register = frames.at({returns.begin(), returns.end() - 1}).next_register;
    for (const StackWord& word : frame.stored) {
      if (!frame.loaded.contains(word) || next + 1 >= sass::kZeroRegister) continue;
      frame.saved[word] = {sass::R(next), sass::R(next + 1)};
      next += 2;
    }
  }
  for (size_t i = 0; i < instructions.size(); ++i) {
    const Frame& frame = frames.at(*instructions[i].returns);
    const std::vector<StackWord> words = StackWordsOf(kernel, instructions[i].at);
    for (const StackWord& word : words) {
      if (frame.saved.contains(word)) found[i].push_back(frame.saved.at(word));
    }
    if (found[i].size() != words.size()) found[i].clear();
  }
  return found;
}

bool HoldsSavedAddress(const sass::RegisterId& id, const Kernel& kernel) {
  return id.file == sass::Operand::Kind::kRegister && id.number >= kernel.registers_needed &&
         (id.number - kernel.registers_needed) % 2 == 0;
}

std::vector<sass::RegisterUse> UsesWithSavedWords(const sass::Instruction& in,
                                                  const std::vector<SavedWord>& saved) {
  std::vector<sass::RegisterUse> uses = sass::UsesOf(in);
  const auto operand = in.op == sass::Op::kStl ? &sass::Instruction::d : &sass::Instruction::c;
  for (const auto& [address, value] : saved) {
    uses.push_back({{address.kind, address.value}, operand, 0});
    uses.push_back({{value.kind, value.value}, operand, 0});
  }
  return uses;
}

}  // namespace doorbell::verify
