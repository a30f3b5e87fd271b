#include "verify/solve/projection.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <map>
#include <numeric>
#include <tuple>

#include "base/diagnostic.h"

namespace doorbell::verify {
namespace {

using Side = std::optional<Limit>;

// Past this many constraints, each step makes ever more.
constexpr size_t kMaxConstraints = 256;

int64_t AsFactor(Int value) {
  if (Abs(value) > kLargestFactor) throw LimitError("a factor is too large");
  return value.As<int64_t>();
}

// a * x + b * y
Weights Blend(int64_t a, const Weights& x, int64_t b, const Weights& y) {
  Weights sum;
  sum.reserve(x.size() + y.size());
  for (size_t i = 0, j = 0; i < x.size() || j < y.size();) {
    const size_t unknown =
        std::min(i < x.size() ? x[i].unknown : SIZE_MAX, j < y.size() ? y[j].unknown : SIZE_MAX);
    Int factor = 0;
    if (i < x.size() && x[i].unknown == unknown) factor += Int(a) * x[i++].factor;
    if (j < y.size() && y[j].unknown == unknown) factor += Int(b) * y[j++].factor;
    if (factor != 0) sum.push_back({unknown, AsFactor(factor)});
  }
  return sum;
}

Side Blend(int64_t a, const Side& x, int64_t b, const Side& y) {
  if (!x || !y) return std::nullopt;
  return Limit{a * x->value + b * y->value, x->reasons | y->reasons, x->sources | y->sources,
               x->unknowns | y->unknowns};
}

void Negate(Constraint& constraint) {
  for (Weight& weight : constraint.sum) weight.factor = -weight.factor;
  std::swap(constraint.least, constraint.most);
  if (constraint.least) constraint.least->value = -constraint.least->value;
  if (constraint.most) constraint.most->value = -constraint.most->value;
}

// Leaves the factors with no common divisor, and the first positive. Returns whether that may have
// made it stricter.
bool Round(Constraint& constraint) {
  if (!constraint.sum.empty() && constraint.sum[0].factor < 0) Negate(constraint);
  int64_t divisor = 0;
  for (const Weight& weight : constraint.sum) {
    if ((divisor = std::gcd(divisor, weight.factor)) == 1) return false;
  }
  if (divisor == 0) return false;
  const bool is_stricter = (constraint.least && constraint.least->value % divisor != 0) ||
                           (constraint.most && constraint.most->value % divisor != 0);
  for (Weight& weight : constraint.sum) weight.factor /= divisor;
  if (constraint.least) constraint.least->value = CeilDiv(constraint.least->value, divisor);
  if (constraint.most) constraint.most->value = constraint.most->value / divisor;
  return is_stricter;
}

int64_t FactorOf(size_t unknown, const Weights& sum) {
  for (const Weight& weight : sum) {
    if (weight.unknown == unknown) return weight.factor;
  }
  return 0;
}

struct Limits {
  Side least;
  Side most;

  bool AreEqual() const { return least && most && least->value == most->value; }
};

// The constraints on an unknown, counted. Its range is one of them.
struct Tally {
  int lower = 1;
  int upper = 1;
  int both = 1;
  // Those in which its factor is not 1. Two of them may have only fractions between them.
  int coarse_lower = 0;
  int coarse_upper = 0;
  int roomy = 0;  // Of those, the ones whose own limits always have a whole number between them.

  void Count(int64_t factor, const Limits& limits) {
    const int is_lower = (factor > 0 ? limits.least : limits.most) ? 1 : 0;
    const int is_upper = (factor > 0 ? limits.most : limits.least) ? 1 : 0;
    lower += is_lower;
    upper += is_upper;
    both += is_lower * is_upper;
    if (std::abs(factor) == 1) return;
    coarse_lower += is_lower;
    coarse_upper += is_upper;
    if (limits.least && limits.most &&
        limits.most->value - limits.least->value >= std::abs(factor) - 1) {
      ++roomy;
    }
  }
  bool IsUsed() const { return lower + upper > 2; }
  // First those that lose nothing by being taken out, then those that make few new constraints.
  std::pair<bool, int> Cost() const {
    return {coarse_lower * coarse_upper > roomy, lower * upper - both - lower - upper};
  }
};

class Projection {
 public:
  Projection(const std::vector<Interval>& ranges, int64_t& budget)
      : given_(ranges.size()), budget_(budget) {
    ranges_.reserve(ranges.size());
    for (const auto& [least, most] : ranges) ranges_.push_back({Limit{least}, Limit{most}});
    bits_.resize(ranges.size());
  }

