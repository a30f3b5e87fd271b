#include "verify/solve/smt.h"

#include <z3++.h>

#include <algorithm>
#include <new>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <utility>

#include "base/int.h"
#include "verify/solve/query_listener.h"
#include "verify/solve/watchdog.h"

namespace doorbell::verify {

// Owns a context. z3::context would too, but it crashes if there is no memory to make one.
class Z3Context {
 public:
  Z3Context() : owned_(Make(), Z3_del_context), wrapper_(owned_.get()) {}

  z3::context& get() { return wrapper_(); }

 private:
  static Z3_context Make() {
    Z3_context context = Z3_mk_context_rc(nullptr);
    if (context == nullptr) throw std::bad_alloc();
    return context;
  }

  std::unique_ptr<std::remove_pointer_t<Z3_context>, decltype(&Z3_del_context)> owned_;
  z3::scoped_context wrapper_;
};

namespace {

using Kind = Atom::Kind;

unsigned BitsFor(Int magnitude) {
  unsigned bits = 1;
  for (; magnitude > 1; magnitude = magnitude / 2) ++bits;
  return bits;
}

// A signed width that holds every value that is compared or divided, with a bit to spare.
unsigned WidthFor(const Expr& condition) {
  Int magnitude = 0;
  const auto hold = [&](const Interval& range) {
    magnitude = std::max({magnitude, Abs(range.least), Abs(range.most)});
  };
  hold(condition.Range());
  for (const AtomPtr& atom : condition.Atoms()) {
    hold(atom->range);
    for (const Expr& operand : atom->operands) hold(operand.Range());
  }
  return BitsFor(magnitude) + 2;
}

// Z3 4.8.12's move assignment leaks the term that it replaces, and a context is slow to sweep
// those.
void Assign(z3::expr& to, const z3::expr& from) { to = from; }

class Query {
 public:
  // A width of 0 means integers.
  Query(z3::solver& solver, unsigned width, const Expr& condition)
      : solver_(solver), width_(width) {
    for (const AtomPtr& atom : condition.Atoms()) {
      places_.emplace(atom.get(), terms_.size());
      terms_.push_back(Translate(atom));
    }
    solver_.add(Truth(condition));
  }

  Assignment Values() const {
    const z3::model model = solver_.get_model();
    Assignment values;
    for (const auto& [variable, excess] : variables_) {
      Int value = 0;
      for (const char digit : model.eval(excess, true).get_decimal_string(0)) {
        value = value * 10 + (digit - '0');
      }
      values[variable] = variable.range().least + value;
    }
    return values;
  }

  // Comments that say what each constant stands for. Z3 prints the symbol 7 as k!70.
  std::string Legend() const {
    std::string text;
    for (size_t i = 0; i < variables_.size(); ++i) {
      const Variable& variable = variables_[i].first;
      text += fmt::format("; {:?} is {} + k!{}0\n", variable.name(), variable.range().least, i);
    }
    return text;
  }

 private:
  z3::expr Number(Int value) const {
    if (width_ == 0) return solver_.ctx().int_val(value.ToString().c_str());
    const z3::expr magnitude = solver_.ctx().bv_val(Abs(value).ToString().c_str(), width_);
    return value < 0 ? -magnitude : magnitude;
  }

  z3::expr Value(const Expr& expr) const {
    z3::expr sum = Number(expr.constant());
    for (const Term& term : expr.terms()) {
      z3::expr product = Number(term.coefficient);
      for (const AtomPtr& factor : term.factors) {
        const z3::expr& atom = terms_[places_.at(factor.get())];
        Assign(product, product * (atom.is_bool() ? z3::ite(atom, Number(1), Number(0)) : atom));
      }
      Assign(sum, sum + product);
    }
    return sum;
  }

