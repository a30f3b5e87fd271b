#include "verify/solve/pattern.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <tuple>
#include <utility>

#include "verify/solve/atoms.h"
#include "verify/solve/enumerator.h"
#include "verify/solve/strides.h"

namespace doorbell::verify {
namespace {

// A pattern as a shape, which its unrolled copies share, and a place, which tells them apart. Each
// lists a part of the offset, and then a part of each comparison's excess.
struct Placed {
  const Pattern* pattern;
  Expr other_tests;
  std::vector<Expr> shape;
  std::vector<Expr> place;
};

bool ShapePrecedes(const Placed& a, const Placed& b) {
  const auto key = [](const Placed& p) {
    return std::tie(p.pattern->width, p.pattern->digits, p.pattern->steps);
  };
  if (key(a) != key(b)) return key(a) < key(b);
  if (a.other_tests != b.other_tests) return Precedes(a.other_tests, b.other_tests);
  return std::ranges::lexicographical_compare(a.shape, b.shape, ExprOrder());
}

// The place is the constant parts, or `with_context` all that mentions no digit.
Placed Place(const Pattern& pattern, bool with_context) {
  const std::vector<Variable> digits = pattern.DigitsAndSteps();
  const auto place_of = [&](const Expr& sum) {
    return with_context ? StridesOf(sum, digits).fixed : sum.constant();
  };
  // Of the comparisons that differ by a constant, the strictest implies the rest.
  std::map<Expr, Int, ExprOrder> strictest;
  std::vector<Expr> others;
  for (const Expr& conjunct : ConjunctsOf(pattern.guard)) {
    if (const std::optional<Expr> excess = ExcessOf(conjunct)) {
      const Int constant = excess->constant();
      Int& most = strictest.try_emplace(*excess - constant, constant).first->second;
      most = std::max(most, constant);
    } else {
      others.push_back(conjunct);
    }
  }
  std::multimap<Expr, Expr, ExprOrder> tests;
  for (const auto& [sum, constant] : strictest) {
    const Expr place = place_of(sum + constant);
    tests.emplace(sum + constant - place, place);
  }
  const Expr start = place_of(pattern.offset);
  Placed placed{&pattern, All(others), {pattern.offset - start}, {start}};
  for (const auto& [shape, place] : tests) {
    placed.shape.push_back(shape);
    placed.place.push_back(place);
  }
  return placed;
}

std::vector<Expr> Distance(const Placed& from, const Placed& to) {
  std::vector<Expr> distance(from.place.size());
  std::ranges::transform(to.place, from.place, distance.begin(), std::minus());
  return distance;
}

// How many of `copies`, from the first on, are evenly spaced.
size_t CountEven(std::span<const Placed> copies) {
  if (copies.size() < 2) return 1;
  const std::vector<Expr> distance = Distance(copies[0], copies[1]);
  size_t count = 2;
  while (count < copies.size() && Distance(copies[count - 1], copies[count]) == distance) ++count;
  // Any two are evenly spaced, which is no reason to bring in a product.
  return count > 2 || std::ranges::all_of(distance, &Expr::IsConstant) ? count : 1;
}

Pattern FoldEven(std::span<const Placed> copies, const std::string& name) {
  const Placed& first = copies[0];
  Pattern folded = *first.pattern;
  if (copies.size() == 1) return folded;
  const std::vector<Expr> distance = Distance(first, copies[1]);
  if (std::all_of(distance.begin() + 1, distance.end(), [](const Expr& e) { return e.Is(0); }) &&
      (distance[0].Is(0) || distance[0].Is(folded.width))) {
    folded.width += distance[0].constant() * (copies.size() - 1);
    return folded;
  }
  const Variable step(fmt::format("{} {}", name, folded.steps.size()), {0, copies.size() - 1});
  folded.steps.push_back(step);
  folded.offset = folded.offset + distance[0] * step;
  std::vector<Expr> conjuncts = {first.other_tests};
  for (size_t i = 1; i < distance.size(); ++i) {
    conjuncts.push_back(Less(first.shape[i] + first.place[i] + distance[i] * step, 0));
  }
  folded.guard = All(conjuncts);
  return folded;
}

// Shapes stay in the order in which they first come.
std::vector<Pattern> FoldOnce(const std::vector<Pattern>& patterns, bool with_context,
                              const std::string& name) {
  std::map<Placed, size_t, decltype(&ShapePrecedes)> numbers(ShapePrecedes);
  std::vector<std::vector<Placed>> shapes;
  for (const Pattern& pattern : patterns) {
    Placed placed = Place(pattern, with_context && !pattern.digits.empty());
    const auto [number, is_new] = numbers.try_emplace(placed, shapes.size());
    (is_new ? shapes.emplace_back() : shapes[number->second]).push_back(std::move(placed));
  }
  std::vector<Pattern> folded;
  for (std::vector<Placed>& copies : shapes) {
    std::ranges::stable_sort(copies, {}, [](const Placed& p) { return Typical(p.place[0]); });
    const auto repeats = [](const Placed& a, const Placed& b) { return a.place == b.place; };
    copies.erase(std::unique(copies.begin(), copies.end(), repeats), copies.end());
    for (std::span<const Placed> rest = copies; !rest.empty();) {
      const size_t count = CountEven(rest);
      folded.push_back(FoldEven(rest.first(count), name));
      rest = rest.subspan(count);
    }
  }
  return folded;
}

// Takes into the width each digit that moves the offset by no more than that, and nothing else.
void Widen(Pattern& pattern) {
  const Strides strides = StridesOf(pattern.offset, pattern.DigitsAndSteps());
  std::set<Variable> tied = pattern.guard.Variables();
  tied.merge(strides.bent.Variables());
  std::multimap<Int, Variable> by_stride;
  for (const auto& [digit, stride] : strides.of) {
    if (!tied.contains(digit)) by_stride.emplace(Abs(stride.constant()), digit);
  }
  for (const auto& [stride, digit] : by_stride) {
    if (stride > pattern.width) break;
    const Expr part = strides.of.at(digit) * digit;
    pattern.offset = pattern.offset - part + part.Range().least;
    pattern.width += part.Range().most - part.Range().least;
  }
}

}  // namespace

std::vector<Variable> Pattern::DigitsAndSteps() const {
  std::vector<Variable> both = digits;
  both.insert(both.end(), steps.begin(), steps.end());
  return both;
}

Interval Pattern::Hull() const {
  const Interval starts = offset.Range();
  return {starts.least, starts.most + width - 1};
}

std::vector<Pattern> Folded(std::vector<Pattern> patterns, const std::string& name) {
  for (const bool with_context : {false, true}) {
    for (size_t before = 0; patterns.size() > 1 && patterns.size() != before;) {
      before = patterns.size();
      patterns = FoldOnce(patterns, with_context, name);
    }
  }
  return patterns;
}

std::optional<ByteRuns> BytesOf(Pattern pattern, int64_t& budget) {
  Widen(pattern);
  ByteRuns runs;
  // Neighbours are joined here first, which is far quicker.
  Interval open{0, -1};
  const auto add = [&](std::span<const Int> offset) {
    const Interval bytes{offset[0], offset[0] + pattern.width - 1};
    if (open.least <= bytes.least && bytes.least <= open.most + 1) {
      open.most = std::max(open.most, bytes.most);
    } else {
      runs.Add(std::exchange(open, bytes));
    }
  };
  if (!Enumerate(pattern.guard, {pattern.offset}, budget, add)) return std::nullopt;
  runs.Add(open);
  return runs;
}

}  // namespace doorbell::verify
