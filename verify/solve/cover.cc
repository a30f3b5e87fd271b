#include "verify/solve/cover.h"

#include <algorithm>
#include <random>
#include <set>

#include "base/int.h"
#include "verify/solve/atoms.h"
#include "verify/solve/strides.h"
#include "verify/solve/ways.h"

namespace doorbell::verify {
namespace {

// As for Enumerate. A larger pattern is quicker guessed than walked.
constexpr int64_t kBudgetForOne = 100'000;
// More runs than this would burden a query.
constexpr size_t kMostRuns = 32;
constexpr int kProbes = 32;
constexpr int kRounds = 48;

std::optional<ByteRuns> BytesIfFew(const Pattern& pattern, int64_t& budget) {
  const int64_t allowed = std::min(budget, kBudgetForOne);
  int64_t left = allowed;
  std::optional<ByteRuns> bytes = BytesOf(pattern, left);
  budget -= allowed - left;
  return bytes;
}

// At least the bytes of `pattern`, with all that moves its offset as digits, and no context.
Pattern WithoutContext(Pattern pattern) {
  std::set<Variable> kept = pattern.offset.Variables();
  kept.insert(pattern.digits.begin(), pattern.digits.end());
  pattern.digits.assign(kept.begin(), kept.end());
  pattern.steps.clear();
  std::vector<Expr> conjuncts = ConjunctsOf(pattern.guard);
  std::erase_if(conjuncts, [&](const Expr& part) { return !MentionsOnly(part, pattern.digits); });
  pattern.guard = All(conjuncts);
  return pattern;
}

// Values that are the same in every run, and make `wanted` true. They tell good ways from bad.
std::vector<Assignment> ProbesOf(const Expr& wanted, const std::set<Variable>& variables) {
  std::vector<Assignment> probes;
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  for (int i = 0; i < kProbes; ++i) {
    Assignment probe;
    for (const Variable& variable : variables) {
      const auto [least, most] = variable.range();
      // Small values are as likely as large ones, or few would be wanted.
      const Int span = (most - least) / Int::Pow2(i % 2 == 0 ? 0 : static_cast<int>(random() % 12));
      probe[variable] = least + Int(random()) % (span + 1);
    }
    if (wanted.Evaluate(probe) != 0) probes.push_back(std::move(probe));
  }
  return probes;
}

// Chooses ways for one byte. Those of a pattern are worked out when they are first needed.
class Chooser {
 public:
  Chooser(const Expr& wanted, const Expr& byte, std::vector<Expr> by_runs,
          const std::vector<Pattern>& patterns)
      : byte_(byte), patterns_(patterns), ways_(patterns.size()), by_runs_(std::move(by_runs)) {
    missed_ = {wanted};
    std::set<Variable> variables = wanted.Variables();
    variables.merge(byte.Variables());
    probes_ = ProbesOf(wanted, variables);
  }

  // Where the byte is wanted, and no chosen way holds.
  Expr Missed() const { return All(missed_); }
  // One of those places, if any is known.
  std::optional<Assignment> Probe() const {
    return probes_.empty() ? std::nullopt : std::optional(probes_[0]);
  }

  // Chooses the way that holds at `values` and at the most probes. Returns false if none holds.
  bool ChooseFor(const Assignment& values) {
    std::optional<Expr> best;
    ptrdiff_t best_score = -1;
    const auto consider = [&](const std::vector<Expr>& ways) {
      for (const Expr& way : ways) {
        if (way.Evaluate(values) == 0) continue;
        const ptrdiff_t score = std::ranges::count_if(
            probes_, [&](const Assignment& probe) { return way.Evaluate(probe) != 0; });
        if (score <= best_score) continue;
        best = way;
        best_score = score;
      }
    };
    consider(by_runs_);
    const Int byte = byte_.Evaluate(values);
    for (size_t i = 0; i < patterns_.size() && best_score < std::ssize(probes_); ++i) {
      if (patterns_[i].Hull().Contains(byte)) consider(WaysOf(i));
    }
    if (!best) return false;
    missed_.push_back(Not(*best));
    std::erase_if(probes_, [&](const Assignment& probe) { return best->Evaluate(probe) != 0; });
    return true;
  }

  // Adds the runs, and the simplest way of each pattern.
  void ChooseFirsts() {
    for (const Expr& way : by_runs_) missed_.push_back(Not(way));
    const Interval bytes = byte_.Range();
    for (size_t i = 0; i < patterns_.size(); ++i) {
      if (patterns_[i].Hull().Meets(bytes) && !WaysOf(i).empty()) {
        missed_.push_back(Not(WaysOf(i)[0]));
      }
    }
  }

 private:
  const std::vector<Expr>& WaysOf(size_t pattern) {
    if (!ways_[pattern]) ways_[pattern] = WaysToHold(patterns_[pattern], byte_, patterns_);
    return *ways_[pattern];
  }