  z3::expr Truth(const Expr& expr) const {
    for (const bool negated : {false, true}) {
      const Expr test = negated ? 1 - expr : expr;
      if (test.AsAtom() == nullptr) continue;
      const z3::expr& atom = terms_[places_.at(test.AsAtom())];
      if (atom.is_bool()) return negated ? !atom : atom;
    }
    return Value(expr) != Number(0);
  }

  // The least value, plus an excess that is never negative.
  z3::expr Declare(const Variable& variable) {
    z3::context& context = solver_.ctx();
    const Int span = variable.range().most - variable.range().least;
    const z3::symbol name = context.int_symbol(static_cast<int>(variables_.size()));
    const z3::expr excess = width_ == 0
                                ? context.constant(name, context.int_sort())
                                : z3::zext(context.constant(name, context.bv_sort(BitsFor(span))),
                                           width_ - BitsFor(span));
    solver_.add(excess >= Number(0) && excess <= Number(span));
    variables_.emplace_back(variable, excess);
    return Number(variable.range().least) + excess;
  }

  z3::expr Quotient(const Expr& dividend, const Expr& divisor) const {
    const z3::expr a = Value(dividend);
    const z3::expr b = Value(divisor);
    const z3::expr zero = Number(0);
    if (width_ == 0) {
      // Z3 rounds down only for a positive divisor, which a constant one always is.
      return divisor.IsConstant() ? a / b
                                  : z3::ite(b == zero, zero, z3::ite(b > zero, a / b, -a / -b));
    }
    if (divisor.IsConstant() &&
        Int::Pow2(static_cast<int>(BitsFor(divisor.constant())) - 1) == divisor.constant()) {
      return z3::ashr(a, Number(BitsFor(divisor.constant()) - 1));
    }
    return z3::ite(b == zero, zero, (a - z3::smod(a, b)) / b);
  }

  z3::expr Remainder(const Expr& dividend, const Expr& divisor) const {
    const z3::expr a = Value(dividend);
    const z3::expr b = Value(divisor);
    if (width_ != 0) return z3::smod(a, b);
    // Z3's `mod` is never negative, and means nothing for a divisor of 0.
    const z3::expr zero = Number(0);
    return divisor.Range().least > 0
               ? z3::mod(a, b)
               : z3::ite(b == zero, a, z3::ite(b > zero, z3::mod(a, b), -z3::mod(-a, -b)));
  }

  z3::expr Translate(const AtomPtr& atom) {
    const std::vector<Expr>& operands = atom->operands;
    switch (atom->kind) {
      case Kind::kVariable:
        return Declare(Variable(atom));
      case Kind::kQuotient:
        return Quotient(operands[0], operands[1]);
      case Kind::kRemainder:
        return Remainder(operands[0], operands[1]);
      case Kind::kIsNegative:
        return Value(operands[0]) < Number(0);
      case Kind::kIsZero:
        return Value(operands[0]) == Number(0);
      case Kind::kSelect:
        return z3::ite(Truth(operands[0]), Value(operands[1]), Value(operands[2]));
      case Kind::kAll:
        break;
    }
    z3::expr_vector conjuncts(solver_.ctx());
    for (const Expr& operand : operands) conjuncts.push_back(Truth(operand));
    return z3::mk_and(conjuncts);
  }

