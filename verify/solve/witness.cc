#include "verify/solve/witness.h"

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include "base/int.h"
#include "program/expr/polynomials.h"
#include "verify/solve/atoms.h"
#include "verify/solve/strides.h"

namespace doorbell::verify {
namespace {

using StrideMap = std::map<Variable, Expr>;

// What a guard says of a straight sum of digits. Neither bound mentions a digit.
struct Band {
  StrideMap sum;
  std::optional<Expr> least;
  std::optional<Expr> most;
};

// Notes that `slack` is not negative.
void AddToBands(const Expr& slack, const std::vector<Variable>& digits, std::vector<Band>& bands) {
  Strides strides = StridesOf(slack, digits);
  if (strides.of.empty() || !strides.bent.Is(0)) return;
  const Int common = strides.Straight().CommonDivisor();
  const bool is_least = Typical(strides.of.begin()->second) > 0;
  for (auto& [digit, stride] : strides.of) stride = stride / (is_least ? common : -common);
  auto band = std::ranges::find(bands, strides.of, &Band::sum);
  if (band == bands.end()) band = bands.insert(band, {strides.of});
  const Expr bound = is_least ? -(strides.fixed / common) : strides.fixed / common;
  std::optional<Expr>& known = is_least ? band->least : band->most;
  if (!known || (Typical(bound) > Typical(*known)) == is_least) known = bound;
}

// Those of the most digits come first.
std::vector<Band> BandsOf(const Expr& guard, const std::vector<Variable>& digits) {
  std::vector<Band> bands;
  for (const Expr& conjunct : ConjunctsOf(guard)) {
    if (const std::optional<Expr> excess = ExcessOf(conjunct)) {
      AddToBands(-1 - *excess, digits, bands);
    } else if (const Atom* test = conjunct.AsAtom(); test && test->kind == Atom::Kind::kIsZero) {
      AddToBands(test->operands[0], digits, bands);
      AddToBands(-test->operands[0], digits, bands);
    }
  }
  std::ranges::stable_sort(bands, std::greater(), [](const Band& band) { return band.sum.size(); });
  return bands;
}

// One digit, or several whose weighted sum moves the offset as one.
struct Axis {
  Expr stride;  // Typically positive.
  StrideMap sum;
  Expr least;
  Expr extent;
  bool is_cut_short = false;  // The guard limits it from above alone.
  bool is_number = false;     // Its digits were joined only because their strides fit.
};

// For a stride of either sign.
Axis AxisOf(Expr stride, Band band) {
  if (Typical(stride) < 0) {
    stride = -stride;
    for (auto& [digit, weight] : band.sum) weight = -weight;
    std::swap(band.least, band.most);
    if (band.least) band.least = -*band.least;
    if (band.most) band.most = -*band.most;
  }
  const Interval range = Strides{band.sum}.Straight().Range();
  const Expr least = band.least && Typical(*band.least) > range.least ? *band.least : range.least;
  const Expr most = band.most && Typical(*band.most) <= range.most ? *band.most : range.most;
  return {stride, std::move(band.sum), least, most - least + 1, band.most && !band.least};
}

// What the band's sum is multiplied by in `strides`, if it stands there whole.
std::optional<Expr> StrideOfBand(const Band& band, const StrideMap& strides) {
  const auto& [first, weight] = *band.sum.begin();
  if (!strides.contains(first)) return std::nullopt;
  const Expr stride = WholePart(strides.at(first), weight);
  const bool is_whole = std::ranges::all_of(band.sum, [&](const auto& entry) {
    return strides.contains(entry.first) && strides.at(entry.first) == entry.second * stride;
  });
  return is_whole ? std::optional(stride) : std::nullopt;
}

// Takes the digit with the least stride, and those that carry on from it as the bits of a number
// do.
Axis TakeNumber(StrideMap& strides) {
  const auto lowest = std::ranges::min_element(
      strides, {}, [](const auto& entry) { return Abs(Typical(entry.second)); });
  const Expr stride = lowest->second;
  StrideMap sum;
  Int weight = 1;
  for (auto next = lowest; next != strides.end();) {
    sum[next->first] = weight;
    weight *= next->first.range().most - next->first.range().least + 1;
    strides.erase(next);
    next = std::ranges::find_if(strides,
                                [&](const auto& entry) { return entry.second == stride * weight; });
  }
  Axis number = AxisOf(stride, {std::move(sum)});
  number.is_number = true;
  return number;
}

// Greatest stride first. It takes the bands that it uses.
std::vector<Axis> AxesOf(StrideMap strides, std::vector<Band>& bands, bool joins) {
  std::vector<Axis> axes;
  std::erase_if(bands, [&](const Band& band) {
    const std::optional<Expr> stride = StrideOfBand(band, strides);
    if (!stride) return false;
    for (const auto& [digit, weight] : band.sum) strides.erase(digit);
    axes.push_back(AxisOf(*stride, band));
    return true;
  });
  while (joins && !strides.empty()) axes.push_back(TakeNumber(strides));
  for (const auto& [digit, stride] : strides) axes.push_back(AxisOf(stride, {{{digit, 1}}}));
  std::ranges::stable_sort(axes, std::greater(), [](const Axis& axis) {
    return std::pair(Typical(axis.stride), Typical(axis.extent));
  });
  return axes;
}

// How much further than its own stride the axes after the first reach. It is 0 unless that is a
// positive constant.
Int OverlapOf(std::span<const Axis> axes) {
  Expr reach = axes.back().stride - axes[0].stride;
  for (const Axis& axis : axes.subspan(1)) reach = reach + axis.stride * (axis.extent - 1);
  return reach.IsConstant() ? std::max<Int>(reach.constant(), 0) : 0;
}

class Divider {
 public:
  Divider(Layout layout, Substitution& witness) : layout_(layout), witness_(witness) {}

