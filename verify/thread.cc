#include "verify/thread.h"

#include <algorithm>

#include "encoder/sass/semantics.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;
using sass::Operand;
using Kind = Operand::Kind;

Expr Wrapped(const Expr& value, int bits) { return Reduced(value, bits) % Int::Pow2(bits); }

Expr WrappedSigned(const Expr& value, int bits) {
  const Int half = Int::Pow2(bits - 1);
  return Wrapped(value + half, bits) - half;
}

}  // namespace

Expr Reduced(const Expr& value, int bits) {
  std::vector<Term> terms = value.terms();
  std::erase_if(terms, [&](const Term& term) { return term.coefficient % Int::Pow2(bits) == 0; });
  return {WrapSigned(value.constant(), bits), std::move(terms)};
}

Thread::Thread(const Kernel& kernel, const Instance& launch, ThreadIds ids)
    : kernel_(kernel), block_size_(launch.block), ids_(std::move(ids)) {
  FillBank(launch);
}

void Thread::FillBank(const Instance& launch) {
  const Target::Bank& layout = kernel_.target.bank;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    bank_[layout.block_dim + 4 * axis] = launch.block[axis];
    bank_[layout.grid_dim + 4 * axis] = launch.grid[axis];
  }
  for (const uint32_t offset : {layout.descriptor, layout.descriptor + 4}) {
    bank_[offset] = Variable(fmt::format("descriptor {}", offset), {0, UINT32_MAX});
  }
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    Expr value = argument.value;
    if (argument.bound) {
      value = pointers_.emplace(Variable(fmt::format("pointer {}", i), {0, UINT64_MAX}), i)
                  .first->first;
    }
    const int bits = 8 * SizeOf(argument.type);
    const int64_t word = layout.parameters + argument.position / 4 * 4;
    if (bits == 64) bank_[word + 4] = ShiftRight(value, 32);
    bank_[word] = bank_[word] + (bits < 32 ? Wrapped(value, bits) : value) *
                                    Int::Pow2(static_cast<int>(argument.position % 4 * 8));
  }
}

const Instruction& Thread::Fetch(size_t index) const {
  if (index >= kernel_.code.size()) {
    throw Obstacle(fmt::format("control can run past {}", kernel_.Describe(index)));
  }
  if (!kernel_.code[index]) {
    throw Obstacle(fmt::format("unknown instruction {}", kernel_.Describe(index)));
  }
  return *kernel_.code[index];
}

void Thread::Step(size_t index) {
  const Instruction& in = Fetch(index);
  index_ = index;
  guard_ = Read(in.guard, 0);
  if (guard_.Is(0) || sass::Semantics(in, *this).Execute()) return;
  switch (in.op) {
    case Op::kLdc:
      if (in.a.kind != Kind::kNone && !in.a.IsHardwired()) Stop("an indexed constant");
      if (in.size < sass::kB32) Stop("a narrow constant");
      if (in.size == sass::kB64) Write(in.d, 1, Read(in.b, 1));
      return Write(in.d, 0, Read(in.b, 0));
    case Op::kExit:
      if (in.predicate_in != sass::kPt) Stop("an exit with a second condition");
      state.alive = All({state.alive, Not(guard_)});
      break;
    case Op::kBar:
      if (!guard_.Is(1)) Stop("a barrier under a guard");
      if (in.function != 0 || in.number2 != 0 || in.number != 0)
        Stop("a barrier but the plain one");
      state.phase = state.phase + 1;
      break;
    case Op::kLdg:
    case Op::kStg:
      AccessGlobal(in);
      break;
    case Op::kLds:
    case Op::kSts:
      AccessShared(in);
      break;
    case Op::kLdsm:
      AccessShared(in);
      [[fallthrough]];
    case Op::kHmma:
      trace.collectives.push_back({index, Active()});
      break;
    case Op::kFfma:
    case Op::kF2fp:
    case Op::kI2fp:
    case Op::kHadd2:
      for (const Operand& source : {in.b, in.c}) {
        if (source.kind == Kind::kConstant) ReadConstant(source, 0);
      }
      break;
    case Op::kNop:
      break;
    default:
      Stop("an instruction that is not modelled");
  }
  for (const sass::RegisterUse& use : sass::UsesOf(in)) {
    if (use.IsWrite()) {
      state.registers[use.id] = Unconstrained(use.id);
    }
  }
}

Expr Thread::Unconstrained(const RegisterId& id) {
  const Interval range{0, Operand{id.file}.IsPredicate() ? 1 : UINT32_MAX};
  return *unconstrained_.emplace(fmt::format("unknown {}", unconstrained_.size()), range).first;
}

std::optional<Expr> Thread::LastCompared(int64_t predicate) const {
  const auto found = last_compared_.find(predicate);
  return found == last_compared_.end() ? std::nullopt : std::optional(found->second);
}

Expr Thread::Read(const Operand& operand, int word) {
  if (operand.kind == Kind::kImmediate) return operand.value;
  if (operand.kind == Kind::kConstant) return ReadConstant(operand, word);
  Expr value = operand.IsPredicate() ? 1 : 0;
  if (!operand.IsHardwired()) {
    const RegisterId id{operand.kind, operand.value + word};
    const auto [entry, is_undefined] = state.registers.try_emplace(id);
    if (is_undefined) entry->second = Unconstrained(id);
    value = entry->second;
  }
  return operand.IsPredicate() && operand.negated ? 1 - value : value;
}

