#include "verify/exec/stored_value.h"

#include <algorithm>
#include <vector>

#include "verify/exec/feeders.h"
#include "verify/exec/recorder.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// A choice among more stores than this costs the solver more than it is worth.
constexpr size_t kChoiceLimit = 64;

// `expr` as it is in the thread and the trips that `witness` names. Nothing if it has an opaque
// value that may be another one there, and that cannot be loaded again.
std::optional<Expr> AsMadeBy(Thread& thread, const Access& store, const Substitution& witness,
                             const Expr& expr) {
  const Recorder& recorder = thread.recorder();
  Substitution replacements = witness;
  for (const Variable& variable : expr.Variables()) {
    const auto found = recorder.trace.opaque.find(variable);
    if (found == recorder.trace.opaque.end()) continue;
    if (const std::optional<OpaqueValue::Cell>& cell = found->second.cell) {
      const std::optional<Expr> offset = AsMadeBy(thread, store, witness, cell->offset);
      if (!offset) return std::nullopt;
      replacements[variable] =
          thread.contents().Unchanging({cell->argument, *offset, cell->bytes}, variable.range());
    } else if (!store.loops.empty() || (store.space == Space::kShared &&
                                        recorder.opaque.WhoShares(variable) != SharedBy::kBlock)) {
      return std::nullopt;
    }
  }
  return expr.Substitute(replacements);
}

struct Choice {
  Expr condition;
  Expr value;
};

// For the piece of `store` that starts at its byte `first`.
std::optional<Choice> ChoiceOf(Thread& thread, const Access& store, int first,
                               const Expr& address) {
  const Expr start = store.offset + first;
  if (!start.Range().Meets(address.Range())) return std::nullopt;
  const Recorder& recorder = thread.recorder();
  const Substitution witness = WriterOf(recorder.trace, store, address - first, recorder.loops);
  const std::optional<Expr> there = AsMadeBy(thread, store, witness, start);
  if (!there || Equal(*there, address).Is(0)) return std::nullopt;
  const std::optional<Expr> value = AsMadeBy(thread, store, witness, StoredAt(store, first));
  if (!value) return std::nullopt;
  // The witness may not be the thread that the guard picks, and then the guard tells nothing.
  const Expr guard = AsMadeBy(thread, store, witness, store.guard).value_or(1);
  return Choice{All({Equal(*there, address), guard.Is(0) ? 1 : guard}), *value};
}

}  // namespace

std::optional<Expr> GuessStoredValue(Thread& thread, Space space, const Expr& address, int bytes) {
  std::vector<Choice> choices;
  for (const Access& store : thread.recorder().trace.accesses()) {
    if (store.space != space || store.touch != Touch::kWrite || store.stored.empty()) continue;
    for (int first = 0; first + bytes <= store.width; first += bytes) {
      std::optional<Choice> choice = ChoiceOf(thread, store, first, address);
      if (!choice) continue;
      const bool is_plain = choice->condition.Is(1) || address.IsConstant();
      if (is_plain || !thread.CannotHappen(choice->condition)) {
        choices.push_back(std::move(*choice));
      }
      if (choices.size() > kChoiceLimit) return std::nullopt;
    }
  }
  if (choices.empty()) return std::nullopt;
  Expr value = choices.front().value;
  for (const Choice& choice : choices) value = Select(choice.condition, choice.value, value);
  return value;
}

}  // namespace doorbell::verify
