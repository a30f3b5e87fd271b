#include "verify/launch/checkers/handoffs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/fence_chains.h"
#include "verify/launch/checkers/sure_stores.h"
#include "verify/solve/bisect.h"
#include "verify/solve/cover.h"
#include "verify/trace/clock.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

constexpr std::array kFencings = {Fencing::kBesideAtomic, Fencing::kSequential};

// Whether some thread of a block may come to `second` after it or another has come to `first`.
template <typename First, typename Second>
bool MayPrecede(const First& first, const Second& second) {
  const bool share_a_loop =
      !first.loops.empty() && !second.loops.empty() && first.loops[0] == second.loops[0];
  const auto may_be_later = [&](const Counter& counter) {
    return first.clock[counter].Range().least < second.clock[counter].Range().most;
  };
  return std::less<const void*>()(&first, &second) || share_a_loop || may_be_later(kPhase) ||
         (!(second.clock[kPhase].Range().most < first.clock[kPhase].Range().least) &&
          may_be_later(kWarpPhase));
}

// Shared memory has no strong loads, so there any load that is repeated may be of a flag.
bool MayReadSignal(const Access& read) {
  return read.Reads() && (read.IsStrong() || (read.space == Space::kShared && !read.loops.empty()));
}

bool MayHandOff(const Trace& trace, const Access& from, const Access& to, bool same_block) {
  std::vector<const Access*> sightings;
  bool comes_after_sighting = false;
  // Within a block an acquire leaves no mark.
  bool acquires = same_block;
  for (const Access& read : trace.accesses()) {
    if (!MayReadSignal(read)) continue;
    sightings.push_back(&read);
    comes_after_sighting |= MayPrecede(read, to);
    const bool is_within_block = read.space == Space::kShared || read.strength == Strength::kBlock;
    acquires |= is_within_block && MayPrecede(read, to);
  }
  // A strong write needs no fence to come before what follows the sight of it.
  if (!comes_after_sighting || (from.IsStrong() && from.Writes())) return comes_after_sighting;
  bool releases = false;
  bool releases_to_all = same_block;
  for (const Event& event : trace.events) {
    const auto* fence = std::get_if<Fence>(&event);
    if (fence == nullptr) continue;
    releases |= fence->releases != Strength::kWeak && MayPrecede(from, *fence);
    releases_to_all |= fence->releases == Strength::kDevice;
    const auto precedes_fence = [&](const Access* read) { return MayPrecede(*read, *fence); };
    acquires |= MayPrecede(*fence, to) && std::ranges::any_of(sightings, precedes_fence);
  }
  return releases && releases_to_all && acquires;
}

// The proof of `initialized` takes a block's stores to come before its later loads in the code,
// unless both are between signals. So within a block, only then may a load be put before a store.
bool MayOrderInBlock(const Access& first, const Access& second) {
  return !first.Reads() || !second.Writes() ||
         (first.is_between_signals && second.is_between_signals);
}

}  // namespace

bool MayBeHandedOff(const Trace& trace, const Access& a, const Access& b, bool same_block) {
  return trace.may_signal &&
         (MayHandOff(trace, a, b, same_block) || MayHandOff(trace, b, a, same_block));
}

Handoffs::Handoffs(const TracedLaunch& launch, Solver& solver)
    : launch_(launch), leaders_(launch, solver) {
  for (const Access& write : launch.trace.accesses()) {
    if (!write.IsStrong() || !write.Writes()) continue;
    if (auto countdown = Countdown::Of(leaders_, write)) countdowns_.push_back(*countdown);
    if (auto lock = Lock::Of(leaders_, write)) locks_.push_back(*lock);
  }
}

Handoffs::Standing Handoffs::StandingOf(const Countdown& countdown, const Access& access,
                                        Fencing fencing) const {
  const auto [entry, is_new] = standings_.try_emplace({&countdown, &access, fencing});
  if (is_new) {
    entry->second = {fencing == Fencing::kNone ? &access == &countdown.signal()
                                               : countdown.IsSentAfter(access, fencing),
                     countdown.CompletedBefore(access, fencing)};
  }
  return entry->second;
}

Handoffs::Standing Handoffs::StandingOf(const Lock& lock, const Access& access,
                                        Fencing fencing) const {
  const auto [entry, is_new] = standings_.try_emplace({&lock, &access, fencing});
  if (is_new) entry->second.address = lock.HeldAround(access, fencing);
  return entry->second;
}

Expr Handoffs::OrdersBy(const Countdown& countdown, const Access& a, const Access& b,
                        SecondThread& other) const {
  const ThreadIds& ids = launch_.trace.threads.ids;
  const Expr blocks_differ = other.Differs(ids.block);
  const Expr& address = countdown.address();
  std::vector<Expr> ways;
  for (const Fencing fencing : {Fencing::kNone, Fencing::kBesideAtomic, Fencing::kSequential}) {
    const Standing ours = StandingOf(countdown, a, fencing);
    const Standing theirs = StandingOf(countdown, b, fencing);
    if (ours.is_sent && theirs.address) {
      ways.push_back(All(
          {Equal(address, other(*theirs.address)), Any({blocks_differ, MayOrderInBlock(a, b)})}));
    }
    if (theirs.is_sent && ours.address) {
      ways.push_back(
          All({Equal(other(address), *ours.address), Any({blocks_differ, MayOrderInBlock(b, a)})}));
    }
  }
  // Each word has one last ticket.
  if (countdown.IsByLast(a) && countdown.IsByLast(b)) {
    ways.push_back(
        All({Equal(address, other(address)),
             Any({blocks_differ, countdown.is_per_thread() ? other.Differs(ids.thread) : 0})}));
  }
  return Any(ways);
}

