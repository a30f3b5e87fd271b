#include "verify/launch/checkers/collisions.h"

#include <algorithm>
#include <set>
#include <span>

#include "program/target/target.h"
#include "verify/launch/checkers/guards.h"
#include "verify/solve/cases.h"
#include "verify/solve/enumerator.h"
#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Executions that are listed, of all the accesses together. Each gets a few blocks at the least.
constexpr int kExecutions = 16384;
constexpr int kFewBlocks = 4;
// As Enumerate counts them.
constexpr int64_t kEvaluations = 8'000'000;
// Executions that are looked up or compared.
constexpr int64_t kLooks = 1'000'000;
// Of those that overlap, so many are put to the clocks for each pair of accesses.
constexpr int kOverlapsTried = 64;
// What one such try costs, in looks.
constexpr int kLooksInTry = 200;

// Of `digits`, whose first is the most significant.
Expr OrdinalOf(const std::vector<Variable>& digits) {
  Expr ordinal;
  for (const Variable& digit : digits) ordinal = ordinal * CountCases({digit}) + digit;
  return ordinal;
}

// The values of `digits` in the case that has this ordinal among `cut`, which stand for them.
Assignment CaseOf(const std::vector<Variable>& digits, const std::vector<Variable>& cut,
                  Int ordinal) {
  const Assignment of_cut = NthCase({cut.rbegin(), cut.rend()}, ordinal);
  Assignment values;
  for (size_t i = 0; i < digits.size(); ++i) values[digits[i]] = of_cut.at(cut[i]);
  return values;
}

// Doubles the values that each of `digits` takes in turn, while there are at most `limit` cases.
void Grow(std::span<Variable> digits, std::span<const Variable> whole, Int limit) {
  for (bool has_grown = true; std::exchange(has_grown, false);) {
    for (size_t i = 0; i < digits.size(); ++i) {
      const Int most = std::min(2 * digits[i].range().most + 1, whole[i].range().most);
      if (most == digits[i].range().most ||
          2 * CountCases({digits.begin(), digits.end()}) > limit) {
        continue;
      }
      digits[i] = Variable(digits[i].name(), {0, most});
      has_grown = true;
    }
  }
}

}  // namespace

Collisions::Collisions(const TracedLaunch& launch, const HappensBefore& order,
                       const std::vector<AccessPair>& pairs)
    : launch_(launch), order_(order), evaluations_left_(kEvaluations), looks_left_(kLooks) {
  std::set<const Access*> accesses;
  for (const AccessPair& pair : pairs) accesses.insert({&pair.a, &pair.b});
  listing_length_ = kExecutions / std::max<size_t>(accesses.size(), 1);
}

std::optional<Assignment> Collisions::Find(const AccessPair& pair) {
  std::optional<Assignment> found = Find(pair, Sample::kWholeBlocks, /*in_one_warp=*/false);
  if (!found && pair.a.space != Space::kShared) {
    if (!pair.a.loops.empty()) found = Find(pair, Sample::kFirstTrips, /*in_one_warp=*/false);
    if (!found) found = Find(pair, Sample::kFirstThreads, /*in_one_warp=*/false);
  }
  return found ? found : Find(pair, Sample::kWholeBlocks, /*in_one_warp=*/true);
}

std::vector<Variable> Collisions::CutDigitsOf(const Access& access, Sample sample) const {
  const Threads& threads = launch_.trace.threads;
  const std::vector<Variable> whole = launch_.trace.DigitsOf(access);
  const size_t wide = access.loops.size() + threads.block_digits.size();
  const bool has_all_threads = sample != Sample::kFirstThreads;
  std::vector<Variable> cut = whole;
  for (size_t i = 0; i < (has_all_threads ? wide : cut.size()); ++i) {
    cut[i] = Variable(cut[i].name(), {0, 0});
  }
  const Int limit = listing_length_ / (has_all_threads ? CountCases(threads.thread_digits) : 1);
  const size_t first = sample == Sample::kFirstTrips ? access.loops.size() : 0;
  const size_t count = (access.space == Space::kShared ? access.loops.size() : wide) - first;
  Grow(std::span(cut).subspan(first, count), std::span(whole).subspan(first, count),
       std::max<Int>(limit, kFewBlocks));
  return cut;
}