  Projected Run(const std::vector<Constraint>& constraints) && {
    for (const Constraint& constraint : constraints) Add(constraint, true);
    while (!conflict_ && !sums_.empty()) {
      if (budget_ < 0 || sums_.size() > kMaxConstraints) return {};
      if (!UseEquation()) TakeOut(Cheapest(), std::nullopt);
    }
    return conflict_ ? Projected{Projected::kNone, *conflict_} : ChooseValues();
  }

 private:
  // An unknown that has been taken out, and what held it then. Its factor in each is positive.
  struct Step {
    size_t unknown;
    std::vector<Constraint> constraints;
  };

  Limits RangeOf(const Weights& sum) const {
    Limit least;
    Limit most;
    for (const auto& [unknown, factor] : sum) {
      const Limits& range = ranges_[unknown];
      const Limit& low = factor > 0 ? *range.least : *range.most;
      const Limit& high = factor > 0 ? *range.most : *range.least;
      least = {least.value + low.value * factor, least.reasons | low.reasons};
      most = {most.value + high.value * factor, most.reasons | high.reasons};
    }
    return {least, most};
  }

  void NoteConflict(const Side& least, const Side& most) {
    if (!conflict_ && least && most && least->value > most->value) {
      conflict_ = least->reasons | most->reasons;
    }
  }

  void Add(Constraint constraint, bool is_new) {
    budget_ -= static_cast<int64_t>(constraint.sum.size()) + 4;
    if (Round(constraint)) is_new = true;
    auto& [sum, least, most] = constraint;
    const Limits range = RangeOf(sum);
    NoteConflict(least, range.most);
    NoteConflict(range.least, most);
    if (is_new) {
      MakeSource(constraint);
    } else if (sum.size() > 1) {
      if (IsRedundant(least)) least.reset();
      if (IsRedundant(most)) most.reset();
    }
    if ((!least || least->value <= range.least->value) &&
        (!most || most->value >= range.most->value)) {
      return;
    }
    if (conflict_) return;
    Limits& known = sum.size() == 1 ? ranges_[sum[0].unknown] : sums_[std::move(sum)];
    const bool is_equation = Limits{least, most}.AreEqual();
    if (least && (is_equation || least->value > range.least->value) &&
        (!known.least || least->value > known.least->value)) {
      known.least = least;
    }
    if (most && (is_equation || most->value < range.most->value) &&
        (!known.most || most->value < known.most->value)) {
      known.most = most;
    }
    NoteConflict(known.least, known.most);
  }

  // Bits are used again after 64, which can only cost a proof.
  static uint64_t NextBit(int& count) { return uint64_t{1} << count++ % 64; }

  void MakeSource(Constraint& constraint) {
    uint64_t unknowns = 0;
    for (const Weight& weight : constraint.sum) {
      uint64_t& bit = bits_[weight.unknown];
      if (bit == 0) bit = NextBit(unknowns_named_);
      unknowns |= bit;
    }
    const uint64_t source = NextBit(sources_named_);
    for (Side* side : {&constraint.least, &constraint.most}) {
      if (*side) *side = Limit{(*side)->value, (*side)->reasons, source, unknowns};
    }
  }

  // Imbert's rule: to take out n unknowns, a sum of n + 1 limits is enough. One of more follows
  // from others.
  bool IsRedundant(const Side& limit) const {
    return limit && std::popcount(limit->sources) > 1 + std::popcount(limit->unknowns & taken_out_);
  }

  Constraint RangeAsConstraint(size_t unknown) {
    Constraint range{{{unknown, 1}}, ranges_[unknown].least, ranges_[unknown].most};
    MakeSource(range);
    return range;
  }

  // Returns false if there is no equation.
  bool UseEquation() {
    const std::pair<const Weights, Limits>* best = nullptr;
    Weight pivot{};
    for (const auto& entry : sums_) {
      budget_ -= 1;
      for (const Weight& weight : entry.first) {
        if (ranges_[weight.unknown].AreEqual()) {
          TakeOut(weight.unknown, RangeAsConstraint(weight.unknown));
          return true;
        }
        if (entry.second.AreEqual() &&
            (best == nullptr || std::abs(weight.factor) < std::abs(pivot.factor))) {
          best = &entry;
          pivot = weight;
        }
      }
    }
    if (best == nullptr) return false;
    TakeOut(pivot.unknown, std::abs(pivot.factor) == 1
                               ? Constraint{best->first, best->second.least, best->second.most}
                               : ChangeOfUnknown(best->first, pivot));
    return true;
  }