  // Chooses digits for which the sum is `target`, or as near below it as may be.
  void Solve(const StrideMap& sum, Expr target, std::vector<Band> bands, bool joins = true) {
    const std::vector<Axis> axes = AxesOf(sum, bands, joins);
    for (const Axis& axis : axes) target = target - axis.stride * axis.least;
    for (size_t i = 0; i < axes.size(); ++i) {
      const Axis& axis = axes[i];
      if (axis.stride.Is(0)) continue;
      Expr value = CountOf(std::span(axes).subspan(i), target);
      target = target - value * axis.stride;
      const bool has_gap = i == 0 || axes[i - 1].stride != axis.stride * axis.extent;
      if (layout_ == Layout::kWithGaps && has_gap && Typical(axis.extent) > 0) {
        value = value % axis.extent;
      }
      if (axis.sum.size() == 1) {
        // The weight is 1 or -1, unless it is no constant.
        witness_[axis.sum.begin()->first] = (axis.least + value) / axis.sum.begin()->second;
      } else {
        Solve(axis.sum, axis.least + value, bands, /*joins=*/!axis.is_number);
      }
    }
  }

 private:
  // How many times the first of these strides goes into `target`.
  Expr CountOf(std::span<const Axis> axes, const Expr& target) {
    const Axis& axis = axes[0];
    if (axes.size() == 1) return target / axis.stride;
    if (layout_ == Layout::kSheared && Typical(axes[1].stride) > 0) {
      const Expr& row = axes[1].stride;
      const Expr aside = axis.stride - row * (Typical(axis.stride) / Typical(row));
      layout_ = Layout::kPlain;
      if (Typical(aside) > 0) return target % row / aside;
    }
    const Int overlap = OverlapOf(axes);
    if (overlap == 0 || layout_ == Layout::kWithGaps) return target / axis.stride;
    if (layout_ == Layout::kCentred) {
      return (target - (axes[1].is_cut_short ? overlap : overlap / 2)) / axis.stride;
    }
    return Min(target / axis.stride, axis.extent - 1);
  }

  Layout layout_;
  Substitution& witness_;
};

// The band that leaves the least choice. One with no lower bound is content with zeros.
std::optional<Band> Narrowest(const std::vector<Band>& bands) {
  const auto width = [](const Band& band) {
    return band.most ? Typical(*band.most - *band.least) : Int::Pow2(64);
  };
  std::optional<Band> best;
  for (const Band& band : bands) {
    if (band.least && (!best || width(band) < width(*best))) best = band;
  }
  return best;
}

// Chooses the digits that `witness` lacks.
void Satisfy(const Expr& guard, std::vector<Variable> digits, Substitution& witness) {
  while (true) {
    std::erase_if(digits, [&](const Variable& digit) { return witness.contains(digit); });
    const std::optional<Band> band = Narrowest(BandsOf(guard, digits));
    if (!band) break;
    Substitution found;
    Divider(Layout::kPlain, found).Solve(band->sum, band->most.value_or(*band->least), {});
    for (const auto& [digit, weight] : band->sum) {
      witness[digit] = found[digit].Substitute(witness);
    }
  }
  for (const Variable& digit : digits) witness[digit] = digit.range().least;
}

}  // namespace

Substitution ThreadWitness(const Expr& offset, const Expr& guard, const Expr& target,
                           const std::vector<Variable>& digits, Layout layout) {
  const Strides strides = StridesOf(offset, digits);
  Substitution witness;
  Divider(layout, witness).Solve(strides.of, target - strides.fixed, BandsOf(guard, digits));
  Satisfy(guard, digits, witness);
  return witness;
}

Substitution IterationWitness(const Expr& offset, const Expr& target,
                              const std::vector<Variable>& counters, bool latest) {
  Substitution witness;
  Expr idle = offset;
  std::vector<Axis> axes;
  for (const Variable& counter : counters) {
    witness[counter] = latest ? counter.range().most : 0;
    const Int stride = offset.CoefficientOf(counter);
    if (stride == 0) continue;
    const Axis& axis = axes.emplace_back(AxisOf(stride, {{{counter, 1}}}));
    idle = idle - Expr(counter) * stride + axis.stride * axis.least;
  }
  std::ranges::stable_sort(axes, std::greater(), [](const Axis& axis) {
    return std::pair(axis.stride.constant(), axis.extent.constant());
  });
  Expr rest = target - idle.Substitute(witness);
  for (const Axis& axis : axes) {
    const Expr value = Min(rest / axis.stride, axis.extent - 1);
    rest = rest - value * axis.stride;
    const auto& [counter, sign] = *axis.sum.begin();
    witness[counter] = (axis.least + value) * sign;
  }
  return witness;
}

Expr AtWitness(const Expr& condition, const Substitution& witness) {
  std::vector<Expr> conjuncts = {condition.Substitute(witness)};
  for (const auto& [variable, value] : witness) {
    conjuncts.push_back(
        All({LessEqual(variable.range().least, value), LessEqual(value, variable.range().most)}));
  }
  return All(conjuncts);
}

}  // namespace doorbell::verify
