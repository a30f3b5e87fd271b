// One GPU thread, run on expressions. With variables for its ids it stands for every thread; with
// numbers it is a concrete replay.
//
// A register holds an exact integer that is congruent to its 32 bits, and is wrapped only where an
// instruction reads it as signed or unsigned. A pointer argument is a variable, so an address is
// that variable plus an offset. Loaded values and float results are fresh variables.
#pragma once

#include <map>
#include <set>
#include <stdexcept>

#include "encoder/sass/operands.h"
#include "verify/instance.h"
#include "verify/kernel.h"

namespace doorbell::verify {

// Something in a kernel that the analysis cannot follow. The verdict is then unknown.
class Obstacle : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

using sass::Space;

struct Access {
  size_t instruction;
  Space space;
  size_t argument;  // For a global access, the pointer that it came from.
  bool writes;
  int width;
  Expr offset;
  Expr guard;
  Expr phase;                   // How many barriers the thread has passed.
  std::vector<Variable> loops;  // The counters of the kernel's loops around it.
};

// An instruction that needs the whole warp.
struct Collective {
  size_t instruction;
  Expr guard;
};

struct Trace {
  std::vector<Access> accesses;  // In program order. Constants appear only if out of bounds.
  std::vector<Collective> collectives;
};

struct ThreadIds {
  Extents thread;
  Extents block;

  // Warps are runs of 32 in this order.
  Expr Linear(const std::array<Int, 3>& block_size) const {
    return thread[0] + (thread[1] + thread[2] * block_size[1]) * block_size[0];
  }
};

class Thread {
 public:
  using Value = Expr;
  using RegisterId = sass::RegisterId;

  struct State {
    std::map<RegisterId, Expr> registers;
    Expr alive = 1;
    Expr looping = 1;  // The loop counters name trips that happen.
    Expr phase;
    std::vector<Variable> loops;
  };

  Thread(const Kernel& kernel, const Instance& launch, ThreadIds ids);

  // Both throw Obstacle. Step takes anything but a branch.
  const sass::Instruction& Fetch(size_t index) const;
  void Step(size_t index);

  // Any value that the register could hold.
  Expr Unconstrained(const RegisterId& id);
  const std::set<Variable>& unconstrained() const { return unconstrained_; }
  // The difference of the two values whose comparison last set a predicate.
  std::optional<Expr> LastCompared(int64_t predicate) const;

  State state;
  Trace trace;

  // The Machine of sass::Semantics.
  Expr Read(const sass::Operand& operand, int word);
  void Write(const sass::Operand& operand, int word, const Expr& value);
  Expr Special(int64_t number);
  static Expr Constant(int64_t value) { return value; }
  static Expr Unsigned(const Expr& value);
  static Expr Signed(const Expr& value);
  static Expr Low(const Expr& value, int bits);
  static Expr ShiftLeft(const Expr& value, const Expr& bits) { return value * Pow2(bits); }
  static Expr ShiftRight(const Expr& value, const Expr& bits) { return value / Pow2(bits); }
  static Expr Select(const Expr& p, const Expr& a, const Expr& b) {
    return doorbell::Select(p, a, b);
  }
  Expr CountOnes(const Expr&) { return Unconstrained({}); }
  Expr BitWidth(const Expr&) { return Unconstrained({}); }
  Expr Reverse(const Expr&) { return Unconstrained({}); }
  Expr Less(const Expr& a, const Expr& b) { return doorbell::Less(compared_ = a - b, 0); }
  Expr Equal(const Expr& a, const Expr& b) { return doorbell::Equal(compared_ = a - b, 0); }
  static Expr Both(const Expr& p, const Expr& q) { return All({p, q}); }
  static Expr Either(const Expr& p, const Expr& q) { return Any({p, q}); }
  Expr Logic(int64_t table, const Expr& a, const Expr& b, const Expr& c);

 private:
  void FillBank(const Instance& launch);
  Expr ReadConstant(const sass::Operand& operand, int word);
  Expr Active() const { return All({state.alive, state.looping, guard_}); }
  void AccessGlobal(const sass::Instruction& in);
  void AccessShared(const sass::Instruction& in);
  void Record(Space space, size_t argument, bool writes, int width, const Expr& offset,
              const Expr& also = 1);
  [[noreturn]] void Stop(std::string_view problem) const;

  const Kernel& kernel_;
  std::array<Int, 3> block_size_;
  ThreadIds ids_;
  std::map<int64_t, Expr> bank_;  // Words of constant bank 0, by byte offset.
  std::map<Variable, size_t> pointers_;
  std::set<Variable> unconstrained_;
  std::map<int64_t, Expr> last_compared_;
  // Of the instruction in hand.
  size_t index_ = 0;
  Expr guard_ = 1;
  Expr compared_;
};

// A simpler expression that is congruent modulo 2^bits.
Expr Reduced(const Expr& value, int bits);

}  // namespace doorbell::verify