  // A step of Euclid's algorithm: in 3 x + 7 y it names x + 2 y as z, which leaves 3 z + y.
  Constraint ChangeOfUnknown(const Weights& sum, const Weight& pivot) {
    Weights named;
    for (const auto& [unknown, factor] : sum) {
      const Int nearest = (Int(factor) * 2 + pivot.factor) / (Int(pivot.factor) * 2);
      if (nearest != 0) named.push_back({unknown, AsFactor(nearest)});
    }
    meanings_.push_back(InGivenUnknowns(named));
    ranges_.push_back(RangeOf(named));
    bits_.push_back(0);
    named.push_back({ranges_.size() - 1, -1});
    return {std::move(named), Limit{0}, Limit{0}};
  }

  Weights InGivenUnknowns(const Weights& sum) const {
    Weights given;
    for (const auto& [unknown, factor] : sum) {
      given = Blend(1, given, factor,
                    unknown < given_ ? Weights{{unknown, 1}} : meanings_[unknown - given_]);
    }
    return given;
  }

  size_t Cheapest() {
    std::vector<Tally> tallies(ranges_.size());
    for (const auto& [sum, limits] : sums_) {
      budget_ -= 1;
      for (const auto& [unknown, factor] : sum) tallies[unknown].Count(factor, limits);
    }
    std::optional<size_t> best;
    for (size_t unknown = 0; unknown < tallies.size(); ++unknown) {
      if (tallies[unknown].IsUsed() && (!best || tallies[unknown].Cost() < tallies[*best].Cost())) {
        best = unknown;
      }
    }
    return best.value();
  }

  // By `equation`, in which its factor is 1 or -1, or else by each pair of its constraints.
  void TakeOut(size_t unknown, std::optional<Constraint> equation) {
    std::vector<Constraint> held = {RangeAsConstraint(unknown)};
    for (auto entry = sums_.begin(); entry != sums_.end();) {
      if (FactorOf(unknown, entry->first) == 0) {
        ++entry;
        continue;
      }
      auto node = sums_.extract(entry++);
      held.push_back({std::move(node.key()), node.mapped().least, node.mapped().most});
    }
    if (equation) held.push_back(std::move(*equation));
    taken_out_ |= bits_[unknown];
    for (Constraint& constraint : held) {
      if (FactorOf(unknown, constraint.sum) < 0) Negate(constraint);
    }
    for (size_t i = equation ? held.size() - 1 : 1; i < held.size(); ++i) {
      for (size_t j = 0; j < i && !conflict_; ++j) {
        AddWithout(unknown, held[i], held[j], equation.has_value());
      }
    }
    steps_.push_back({unknown, std::move(held)});
  }

  void AddWithout(size_t unknown, const Constraint& x, const Constraint& y, bool is_substitution) {
    if (!(x.least && y.most) && !(x.most && y.least)) return;
    const int64_t divisor = std::gcd(FactorOf(unknown, x.sum), FactorOf(unknown, y.sum));
    const int64_t a = FactorOf(unknown, y.sum) / divisor;
    const int64_t b = -FactorOf(unknown, x.sum) / divisor;
    Add({Blend(a, x.sum, b, y.sum), Blend(a, x.least, b, y.most), Blend(a, x.most, b, y.least)},
        is_substitution);
  }

  Projected ChooseValues() const {
    std::vector<Int> values;
    values.reserve(ranges_.size());
    for (const Limits& range : ranges_) values.push_back(range.least->value);
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      const size_t unknown = step->unknown;
      Interval room{ranges_[unknown].least->value, ranges_[unknown].most->value};
      for (const auto& [sum, least, most] : step->constraints) {
        Int rest = 0;
        for (const Weight& weight : sum) {
          if (weight.unknown != unknown) rest += values[weight.unknown] * weight.factor;
        }
        const int64_t factor = FactorOf(unknown, sum);
        if (least) room.least = std::max(room.least, CeilDiv(least->value - rest, factor));
        if (most) room.most = std::min(room.most, (most->value - rest) / factor);
      }
      if (room.least > room.most) {
        return {.status = Projected::kSplit,
                .sum = InGivenUnknowns({{unknown, 1}}),
                .below = room.most};
      }
      values[unknown] = room.least;
    }
    values.resize(given_);
    return {.status = Projected::kFound, .values = std::move(values)};
  }

  size_t given_;  // Later unknowns come from Euclid's algorithm.
  int64_t& budget_;
  std::vector<Limits> ranges_;
  std::vector<Weights> meanings_;  // Of those later ones.
  std::map<Weights, Limits> sums_;
  std::vector<Step> steps_;
  std::vector<uint64_t> bits_;  // Of each unknown, once it has been met.
  uint64_t taken_out_ = 0;
  int unknowns_named_ = 0;
  int sources_named_ = 0;
  std::optional<Reasons> conflict_;
};

}  // namespace

Projected Project(const std::vector<Interval>& ranges, const std::vector<Constraint>& constraints,
                  int64_t& budget) {
  return Projection(ranges, budget).Run(constraints);
}

}  // namespace doorbell::verify
