#include "verify/exec/stack_saves.h"

#include "encoder/sass/instruction.h"
#include "verify/cfg/saved_words.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// A trial has too little to go on, and its trip is run again. A replay follows a trace in which
// these checks have passed.
bool ChecksSaves(Thread& thread) { return !thread.recorder().is_trial && !thread.is_replay(); }

}  // namespace

void ExpectToMissSavedWords(Thread& thread, const FlowGraph::Node& node, const Expr& offset,
                            int bytes, const Expr& condition) {
  if (!ChecksSaves(thread)) return;
  for (const auto& [id, held] : thread.state().registers) {
    if (!HoldsSavedAddress(id, thread.context().kernel) || !node.needed.Has(id)) continue;
    const Expr saved = WrappedSigned(held, 32);
    const Expr overlaps = All({condition, Less(offset, saved + 4), Less(saved, offset + bytes)});
    if (!overlaps.Is(0) && !thread.CannotHappen(overlaps)) {
      thread.Stop("a store that may overwrite a register that is saved on the stack");
    }
  }
}

void SaveOrRestore(Thread& thread, const FlowGraph::Node& node, const Expr& offset) {
  const sass::Instruction& in = thread.instruction();
  for (int word = 0; word < std::ssize(node.saved_words); ++word) {
    const auto& [address, value] = node.saved_words[word];
    const Expr at = offset + int64_t{4} * word;
    if (in.op == sass::Op::kStl) {
      thread.Write(address, 0, at);
      thread.Write(value, 0, thread.Read(in.b, word));
      continue;
    }
    const Expr differs = Not(Equal(Wrapped(thread.Read(address) - at, 32), 0));
    if (ChecksSaves(thread) && !differs.Is(0) && !thread.CannotHappen(differs)) {
      thread.Stop("a register that may not be restored from where it was saved");
    }
    thread.Write(in.d, word, thread.Read(value));
  }
}

}  // namespace doorbell::verify