  z3::solver& solver_;
  unsigned width_;
  // Z3 reuses the numbers of freed terms, and those sway its later searches. So the order in which
  // these are freed must not depend on addresses.
  std::vector<z3::expr> terms_;
  std::unordered_map<const Atom*, size_t> places_;
  std::vector<std::pair<Variable, z3::expr>> variables_;
};

// A purpose holds the names of files and kernels, in which a line break would end the comment.
std::string AsComment(std::string_view text) {
  std::string line(text);
  std::ranges::replace_if(
      line, [](unsigned char c) { return c < ' '; }, ' ');
  return "; " + line + "\n";
}

// In a context of its own, since the terms that a context has seen sway its later searches.
std::string ToScript(const Expr& condition, Encoding encoding, const Answer& answer) {
  const bool in_integers = encoding == Encoding::kIntegers;
  Z3Context fresh;
  z3::context& context = fresh.get();
  // Unlike the others, this solver keeps assertions as they are given, in standard operators.
  z3::solver holder = z3::tactic(context, "skip").mk_solver();
  const Query query(holder, in_integers ? 0 : WidthFor(condition), condition);
  const z3::array<Z3_ast> assertions(holder.assertions());
  const char* status = answer.status == Answer::kFound  ? "sat"
                       : answer.status == Answer::kNone ? "unsat"
                                                        : "unknown";
  return query.Legend() +
         Z3_benchmark_to_smtlib_string(context, "It is sat if the assertions can hold together.",
                                       in_integers ? "QF_NIA" : "QF_BV", status, "",
                                       assertions.size() - 1, assertions.ptr(),
                                       assertions[static_cast<int>(assertions.size()) - 1]);
}

// Of the solver's whole context, modulo 2^32.
uint32_t ResourceCount(const z3::solver& solver) {
  const z3::stats statistics = solver.statistics();
  for (unsigned i = 0; i < statistics.size(); ++i) {
    if (statistics.key(i) != "rlimit count") continue;
    return statistics.is_uint(i) ? statistics.uint_value(i)
                                 : static_cast<uint64_t>(statistics.double_value(i));
  }
  return 0;
}

// Z3 gives a lack of memory as one more reason for having no answer.
Answer Unanswered(std::string_view reason) {
  if (reason.find("memory") != std::string_view::npos || reason == "memout") throw std::bad_alloc();
  return {Answer::kUnknown};
}

}  // namespace

Smt::Smt(std::chrono::nanoseconds stop) : stop_(stop) {}

Smt::~Smt() = default;

Answer Smt::Check(const Expr& condition, Encoding encoding, unsigned budget,
                  std::string_view purpose) {
  if (!watchdog_) {
    watchdog_ = std::make_unique<Watchdog>(stop_, [this] { Z3_interrupt(context_->get()); });
  }
  if (!context_) context_ = std::make_unique<Z3Context>();
  Answer answer;
  if (!watchdog_->Watch([&] { answer = Solve(condition, encoding, budget); })) {
    ++stops_;
    // What the context holds depends on when it was interrupted, and would sway later queries.
    context_.reset();
    resource_count_ = 0;
    spent_ += budget;
  }
  DumpQuery(condition, encoding, answer, purpose);
  return answer;
}

Answer Smt::Solve(const Expr& condition, Encoding encoding, unsigned budget) {
  try {
    const bool in_integers = encoding == Encoding::kIntegers;
    z3::context& context = context_->get();
    z3::solver solver =
        in_integers ? z3::solver(context, z3::solver::simple()) : z3::solver(context, "QF_BV");
    z3::params limits(context);
    limits.set("rlimit", budget);
    limits.set("ctrl_c", false);  // Or an interrupt would only make this query unknown.
    solver.set(limits);
    const Query query(solver, in_integers ? 0 : WidthFor(condition), condition);
    const z3::check_result result = solver.check();
    const uint32_t count = ResourceCount(solver);
    spent_ += std::min(count - std::exchange(resource_count_, count), budget);
    if (result == z3::sat) return {Answer::kFound, query.Values()};
    return result == z3::unsat ? Answer{Answer::kNone} : Unanswered(solver.reason_unknown());
  } catch (const z3::exception& error) {
    return Unanswered(error.msg());
  }
}

void DumpQuery(const Expr& condition, Encoding encoding, const Answer& answer,
               std::string_view purpose) {
  if (QueryListener* listener = QueryListener::Newest()) {
    listener->OnQuery(AsComment(purpose) + ToScript(condition, encoding, answer));
  }
}

std::string SolverVersion() { return fmt::format("Z3 {}", Z3_get_full_version()); }

}  // namespace doorbell::verify