  const Expr& byte_;
  const std::vector<Pattern>& patterns_;
  std::vector<std::optional<std::vector<Expr>>> ways_;
  std::vector<Expr> by_runs_;
  std::vector<Expr> missed_;
  std::vector<Assignment> probes_;
};

}  // namespace

void Cover::Add(Pattern pattern) {
  if (pattern.guard.Is(0)) return;
  patterns_.push_back(std::move(pattern));
  folded_.reset();
}

void Cover::Walk(const Pattern& pattern) {
  const std::vector<Variable> digits = pattern.DigitsAndSteps();
  const Expr fixed = StridesOf(pattern.offset, digits).fixed;
  const Expr origin = fixed - fixed.constant();
  std::vector<Expr> own;
  std::vector<Expr> given;
  for (const Expr& conjunct : ConjunctsOf(pattern.guard)) {
    (MentionsAny(conjunct, digits) ? own : given).push_back(conjunct);
  }
  const Pattern closed{pattern.offset - origin, pattern.width, All(own), digits};
  if (!MentionsOnly(closed.offset, digits) || !MentionsOnly(closed.guard, digits)) return;
  if (const std::optional<ByteRuns> bytes = BytesIfFew(closed, budget_)) {
    ByteRuns& runs = runs_[{origin, All(given)}];
    for (const Interval& run : bytes->Meeting(closed.Hull())) runs.Add(run);
  }
}

bool Cover::PlainlyHolds(const Pattern& wanted) {
  for (; walked_ < patterns_.size(); ++walked_) Walk(patterns_[walked_]);
  const std::vector<Expr> given = ConjunctsOf(wanted.guard);
  const auto is_given = [&](const Expr& part) {
    return part.Is(1) || std::ranges::count(given, part) > 0;
  };
  std::map<Expr, ByteRuns, ExprOrder> by_origin;
  for (const auto& [context, runs] : runs_) {
    if (!std::ranges::all_of(ConjunctsOf(context.guard), is_given)) continue;
    const Interval hull = Pattern{wanted.offset - context.origin, wanted.width}.Hull();
    for (const Interval& run : runs.Meeting(hull)) by_origin[context.origin].Add(run);
    if (!by_origin[context.origin].FirstMissing(hull)) return true;
  }
  return std::ranges::any_of(by_origin, [&](const auto& entry) {
    Pattern moved = wanted;
    moved.offset = wanted.offset - entry.first;
    // An origin that adds terms is another access's.
    if (moved.offset.terms().size() + entry.first.terms().size() > wanted.offset.terms().size()) {
      return false;
    }
    int64_t budget = kBudgetForOne;
    const std::optional<ByteRuns> bytes = BytesOf(WithoutContext(moved), budget);
    return bytes && std::ranges::none_of(bytes->Meeting(moved.Hull()), [&](const Interval& run) {
             return entry.second.FirstMissing(run).has_value();
           });
  });
}

std::vector<Expr> Cover::WaysByRuns(const Expr& byte) const {
  std::vector<Expr> ways;
  for (const auto& [context, runs] : runs_) {
    const Expr within = byte - context.origin;
    const std::vector<Interval> near = runs.Meeting(within.Range());
    if (near.empty() || near.size() > kMostRuns) continue;
    std::vector<Expr> inside;
    inside.reserve(near.size());
    for (const Interval& run : near) {
      inside.push_back(All({LessEqual(run.least, within), LessEqual(within, run.most)}));
    }
    ways.push_back(All({context.guard, Any(inside)}));
  }
  return ways;
}

Shortfall Cover::Find(const Expr& wanted, const Expr& byte, Effort effort, Solver& solver) {
  for (; walked_ < patterns_.size(); ++walked_) Walk(patterns_[walked_]);
  if (!folded_) folded_ = Folded(patterns_, "writer's copy");
  Chooser chooser(wanted, byte, WaysByRuns(byte), *folded_);
  Answer answer;
  for (int round = 0; round < kRounds + kProbes; ++round) {
    if (round == kRounds / 2) chooser.ChooseFirsts();
    if (std::optional<Assignment> probe = chooser.Probe()) {
      answer = {Answer::kFound, std::move(*probe)};
    } else {
      const Expr missed = chooser.Missed();
      answer = effort == Effort::kFull ? solver.Find(missed) : solver.FindQuickly(missed);
    }
    if (answer.status == Answer::kNone) return {answer, 0};
    if (answer.status == Answer::kUnknown || !chooser.ChooseFor(answer.values)) break;
    answer = {};
  }
  if (answer.status == Answer::kFound) chooser.ChooseFirsts();
  return {answer, chooser.Missed()};
}

}  // namespace doorbell::verify
