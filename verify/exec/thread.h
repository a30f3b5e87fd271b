// One GPU thread's registers, run on expressions, as the Machine of sass::Semantics.
//
// A register is wrapped only where an instruction reads it as signed or unsigned. A pointer
// argument is a variable, so an address is that variable plus an offset. Loaded values and float
// results are opaque.
#pragma once

#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "program/expr/expr.h"
#include "verify/exec/banks.h"
#include "verify/exec/bits.h"
#include "verify/exec/contents.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/thread_context.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/solver.h"
#include "verify/trace/clock.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

class Thread {
 public:
  using Value = Expr;

  Thread(const ThreadContext& context, Recorder& recorder, Solver* solver);

  // Makes the instruction at `index` the one in hand, in `state`. Returns its guard.
  const Expr& Begin(State& state, size_t index);
  // For the instruction in hand, if it touches no memory and needs no other thread.
  void Compute();
  // Its results become opaque.
  void WriteOpaque(SharedBy scope = SharedBy::kThread, const std::vector<Expr>& inputs = {});
  // Moves one of the thread's counters, where the guard holds.
  void SetCounter(const Counter& counter, const Expr& value);
  // The thread comes to `object` once more.
  void Arrive(const SyncObject& object) { SetCounter({object}, state_->clock()[{object}] + 1); }
  // The threads that it meets at `object` learn what it has seen complete.
  void Publish(const SyncObject& object);
  // Whether it plainly never runs with `condition` true.
  bool CannotHappen(const Expr& condition);
  // The same, whatever the guard: it plainly never comes to the instruction with `condition` true.
  bool CannotArriveWith(const Expr& condition);
  [[noreturn]] void Stop(std::string_view problem) const;

  const ThreadContext& context() const { return context_; }
  Recorder& recorder() { return recorder_; }
  Contents& contents() { return contents_; }
  Banks& banks() { return banks_; }
  State& state() { return *state_; }
  bool is_replay() const { return solver_ == nullptr; }
  size_t index() const { return index_; }
  const sass::Instruction& instruction() const { return *context_.kernel.code[index_]; }
  const Expr& guard() const { return guard_; }

  Expr Read(const sass::Operand& operand, int word = 0);  // Given that the guard holds.
  void Write(const sass::Operand& operand, int word, const Expr& value);
  Expr Special(int64_t number);
  static Expr Constant(int64_t value) { return value; }
  static Expr Low(const Expr& value, int bits) { return Wrapped(value, bits); }
  static Expr Signed(const Expr& value) { return WrappedSigned(value, 32); }
  static Expr ShiftLeft(const Expr& value, const Expr& bits);
  Expr ShiftRight(const Expr& value, const Expr& bits) const;
  Expr Less(const Expr& a, const Expr& b) const;
  Expr Equal(const Expr& a, const Expr& b) const;
  static Expr Both(const Expr& p, const Expr& q) { return All({p, q}); }
  static Expr Either(const Expr& p, const Expr& q) { return Any({p, q}); }
  static Expr Select(const Expr& p, const Expr& a, const Expr& b) {
    return SelectOrCompare(p, a, b);
  }
  Expr Logic(int64_t table, const Expr& a, const Expr& b, const Expr& c) {
    return bits_.Logic(table, {a, b, c});
  }
  Expr CountOnes(const Expr& value) { return bits_.CountOnes(value); }
  Expr BitWidth(const Expr& value) { return bits_.BitWidth(value); }
  Expr Reverse(const Expr& value) { return bits_.Reverse(value); }

 private:
  Expr Held(const sass::Operand& operand, int word);

  const ThreadContext& context_;
  Recorder& recorder_;
  Solver* solver_;  // Null in a replay.
  Contents contents_;
  Banks banks_;
  Bits bits_;
  State* state_ = nullptr;
  size_t index_ = 0;
  Expr guard_ = 1;
};

}  // namespace doorbell::verify