Expr Thread::ReadConstant(const Operand& operand, int word) {
  const int64_t offset = operand.value + int64_t{4} * word;
  const uint64_t size = AlignUp(kernel_.target.bank.parameters + kernel_.image.parameter_bytes, 4);
  if (operand.bank != 0) Stop("a constant bank other than 0");
  if (std::cmp_greater_equal(offset, size)) Record(Space::kConstant, 0, false, 4, offset);
  const auto found = bank_.find(offset);
  return found == bank_.end() ? Unconstrained({}) : Reduced(found->second, 32);
}

void Thread::Write(const Operand& operand, int word, const Expr& value) {
  if (operand.IsHardwired()) return;
  if (operand.kind == Kind::kPredicate) last_compared_[operand.value] = compared_;
  // A predicate is exactly 0 or 1, and must stay so.
  const Expr kept = operand.IsPredicate() ? value : Reduced(value, 32);
  const Expr merged = guard_.Is(1) ? kept : Select(guard_, kept, Read(operand, word));
  state.registers[{operand.kind, operand.value + word}] = merged;
}

Expr Thread::Special(int64_t number) {
  if (number == sass::kSpecialZero || number == sass::kClusterBlock) return 0;
  if (number > sass::kCtaidX + 2 || number == sass::kVirtualId) return Unconstrained({});
  if (number == sass::kLaneId) return ids_.Linear(block_size_) % kWarpSize;
  return number >= sass::kCtaidX ? ids_.block[number - sass::kCtaidX]
                                 : ids_.thread[number - sass::kTidX];
}

Expr Thread::Low(const Expr& value, int bits) { return Wrapped(value, bits); }
Expr Thread::Unsigned(const Expr& value) { return Wrapped(value, 32); }
Expr Thread::Signed(const Expr& value) { return WrappedSigned(value, 32); }

// With one operand varying, each run of result bits is constant, a copy of its bits or their
// inverse.
Expr Thread::Logic(int64_t table, const Expr& a, const Expr& b, const Expr& c) {
  const std::array operands = {a, b, c};
  if (std::ranges::count_if(operands, &Expr::IsConstant) < 2) return Unconstrained({});
  const auto found = std::ranges::find_if_not(operands, &Expr::IsConstant);
  const Expr varying = found == operands.end() ? 0 : *found;
  const auto result_bit = [&](int bit, uint64_t varying_bit) {
    uint64_t row = 0;
    for (const Expr& operand : operands) {
      row =
          row * 2 + (operand.IsConstant() ? operand.constant().LowBits() >> bit & 1 : varying_bit);
    }
    return table >> row & 1;
  };
  const auto effect = [&](int bit) { return std::pair(result_bit(bit, 0), result_bit(bit, 1)); };
  Expr result;
  for (int low = 0, high = 1; low < 32; low = high++) {
    while (high < 32 && effect(high) == effect(low)) ++high;
    const auto [if_clear, if_set] = effect(low);
    result = result + (Int::Pow2(high) - Int::Pow2(low)) * if_clear;
    if (if_set != if_clear) {
      result = result + (Wrapped(varying, high) - Wrapped(varying, low)) * (if_set - if_clear);
    }
  }
  return result;
}

void Thread::AccessGlobal(const Instruction& in) {
  if (in.descriptor.kind == Kind::kNone) Stop("an access with no descriptor");
  for (const int word : {0, 1}) {
    if (Read(in.descriptor, word) != bank_.at(kernel_.target.bank.descriptor + 4 * word)) {
      Stop("a memory descriptor that is not the launch's");
    }
  }
  const Expr address = Reduced(sass::Semantics(in, *this).FarAddress(), 64);
  const auto is_pointer = [&](const Variable& variable) { return pointers_.contains(variable); };
  for (const auto& [pointer, argument] : pointers_) {
    const Expr offset = address - pointer;
    if (address.CoefficientOf(pointer) == 1 &&
        std::ranges::none_of(offset.Variables(), is_pointer)) {
      return Record(Space::kGlobal, argument, in.op == Op::kStg, sass::BytesOf(in.size),
                    WrappedSigned(offset, 64));
    }
  }
  Stop("an address that is not one pointer argument plus an offset");
}

void Thread::AccessShared(const Instruction& in) {
  const Expr address = sass::Semantics(in, *this).NearAddress() - kernel_.target.first_shared_byte;
  if (in.op != Op::kLdsm) {
    return Record(Space::kShared, 0, in.op == Op::kSts, sass::BytesOf(in.size), address);
  }
  Record(Space::kShared, 0, false, 16, address,
         doorbell::Less(Special(sass::kLaneId), 8 << in.log2_matrices));
}

void Thread::Record(Space space, size_t argument, bool writes, int width, const Expr& offset,
                    const Expr& also) {
  const Expr guard = All({Active(), also});
  if (!guard.Is(0)) {
    trace.accesses.push_back(
        {index_, space, argument, writes, width, offset, guard, state.phase, state.loops});
  }
}

void Thread::Stop(std::string_view problem) const {
  throw Obstacle(fmt::format("{}: {}", problem, kernel_.Describe(index_)));
}

}  // namespace doorbell::verify
