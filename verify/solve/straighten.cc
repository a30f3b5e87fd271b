#include "verify/solve/straighten.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "base/int.h"
#include "program/expr/expr.h"
#include "program/expr/polynomials.h"
#include "verify/solve/atoms.h"
#include "verify/solve/strides.h"

namespace doorbell::verify {
namespace {

constexpr int kMostSplits = 12;
constexpr size_t kMostPatterns = 8;

// (m * q + r) / m is q + r / m, which Expr sees only where m is a constant.
Expr WithoutWholeParts(Expr expr) {
  const auto take_out = [](const AtomPtr& atom) -> std::optional<Expr> {
    if (!DividesByUnknown(*atom) || atom->operands[1].Range().least <= 0) return std::nullopt;
    const Expr& divisor = atom->operands[1];
    const Expr whole = WholePart(atom->operands[0], divisor);
    if (whole.Is(0)) return std::nullopt;
    const Expr rest = atom->operands[0] - whole * divisor;
    return atom->kind == Atom::Kind::kQuotient ? whole + rest / divisor : rest % divisor;
  };
  for (int pass = 0; pass < kMostSplits; ++pass) {
    if (std::exchange(expr, ReplaceAtoms(expr, take_out)) == expr) break;
  }
  return expr;
}

void Replace(Pattern& pattern, const Substitution& values) {
  pattern.offset = WithoutWholeParts(pattern.offset.Substitute(values));
  pattern.guard = WithoutWholeParts(pattern.guard.Substitute(values));
  const auto is_gone = [&](const Variable& digit) { return values.contains(digit); };
  std::erase_if(pattern.digits, is_gone);
  std::erase_if(pattern.steps, is_gone);
}

// A straight sum of digits, divided by something that mentions none.
struct DividedSum {
  Expr dividend;
  Expr divisor;
  Strides strides;
  std::vector<Variable> units;  // The digits whose stride is 1 or -1.
};

// The division of the most digits goes first, and by the greatest divisor, since the others then
// apply to its remainder or its quotient.
std::optional<DividedSum> NextDivision(const Pattern& pattern) {
  const std::vector<Variable> digits = pattern.DigitsAndSteps();
  const auto rank = [](const DividedSum& division) {
    return std::pair(division.strides.of.size(), Typical(division.divisor));
  };
  std::optional<DividedSum> best;
  for (const AtomPtr& atom : pattern.offset.Atoms()) {
    if (atom->kind != Atom::Kind::kQuotient && atom->kind != Atom::Kind::kRemainder) continue;
    DividedSum division{atom->operands[0], atom->operands[1], StridesOf(atom->operands[0], digits)};
    for (const auto& [digit, stride] : division.strides.of) {
      if (stride.Is(1) || stride.Is(-1)) division.units.push_back(digit);
    }
    if (division.strides.bent.Is(0) && !division.units.empty() &&
        !MentionsAny(division.divisor, digits) && division.divisor.Range().most > 0 &&
        (!best || rank(division) > rank(*best))) {
      best = std::move(division);
    }
  }
  return best;
}

// The values of `unit` and of the digits above it in the dividend, as parts of one new digit. Other
// uses of them then become quotients of that one.
std::pair<Variable, Substitution> JoinFrom(const Variable& unit, const Strides& strides,
                                           int split) {
  std::vector<std::pair<Variable, Int>> weights;
  Int weight = 1;
  for (auto next = strides.of.find(unit); next != strides.of.end();) {
    const Interval range = next->first.range();
    weights.emplace_back(next->first, weight);
    weight *= range.most - range.least + 1;
    next = std::ranges::find_if(strides.of, [&](const auto& entry) {
      return entry.second == strides.of.at(unit) * weight;
    });
  }
  const Variable number(fmt::format("joined {}", split), {0, weight - 1});
  Substitution values;
  for (const auto& [digit, place] : weights) {
    const auto [least, most] = digit.range();
    const Int extent = most - least + 1;
    values[digit] = least + Expr(number) / place - Expr(number) / (place * extent) * extent;
  }
  return {number, std::move(values)};
}

// Puts a quotient and a remainder in the place of `unit`.
Pattern Divided(Pattern pattern, const DividedSum& division, const Variable& unit, int split) {
  const Expr& divisor = division.divisor;
  const auto [number, parts] = JoinFrom(unit, division.strides, split);
  Replace(pattern, parts);
  const Expr dividend = division.dividend.Substitute(parts);
  const Int sign = division.strides.of.at(unit).constant();

  const Variable quotient(fmt::format("quotient {}", split), (dividend / divisor).Range());
  const Variable remainder(fmt::format("remainder {}", split), {0, divisor.Range().most - 1});
  const Expr value = Expr(number) + (divisor * quotient + remainder - dividend) * sign;
  const auto name = [&](const AtomPtr& atom) -> std::optional<Expr> {
    if (atom->operands != std::vector{dividend, divisor}) return std::nullopt;
    if (atom->kind == Atom::Kind::kQuotient) return quotient;
    return atom->kind == Atom::Kind::kRemainder ? std::optional<Expr>(remainder) : std::nullopt;
  };
  pattern.offset = ReplaceAtoms(pattern.offset, name);
  pattern.guard = All({ReplaceAtoms(pattern.guard, name), Less(remainder, divisor)});
  // The dividend has `number` once, with the stride `sign`, so `value` does not mention it.
  Replace(pattern, {{number, value}});
  pattern.guard = All({pattern.guard, Between(0, value, number.range().most)});
  pattern.digits.insert(pattern.digits.end(), {quotient, remainder});
  return pattern;
}

Pattern WithoutDivisions(Pattern pattern) {
  const auto clutter = [](const Pattern& p) {
    const Strides strides = StridesOf(p.offset, p.DigitsAndSteps());
    return std::pair(strides.bent.terms().size(), strides.of.size());
  };
  for (int split = 0; split < kMostSplits; ++split) {
    const std::optional<DividedSum> division = NextDivision(pattern);
    if (!division) break;
    std::vector<Pattern> choices;
    for (const Variable& unit : division->units) {
      choices.push_back(Divided(pattern, *division, unit, split));
    }
    pattern = std::move(*std::ranges::min_element(choices, {}, clutter));
  }
  return pattern;
}

// The outermost choice in the offset that digits make.
std::optional<Expr> NextChoice(const Pattern& pattern) {
  const std::vector<AtomPtr> atoms = pattern.offset.Atoms();
  const auto choice = std::find_if(atoms.rbegin(), atoms.rend(), [&](const AtomPtr& atom) {
    return atom->kind == Atom::Kind::kSelect && MentionsAny(AsExpr(atom), pattern.DigitsAndSteps());
  });
  return choice == atoms.rend() ? std::nullopt : std::optional((*choice)->operands[0]);
}

}  // namespace

std::vector<Pattern> Straightened(const Pattern& pattern) {
  std::vector<Pattern> parts = {pattern};
  for (size_t i = 0; i < parts.size(); ++i) {
    while (const std::optional<Expr> condition = NextChoice(parts[i])) {
      if (parts.size() == kMostPatterns) return {};
      parts.push_back(parts[i]);
      for (const bool truth : {true, false}) {
        Pattern& side = truth ? parts[i] : parts.back();
        side.offset = side.offset.Choosing(*condition, truth);
        side.guard =
            All({side.guard.Choosing(*condition, truth), truth ? *condition : Not(*condition)});
      }
    }
  }
  std::ranges::transform(parts, parts.begin(), WithoutDivisions);
  return parts;
}

}  // namespace doorbell::verify