Expr Handoffs::OrdersBy(const Lock& lock, const Access& a, const Access& b,
                        SecondThread& other) const {
  const ThreadIds& ids = launch_.trace.threads.ids;
  const Expr blocks_differ = other.Differs(ids.block);
  const bool orders_block = lock.is_per_thread() && MayOrderInBlock(a, b) && MayOrderInBlock(b, a);
  const Expr are_rivals = Select(blocks_differ, lock.first_take().space != Space::kShared,
                                 orders_block ? other.Differs(ids.thread) : 0);
  for (const Fencing fencing : kFencings) {
    const std::optional<Expr> ours = StandingOf(lock, a, fencing).address;
    const std::optional<Expr> theirs = ours ? StandingOf(lock, b, fencing).address : std::nullopt;
    if (theirs) return All({are_rivals, Equal(*ours, other(*theirs))});
  }
  return 0;
}

Expr Handoffs::Orders(const Access& a, const Access& b, SecondThread& other) const {
  std::vector<Expr> ways;
  for (const Countdown& countdown : countdowns_) {
    if (countdown.starts_at_zero()) ways.push_back(OrdersBy(countdown, a, b, other));
  }
  for (const Lock& lock : locks_) ways.push_back(OrdersBy(lock, a, b, other));
  return Any(ways);
}

const Access* Handoffs::UnclearedSignal(const Access& a, const Access& b) const {
  SecondThread other(launch_.trace, launch_.trace.DigitsOf(b), SharedBy::kAll);
  const auto found = std::ranges::find_if(countdowns_, [&](const Countdown& countdown) {
    return !countdown.starts_at_zero() && !OrdersBy(countdown, a, b, other).Is(0);
  });
  return found == countdowns_.end() ? nullptr : &found->signal();
}

std::vector<Pattern> Handoffs::StoresSentTo(const Access& read, const Countdown& countdown,
                                            Fencing fencing) const {
  const Trace& trace = launch_.trace;
  const std::optional<Expr> complete = StandingOf(countdown, read, fencing).address;
  if (!countdown.starts_at_zero() || !complete) return {};
  // SureStores renames the writer's digits, so the reader's go in afterwards.
  const Variable word("completed word", complete->Range());
  Trace sent{trace.threads};
  for (const Access& store : trace.accesses()) {
    if (OriginOf(store) != OriginOf(read) || store.touch != Touch::kWrite ||
        !trace.IsKnown(store.guard) || !trace.IsKnown(store.offset) ||
        !StandingOf(countdown, store, fencing).is_sent) {
      continue;
    }
    std::get<Access>(sent.events.emplace_back(store)).sure_guard =
        All({store.guard, Equal(countdown.address(), word)});
  }
  std::vector<Pattern> patterns = SureStores(sent, read.source);
  for (Pattern& pattern : patterns) pattern.guard = pattern.guard.Substitute({{word, *complete}});
  return patterns;
}

bool Handoffs::IsWrittenBefore(const Access& read) const {
  if (read.used.least > read.used.most) return true;
  const Expr byte = read.offset + Variable("byte", read.used);
  const Expr wanted = All({launch_.inputs.iterations.reached, read.guard});
  for (const Countdown& countdown : countdowns_) {
    for (const Fencing fencing : kFencings) {
      std::vector<Pattern> patterns = StoresSentTo(read, countdown, fencing);
      if (patterns.empty()) continue;
      Cover cover;
      for (Pattern& pattern : patterns) cover.Add(std::move(pattern));
      const Shortfall missed = cover.Find(wanted, byte, Effort::kBrief, leaders_.solver());
      if (missed.answer.status == Answer::kNone) return true;
    }
  }
  return false;
}

Trace Handoffs::WithStoresOfLastBlocks() const {
  Trace trace = launch_.trace;
  for (Event& event : trace.events) {
    auto* store = std::get_if<Access>(&event);
    if (store == nullptr || store->space != Space::kGlobal) continue;
    for (const Countdown& countdown : countdowns_) {
      if (store->sure_guard.Is(0) && countdown.starts_at_zero()) {
        store->sure_guard = countdown.SureGuardOf(*store);
      }
    }
  }
  return trace;
}

bool Handoffs::IsUndone(const Access& write) const {
  return std::ranges::any_of(countdowns_, [&](const Countdown& countdown) {
    return &countdown.signal() == &write && countdown.starts_at_zero() && countdown.EndsAtZero();
  });
}

}  // namespace doorbell::verify
