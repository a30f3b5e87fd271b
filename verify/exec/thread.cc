#include "verify/exec/thread.h"

#include <algorithm>
#include <array>

#include "base/diagnostic.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/semantics.h"
#include "program/target/target.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/return_address.h"
#include "verify/trace/quotients.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;
using Kind = Operand::Kind;

// A value more intricate than this, such as a hash, is not worth following.
constexpr size_t kTermLimit = 96;
constexpr size_t kDegreeLimit = 6;
constexpr int kDepthLimit = 120;

bool IsIntricate(const Expr& value) {
  return value.terms().size() > kTermLimit ||
         std::ranges::any_of(value.terms(), [](const Term& term) {
           return term.factors.size() > kDegreeLimit || term.factors.back()->depth > kDepthLimit;
         });
}

// A shift by a variable count, as one case for each count. That keeps the expression linear.
template <typename Shift>
Expr ByCount(const Expr& bits, Shift shift) {
  const auto [least, most] = bits.Range();
  const int last = std::clamp<Int>(most, 0, 64).As<int>();
  Expr result = shift(last);
  for (int count = last - 1; count >= std::max<Int>(least, 0); --count) {
    result = Select(LessEqual(bits, count), shift(count), result);
  }
  return result;
}

// Such a sum cannot carry twice.
bool AddsTwoWords(const Instruction& in) {
  const std::array addends = {in.a, in.b, in.c};
  return in.op == Op::kIadd3 && std::ranges::count(addends, sass::kRz) > 0 &&
         std::ranges::count(addends, true, &Operand::negated) < 2 && in.carry_in2 == !sass::kPt;
}

// LEA.HI.X.SX32 by 1 adds the sign of x, and so finishes a 64-bit sum with either x or 2 * x. Its
// one shift by 32 is of 2 * x.
bool AddsSign(const Instruction& in) {
  return in.op == Op::kLea && in.high && in.is_signed && in.extended && in.shift == 1 &&
         in.predicate_out == sass::kPt;
}

// Of the two ways to write the sign of the word x, the one that cancels more of `carry`.
Expr SignThatCancels(const Expr& x, const Expr& carry) {
  const Expr of_single = ShiftedRight(x, 32);
  const Expr of_double = ShiftedRight(x, 31);
  return (of_single + carry).terms().size() < (of_double + carry).terms().size() ? of_single
                                                                                 : of_double;
}

// -0 * 0 + x is x, which is how sm_90 loads some constants.
std::optional<Expr> LoadedConstant(const Instruction& in) {
  const auto is_plain = [&](int64_t half) {
    return (half & 0x7fff) <= (in.bf16 != 0 ? 0x7f80 : 0x7c00);
  };
  const bool loads_constant = (in.op == Op::kHfma2Mma || in.op == Op::kHfma2) &&
                              in.a == !sass::kRz && in.b == sass::kRz &&
                              in.c.kind == Kind::kImmediate && in.flush == 0 && in.saturates == 0 &&
                              in.relu == 0 && is_plain(in.c.value) && is_plain(in.c.value >> 16);
  return loads_constant ? std::optional<Expr>(in.c.value) : std::nullopt;
}

}  // namespace

Thread::Thread(const ThreadContext& context, Recorder& recorder, Solver* solver)
    : context_(context),
      recorder_(recorder),
      solver_(solver),
      contents_(context, recorder.opaque),
      banks_(context, recorder.opaque, contents_),
      bits_(recorder.opaque) {}

const Expr& Thread::Begin(State& state, size_t index) {
  state_ = &state;
  index_ = index;
  return guard_ = Held(instruction().guard, 0);
}

