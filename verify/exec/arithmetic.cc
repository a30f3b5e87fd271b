#include "verify/exec/arithmetic.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/int.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/quotients.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;

// The slow path converts its divisor within so many instructions of the jump that skips it.
constexpr int kSlowPathLead = 32;

// The value of two words, modulo 2^64. If one choice has made both, as it does for an absolute
// value, each side is joined on its own, so that its carry cancels.
Expr Joined(const Expr& low, const Expr& high) {
  const Atom* choice = low.AsAtom();
  if (choice == nullptr || choice->kind != Atom::Kind::kSelect) {
    return Reduced(Wrapped(low, 32) + high * Int::Pow2(32), 64);
  }
  const Expr& condition = choice->operands[0];
  return Select(condition, Joined(choice->operands[1], high.Choosing(condition, true)),
                Joined(choice->operands[2], high.Choosing(condition, false)));
}

}  // namespace

Arithmetic::Arithmetic(Thread& thread)
    : thread_(thread),
      // In a trial the registers could be anything, so the solver would have little to tell.
      premises_([&thread](const Expr& condition) {
        return !thread.recorder().is_trial && thread.CannotArriveWith(condition);
      }),
      division_(thread.recorder().opaque, premises_),
      floats_(thread, premises_) {}

void Arithmetic::Compute() {
  const Instruction& in = thread_.instruction();
  try {
    if (!ComputeWideDivision(in) && !ComputeIdiom(in) && !floats_.Compute()) thread_.Compute();
    auto& registers = thread_.state().registers;
    if (in.d.kind == sass::Operand::Kind::kNone) return;
    if (const auto held = registers.find({in.d.kind, in.d.value}); held != registers.end()) {
      Tidy(held->second);
    }
  } catch (const LimitError&) {
    thread_.WriteOpaque();
  }
}

bool Arithmetic::ComputeIdiom(const Instruction& in) {
  if (in.op == Op::kI2f || in.op == Op::kMufu || in.op == Op::kF2i) {
    return Give(division_.Convert(in, thread_.Read(in.b)));
  }
  if (in.op == Op::kIabs) {
    const Expr word = thread_.Read(in.b);
    const Expr plain = Reduced(word, 32);
    return !Less(WrappedSigned(word, 32), 0).IsConstant() &&
           premises_.Imply(All({LessEqual(0, plain), LessEqual(plain, INT32_MAX)})) && Give(plain);
  }
  if (in.op == Op::kImad || in.op == Op::kImadHi || in.op == Op::kImadWide) {
    return ComputeProduct(in);
  }
  return in.op == Op::kIsetp && ComputeCorrection(in);
}

bool Arithmetic::ComputeProduct(const Instruction& in) {
  if (in.extended || !in.predicate_out.IsHardwired() || in.c.negated) return false;
  const Expr a = thread_.Read(in.a);
  const Expr b = thread_.Read(in.b);
  if (!division_.IsUnderway(a) && !division_.IsUnderway(b)) return false;
  // However wide its factors are, this product will cancel.
  if (in.op == Op::kImad) return Give(a * b + thread_.Read(in.c));
  if (in.is_signed || !thread_.Read(in.c).Is(0)) return false;
  const std::optional<Expr> high = division_.HighProduct(a, b);
  if (!high) return false;
  const Expr sum = *high + thread_.Read(in.c, 1);
  if (in.op == Op::kImadHi) return Give(sum);
  // Uniform registers have no IMAD.HI, so a division in them takes the whole product.
  thread_.Write(in.d, 1, sum);
  return Give(a * b);
}

bool Arithmetic::ComputeCorrection(const Instruction& in) {
  if (in.is_signed || in.extended || in.combine != sass::kAnd || !in.predicate_out2.IsHardwired()) {
    return false;
  }
  const bool is_turned = in.compare == sass::kGt || in.compare == sass::kLe;
  if (!is_turned && in.compare != sass::kGe && in.compare != sass::kLt) return false;
  const Expr also = thread_.Read(in.predicate_in);
  const auto read = [&](const sass::Operand& operand) {
    return also.IsConstant() ? thread_.Read(operand) : thread_.Read(operand).Choosing(also, true);
  };
  const Expr a = read(in.a);
  const Expr b = read(in.b);
  const std::optional<Expr> holds =
      is_turned ? division_.IsAtLeast(b, a) : division_.IsAtLeast(a, b);
  if (!holds) return false;
  const bool is_strict = in.compare == sass::kGt || in.compare == sass::kLt;
  thread_.Write(in.predicate_out, 0, Select(also, is_strict ? 1 - *holds : *holds, 0));
  return true;
}

