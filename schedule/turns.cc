#include "schedule/turns.h"

#include <set>

#include "program/argument.h"

namespace doorbell::schedule {
namespace {

// The first two are for one comparison, and the last for a loop.
constexpr int kHalvingsPerTest = 256;
constexpr size_t kTurnsPerTest = 4;
constexpr size_t kTurnLimit = 32;

class TurnFinder {
 public:
  TurnFinder(const Variable& counter, Int trips, const Substitution& outer)
      : counter_(counter), trips_(trips), outer_(outer) {}

  void Search(const Block& block) {
    for (const Statement& statement : block) {
      if (const auto* launch = std::get_if<Launch>(&statement)) {
        for (const Expr& extent : launch->block) Search(extent);
        Search(launch->shared_bytes);
        for (const Argument& argument : launch->arguments) Search(argument.passed());
      } else if (const auto* loop = std::get_if<Loop>(&statement)) {
        Search(loop->trips);
        Search(loop->body);
      } else {
        const auto& branch = std::get<Branch>(statement);
        Search(Not(branch.condition));  // `if i - 7` compares with 0.
        Search(branch.if_true);
        Search(branch.if_false);
      }
    }
  }

  std::vector<Int> Found() const {
    if (turns_.size() > kTurnLimit) return {};
    return {turns_.begin(), turns_.end()};
  }

 private:
  void Search(const Expr& expr) {
    for (const AtomPtr& atom : expr.Atoms()) {
      if (turns_.size() > kTurnLimit) return;
      const bool is_test =
          atom->kind == Atom::Kind::kIsNegative || atom->kind == Atom::Kind::kIsZero;
      if (!is_test || !seen_.insert(atom).second) continue;
      const Expr test = Expr(0, {{1, {atom}}}).Substitute(outer_);
      if (test.Variables() != std::set{counter_}) continue;
      std::set<Int> own;
      int halvings_left = kHalvingsPerTest;
      if (Halve(test, {0, trips_ - 1}, own, halvings_left)) turns_.merge(own);
    }
  }

  // Adds the turns of `test` within `span`. Returns false if it gives up.
  bool Halve(const Expr& test, Interval span, std::set<Int>& turns, int& halvings_left) const {
    if (test.Substitute({{counter_, Variable("trip", span)}}).IsConstant()) return true;
    const Int middle = span.least + (span.most - span.least + 1) / 2;
    if (test.Evaluate({{counter_, middle - 1}}) != test.Evaluate({{counter_, middle}})) {
      turns.insert(middle);
    }
    return --halvings_left > 0 && turns.size() <= kTurnsPerTest &&
           Halve(test, {span.least, middle - 1}, turns, halvings_left) &&
           Halve(test, {middle, span.most}, turns, halvings_left);
  }

  const Variable& counter_;
  Int trips_;
  const Substitution& outer_;
  std::set<AtomPtr> seen_;
  std::set<Int> turns_;
};

}  // namespace

std::vector<Int> FindTurns(const Loop& loop, Int trips, const Substitution& outer) {
  TurnFinder finder(loop.counter, trips, outer);
  finder.Search(loop.body);
  return finder.Found();
}

}  // namespace doorbell::schedule