const Collisions::Listing& Collisions::ListingOf(const Access& access, Sample sample) {
  const auto [entry, is_new] = listings_.try_emplace({&access, sample});
  Listing& listing = entry->second;
  if (!is_new) return listing;
  const Trace& trace = launch_.trace;
  listing.digits = CutDigitsOf(access, sample);
  const Expr guard = Loosened(access.guard, [&](auto& v) { return !trace.opaque.contains(v); });
  Substitution first;
  for (const Expr& expr : {guard, access.offset, access.clock[kPhase]}) {
    for (const Variable& variable : expr.Variables()) first[variable] = variable.range().least;
  }
  const std::vector<Variable> digits = trace.DigitsOf(access);
  for (size_t i = 0; i < digits.size(); ++i) first[digits[i]] = listing.digits[i];
  const std::vector<Expr> exprs = {access.offset.Substitute(first), OrdinalOf(listing.digits),
                                   OrdinalOf(trace.threads.block_digits).Substitute(first),
                                   OrdinalOf(trace.threads.thread_digits).Substitute(first),
                                   access.clock[kPhase].Substitute(first)};
  Enumerate(guard.Substitute(first), exprs, evaluations_left_, [&](std::span<const Int> values) {
    if (Abs(values[0]) > INT64_MAX / 4) return;
    listing.in_order.push_back({values[0].As<int64_t>(), values[1].As<int64_t>(),
                                values[2].As<int64_t>(), values[3].As<int64_t>(), values[4]});
  });
  std::sort(listing.in_order.begin(), listing.in_order.end(),
            [](auto& a, auto& b) { return a.ordinal < b.ordinal; });
  listing.by_offset = listing.in_order;
  std::stable_sort(listing.by_offset.begin(), listing.by_offset.end(),
                   [](auto& a, auto& b) { return a.offset < b.offset; });
  return listing;
}

std::optional<Assignment> Collisions::Find(const AccessPair& pair, Sample sample,
                                           bool in_one_warp) {
  const Int gap = pair.overlay.gap.Evaluate();
  if (looks_left_ <= 0 || Abs(gap) > INT64_MAX / 4) return std::nullopt;
  const Trace& trace = launch_.trace;
  const Listing& ours = ListingOf(pair.a, sample);
  const Listing& theirs = ListingOf(pair.b, sample);
  const auto least = (pair.Window().least - gap).As<int64_t>();
  const auto most = (pair.Window().most - gap).As<int64_t>();
  SecondThread other = pair.MakerOfB(trace);
  std::optional<Expr> unordered;
  int tries = 0;
  looks_left_ -= std::ssize(ours.in_order);
  for (const Execution& a : ours.in_order) {
    auto b =
        std::partition_point(theirs.by_offset.begin(), theirs.by_offset.end(),
                             [&](const Execution& one) { return one.offset < a.offset + least; });
    for (; b != theirs.by_offset.end() && b->offset <= a.offset + most; ++b) {
      if (--looks_left_ <= 0) return std::nullopt;
      const bool in_one_block = a.block == b->block;
      if (in_one_warp != (in_one_block && a.thread / kWarpSize == b->thread / kWarpSize)) continue;
      if (!pair.lasts && in_one_block && (a.thread == b->thread || a.phase != b->phase)) continue;
      if (++tries > kOverlapsTried) return std::nullopt;
      looks_left_ -= kLooksInTry;
      if (!unordered) unordered = order_.Unordered(pair.a, pair.lasts, pair.b, other);
      Assignment values = CaseOf(trace.DigitsOf(pair.a), ours.digits, a.ordinal);
      for (const auto& [digit, value] : CaseOf(trace.DigitsOf(pair.b), theirs.digits, b->ordinal)) {
        for (const Variable& twin : other(digit).Variables()) values[twin] = value;
      }
      if (unordered->Evaluate(values) != 0) return values;
    }
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