void Thread::Compute() {
  const Instruction& in = instruction();
  const sass::OpClass op_class = sass::ClassOf(in.op);
  try {
    if (const std::optional<Expr> value = LoadedConstant(in)) return Write(in.d, 0, *value);
    if ((in.op == Op::kImad || in.op == Op::kImadWide || in.op == Op::kImadHi) &&
        IsHopelessProduct(Read(in.a), Read(in.b))) {
      return WriteOpaque();
    }
    if (in.op == Op::kR2ur && !in.predicate_out.IsHardwired()) {
      // R2UR's predicate is true in lanes whose value differs from the one taken. A trial must
      // allow that.
      const bool may_differ = recorder_.is_trial || recorder_.opaque.DiffersByLane(Read(in.a));
      Write(in.predicate_out, 0, may_differ ? Expr(recorder_.opaque.Make({0, 1})) : 0);
    }
    if (op_class == sass::OpClass::kInteger) return sass::Semantics(in, *this).Execute();
  } catch (const LimitError&) {
    // The expression grew too large, so the results are opaque, as a float's are.
  }
  if (op_class != sass::OpClass::kFloat && op_class != sass::OpClass::kConversion) {
    return WriteOpaque();
  }
  // A float result is not worked out, but threads with the same inputs get the same one.
  std::vector<Expr> inputs;
  for (const sass::RegisterUse& use : sass::UsesOf(in)) {
    if (!use.IsWrite()) inputs.push_back(Read({use.id.file, use.id.number}));
  }
  WriteOpaque(SharedBy::kBlock, inputs);
}

void Thread::WriteOpaque(SharedBy scope, const std::vector<Expr>& inputs) {
  for (const sass::RegisterUse& use : sass::UsesOf(instruction())) {
    if (!use.IsWrite()) continue;
    const Operand written{use.id.file, use.id.number};
    Write(written, 0,
          recorder_.opaque.Make({0, written.IsPredicate() ? 1 : UINT32_MAX}, scope, inputs));
  }
}

Expr Thread::Read(const Operand& operand, int word) {
  const Expr value = Held(operand, word);
  return guard_.IsConstant() ? value : value.Choosing(guard_, true);
}

Expr Thread::Held(const Operand& operand, int word) {
  if (operand.kind == Kind::kImmediate) {
    const auto& stand_ins = context_.kernel.image.stand_ins.return_addresses;
    const auto site = stand_ins.find(index_ * sass::kWordBytes);
    if (site == stand_ins.end()) return operand.value;
    // The low half of a stand-in is never 0, and the high half always is.
    return Expr(ReturnAddressOf(site->second)) / Int::Pow2(operand.value == 0 ? 32 : 0);
  }
  if (operand.kind == Kind::kConstant) {
    return banks_.Word(operand.bank, operand.value + int64_t{4} * word);
  }
  Expr value = operand.IsPredicate() ? 1 : 0;
  if (!operand.IsHardwired() && operand.kind != Kind::kNone) {
    const RegisterId id{operand.kind, operand.value + word};
    const auto [entry, is_undefined] = state_->registers.try_emplace(id);
    if (is_undefined) entry->second = recorder_.opaque.For(id);
    recorder_.KeepUniform(*state_, id, entry->second);
    value = entry->second;
  }
  return operand.IsPredicate() && operand.negated ? 1 - value : value;
}

void Thread::Write(const Operand& operand, int word, const Expr& value) {
  if (operand.IsHardwired() || operand.kind == Kind::kNone) return;
  const RegisterId id{operand.kind, operand.value + word};
  // A predicate is exactly 0 or 1, and must stay so.
  Expr kept = operand.IsPredicate() ? value : Reduced(value, 32);
  // Only an address has to remember which slice it came from.
  kept = instruction().op == Op::kIsetp ? banks_.Related(kept) : banks_.Cancelled(kept);
  if (IsUniform(id.file) && !recorder_.is_trial) {
    if (recorder_.opaque.DiffersByLane(kept)) recorder_.trace.picks_a_lane.insert(index_);
    if (context_.picks_a_lane.contains(index_)) kept = recorder_.opaque.For(id);
  }
  if (!guard_.Is(1)) kept = doorbell::Select(guard_, kept, Held(operand, word));
  if (IsIntricate(kept)) {
    kept =
        recorder_.opaque.Make({0, operand.IsPredicate() ? 1 : UINT32_MAX}, SharedBy::kAll, {kept});
  }
  state_->registers[id] = std::move(kept);
}

