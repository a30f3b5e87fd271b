#include "verify/exec/stack_contents.h"

#include "verify/cfg/opening_stores.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/tables.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

StackContents::StackContents(Thread& thread)
    : thread_(thread), stores_(OpeningStores(thread.context().kernel)) {}

void StackContents::NoteStore(const Expr& offset, int bytes) {
  if (stores_.empty()) return;
  // Earlier trips of a loop may have relied on what this overwrites.
  if (!stores_.contains(thread_.index())) thread_.Stop("a store to the stack through a pointer");
  if (!offset.IsConstant() || !thread_.guard().Is(1)) return bytes_.clear();
  for (int byte = 0; byte < bytes; ++byte) {
    bytes_.insert_or_assign(offset.constant() + byte,
                            Byte{thread_.Read(thread_.instruction().b, byte / 4), byte % 4});
  }
}

std::optional<Expr> StackContents::Stored(Int offset, int bytes) const {
  const auto first = bytes_.find(offset);
  Expr value;
  bool is_one_register = bytes == 4;
  for (int index = 0; index < bytes; ++index) {
    const auto found = bytes_.find(offset + index);
    if (found == bytes_.end()) return std::nullopt;
    const Byte& byte = found->second;
    is_one_register &= byte.index == index && byte.word == first->second.word;
    value = value + Wrapped(byte.word / Int::Pow2(8 * byte.index), 8) * Int::Pow2(8 * index);
  }
  return is_one_register ? first->second.word : value;
}

Expr StackContents::Load(const Expr& offset, int bytes) {
  OpaqueValues& opaque = thread_.recorder().opaque;
  const Interval any{0, Int::Pow2(8 * bytes) - 1};
  Expr unknown = opaque.Make(any, SharedBy::kThread, {offset});
  if (bytes_.empty()) return unknown;
  const auto entry = [&](int64_t at) { return Stored(at, bytes).value_or(unknown); };
  // `bounds` refutes a load outside the stack, so any value serves there.
  return LookUp({thread_.context().kernel.image.local_bytes, bytes, entry, 0}, offset, any, opaque,
                SharedBy::kThread);
}

}  // namespace doorbell::verify
