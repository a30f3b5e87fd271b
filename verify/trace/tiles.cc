#include "verify/trace/tiles.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <set>

#include "base/int.h"
#include "program/target/target.h"
#include "verify/solve/cases.h"

namespace doorbell::verify {

Expr HasBit(const Expr& mask, const Expr& place) {
  const auto bit = [&](int at) { return mask / Int::Pow2(at) % 2; };
  std::vector<Expr> runs;
  for (int low = 0, high = 0; low < kWarpSize; low = ++high) {
    while (high + 1 < kWarpSize && bit(high + 1) == bit(low)) ++high;
    runs.push_back(low == high ? All({Equal(place, low), bit(low)})
                               : All({LessEqual(low, place), LessEqual(place, high), bit(low)}));
  }
  return Any(runs);
}

std::optional<std::vector<Tiles::Sample>> Tiles::Samples(const Expr& expr) const {
  std::set<Variable> mentioned = expr.Variables();
  const auto is_digit = [&](const Variable& variable) {
    return std::ranges::count(threads_.thread_digits, variable) > 0;
  };
  if (!std::ranges::all_of(mentioned, is_digit)) return std::nullopt;
  mentioned.insert(threads_.lane_digits.begin(), threads_.lane_digits.end());
  const std::vector<Variable> digits(mentioned.begin(), mentioned.end());
  std::vector<Sample> samples;
  for (Int index = 0; index < CountCases(digits); index += 1) {
    const Assignment thread = NthCase(digits, index);
    samples.push_back(
        {thread, (linear_.Evaluate(thread) % kWarpSize).As<int>(), expr.Evaluate(thread)});
  }
  return samples;
}

std::optional<int> Tiles::SizeNamedBy(const Expr& mask) const {
  if (mask.Is(UINT32_MAX)) return kWarpSize;
  const auto samples = Samples(mask);
  if (!samples) return std::nullopt;
  const int size = std::popcount(samples->front().value.LowBits());
  const auto names_tile = [&](const Sample& sample) {
    return sample.value == (Int::Pow2(size) - 1) * Int::Pow2(sample.lane / size * size);
  };
  const bool is_tile =
      size != 0 && kWarpSize % size == 0 && std::ranges::all_of(*samples, names_tile);
  return is_tile ? std::optional(size) : std::nullopt;
}

int Tiles::SizeThatHolds(const Expr& lane) const {
  const auto samples = Samples(lane);
  if (!samples) return kWarpSize;
  uint64_t differences = 0;
  for (const Sample& sample : *samples) differences |= sample.value.LowBits() ^ sample.lane;
  return differences < kWarpSize ? static_cast<int>(std::bit_ceil(differences + 1)) : kWarpSize;
}

std::optional<Expr> Tiles::CountOfBits(const Expr& mask) const {
  const auto samples = Samples(mask);
  if (!samples) return std::nullopt;
  const auto count_in = [&](const Assignment& thread) {
    return std::popcount(mask.Evaluate(thread).LowBits());
  };
  Expr count = count_in({});
  for (const Variable& digit : threads_.thread_digits) {
    count = count + Expr(digit) * (count_in({{digit, 1}}) - count_in({}));
  }
  const auto fits = [&](const Sample& sample) {
    return count.Evaluate(sample.thread) == std::popcount(sample.value.LowBits());
  };
  return std::ranges::all_of(*samples, fits) ? std::optional(count) : std::nullopt;
}

// Each digit's weight divides the next one's, so the lower digits never carry out of a tile whose
// size divides a weight.
std::vector<Variable> Tiles::DigitsWithin(int size) const {
  std::vector<Variable> digits;
  std::ranges::copy_if(threads_.lane_digits, std::back_inserter(digits),
                       [&](const Variable& d) { return linear_.CoefficientOf(d) % size != 0; });
  return digits;
}

std::vector<Expr> Tiles::Coordinates(int size) const {
  std::vector<Expr> coordinates;
  Expr within;
  for (const Variable& digit : threads_.lane_digits) {
    const Int weight = linear_.CoefficientOf(digit);
    if (weight % size == 0) {
      coordinates.emplace_back(digit);
    } else {
      within = within + Expr(digit) * weight;
    }
  }
  // In a block whose rows are not whole tiles, the lower digits span several.
  if (size < kWarpSize && within.Range().most >= size) coordinates.push_back(within / size);
  return coordinates;
}

Substitution Tiles::DigitsAt(const Expr& lane) const {
  const Expr theirs = linear_ / kWarpSize * kWarpSize + lane;
  Substitution digits;
  for (const Variable& digit : threads_.lane_digits) {
    digits[digit] = theirs / linear_.CoefficientOf(digit) % (digit.range().most + 1);
  }
  return digits;
}

}  // namespace doorbell::verify