bool Arithmetic::ComputeWideDivision(const Instruction& in) {
  const size_t index = thread_.index();
  const Int word = Int::Pow2(32);
  if (StartsWideDivision(in)) {
    const auto [entry, is_new] = wide_divisions_.try_emplace(index);
    if (is_new) entry->second = FindWideDivision(thread_.context().kernel, index);
    wide_ = nullptr;
    wide_divisor_ = premises_.Unsigned(Joined(thread_.Read(in.b), thread_.Read(in.b, 1)), 64);
    if (entry->second) wide_ = &*entry->second;
  }
  if (wide_ == nullptr || !wide_->steps.contains(index)) return false;
  for (size_t i = 0; i < 2; ++i) {
    const WideDivision::Source& source = wide_->dividend[i];
    if (source.instruction == index) wide_dividend_[i] = thread_.Read(source.operand);
  }
  const auto result = wide_->results.find(index);
  thread_.WriteOpaque();
  if (result == wide_->results.end()) return true;
  const Expr x = premises_.Unsigned(Joined(wide_dividend_[0], wide_dividend_[1]), 64);
  const Expr& d = wide_divisor_;
  Expr whole = d.Is(0) ? x : x % d;
  if (!result->second.is_remainder) {
    whole = d.Is(0) ? 2 : Select(premises_.Settled(Less(0, d)), x / d, 2);
  }
  whole = Reduced(result->second.word == 0 ? whole : whole / word, 32);
  if (!whole.IsConstant()) divided_.insert(whole);
  return Give(whole);
}

bool Arithmetic::Give(const std::optional<Expr>& result) {
  if (result) thread_.Write(thread_.instruction().d, 0, *result);
  return result.has_value();
}

void Arithmetic::Tidy(Expr& result) {
  // This is the high half of a 128-bit product, which a division by 3 need not even shift.
  if (const Instruction& in = thread_.instruction();
      in.op == Op::kImadWide && in.extended && thread_.Read(in.d, 1).IsConstant()) {
    result = WithoutMultipliers(result);
  }
  if (const std::optional<Expr> finished = division_.Finished(result)) {
    result = *finished;
    if (!result.IsConstant()) divided_.insert(result);
    return;
  }
  const Atom* choice = result.AsAtom();
  if (choice == nullptr || choice->kind != Atom::Kind::kSelect) return;
  const std::vector<Expr> parts = choice->operands;
  // Under a guard, ptxas makes the corrections only where that holds.
  const Atom* test = parts[0].AsAtom();
  const bool is_nested = test != nullptr && test->kind == Atom::Kind::kSelect &&
                         division_.IsUnderway(test->operands[1]);
  if (is_nested || division_.IsUnderway(parts[1])) {
    const Expr guard = is_nested ? test->operands[0] : parts[0];
    if (const std::optional<Expr> finished = division_.Finished(result.Choosing(guard, true))) {
      result = Select(guard, *finished, result.Choosing(guard, false));
      return;
    }
  }
  if (!divided_.contains(parts[1]) && !divided_.contains(parts[2])) return;
  result = Select(premises_.Settled(parts[0]), parts[1], parts[2]);
  if (parts[1] == -parts[2]) divided_.insert(result);
}

Expr Arithmetic::WithoutSlowPath(const FlowGraph::Node& node, const Expr& taken) const {
  if (taken.IsConstant() || node.targets.size() != 1) return taken;
  if (LeadsToSlowPath(node.next) && premises_.Imply(taken)) return 1;
  if (LeadsToSlowPath(node.targets[0]) && premises_.Imply(Not(taken))) return 0;
  return taken;
}

bool Arithmetic::LeadsToSlowPath(int node) const {
  const ThreadContext& context = thread_.context();
  for (int steps = 0; steps < kSlowPathLead; ++steps) {
    if (node == FlowGraph::kNone || node == FlowGraph::kExit) return false;
    const FlowGraph::Node& here = context.graph.nodes[node];
    const std::vector<int> edges = here.Edges();
    if (!here.problem.empty() || edges.size() != 1) return false;
    const Instruction& in = *context.kernel.code[here.at];
    if (StartsWideDivision(in)) return here.result_is_needed;
    node = edges[0];
  }
  return false;
}

}  // namespace doorbell::verify