Expr Thread::Special(int64_t number) {
  const ThreadIds& ids = context_.threads.ids;
  Expr lane = ids.Linear(context_.launch.block) % kWarpSize;
  if (number >= sass::kTidX && number < sass::kTidX + 3) return ids.thread[number - sass::kTidX];
  if (number >= sass::kCtaidX && number < sass::kCtaidX + 3) {
    return ids.block[number - sass::kCtaidX];
  }
  switch (number) {
    case sass::kLaneId:
      return lane;
    case sass::kEqualMask:
      return Pow2(lane);
    case sass::kEqualMask + 1:  // The lanes below its own.
      return Pow2(lane) - 1;
    case sass::kEqualMask + 2:  // Those, and its own.
      return 2 * Pow2(lane) - 1;
    case sass::kEqualMask + 3:  // The lanes above.
      return Int::Pow2(32) - 2 * Pow2(lane);
    case sass::kEqualMask + 4:  // Those, and its own.
      return Int::Pow2(32) - Pow2(lane);
    case sass::kSpecialZero:
    case sass::kClusterBlock:  // No launch has clusters.
      return 0;
    case sass::kStackLimit:
      return kStackTop - context_.kernel.image.local_bytes;
    case sass::kSharedWindowHigh:
      return banks_.shared_window_high();
    default:
      return recorder_.opaque.Make({0, UINT32_MAX});
  }
}

Expr Thread::ShiftLeft(const Expr& value, const Expr& bits) {
  return ByCount(bits, [&](int count) { return value * Int::Pow2(count); });
}

Expr Thread::ShiftRight(const Expr& value, const Expr& bits) const {
  if (bits.Is(33) && AddsTwoWords(instruction())) return 0;
  if (bits.Is(32) && AddsSign(instruction())) {
    const Operand& carry = instruction().carry_in;
    const auto held = state_->registers.find({carry.kind, carry.value});
    if (held != state_->registers.end()) return SignThatCancels(value / 2, held->second);
  }
  // A carry, or the high word of a whole product, must keep its form to rejoin with the low word.
  if (instruction().op == Op::kImadWide || instruction().op == Op::kIadd3) {
    return ByCount(bits, [&](int count) { return DividedBy(value, Int::Pow2(count)); });
  }
  // A word's sign is the high word of its value, and in that form the two rejoin.
  if (bits.Is(31) && value.Range().least >= INT32_MIN && value.Range().most <= INT32_MAX) {
    return ShiftedRight(value, 32);
  }
  return ByCount(bits, [&](int count) { return ShiftedRight(value, count); });
}

// A comparison of high words must keep its operands, to be joined with that of the low words.
Expr Thread::Less(const Expr& a, const Expr& b) const {
  return instruction().extended ? doorbell::Less(a, b) : bits_.Less(a, b);
}

Expr Thread::Equal(const Expr& a, const Expr& b) const {
  return instruction().extended ? doorbell::Equal(a, b) : bits_.Equal(a, b);
}

void Thread::SetCounter(const Counter& counter, const Expr& value) {
  Expr& held = state_->registers.at(IdOf(counter));
  held = doorbell::Select(guard_, value, held);
}

void Thread::Publish(const SyncObject& object) {
  const Clock clock = state_->clock();
  for (auto held = state_->registers.begin();
       held != state_->registers.end() && IsClock(held->first); ++held) {
    const Counter counter = CounterOf(held->first);
    if (counter.published_at == object) {
      SetCounter(counter, clock[{counter.object, counter.counts}]);
    }
  }
}

bool Thread::CannotHappen(const Expr& condition) {
  return CannotArriveWith(All({guard_, condition}));
}

bool Thread::CannotArriveWith(const Expr& condition) {
  const Expr happens = recorder_.paths.ToExpr(recorder_.Reach(*state_, condition));
  return solver_ == nullptr ? happens.Is(0) : solver_->IsPlainlyImpossible(happens);
}

void Thread::Stop(std::string_view problem) const {
  throw Obstacle(fmt::format("{}: {}", problem, context_.kernel.Describe(index_)));
}

}  // namespace doorbell::verify
