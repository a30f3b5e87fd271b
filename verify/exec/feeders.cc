#include "verify/exec/feeders.h"

#include <algorithm>
#include <functional>
#include <span>

#include "verify/solve/witness.h"
#include "verify/trace/clock.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// Only so many of the stores before a load are asked whether they overwrite the others.
constexpr size_t kCoverLimit = 4;

// Shared memory is a block's own, and the stack a thread's.
std::vector<Variable> DigitsOf(const Trace& trace, const Access& store) {
  return store.space == Space::kShared ? Joined(store.loops, trace.threads.thread_digits)
                                       : store.loops;
}

// The thread and the trips that make `store`. Outside all loops there is only one time at which a
// thread makes it, so what the threads share is then one value.
SecondThread MakerOf(const Trace& trace, const Access& store) {
  const SharedBy once = store.space == Space::kShared ? SharedBy::kBlock : SharedBy::kThread;
  return {trace, DigitsOf(trace, store), store.loops.empty() ? once : SharedBy::kAll};
}

// Of two events of one trace.
bool IsListedBefore(const Access& a, const Access& b) { return std::less<>()(&a, &b); }

// In a loop without a bound, one trip may stand for a later one, and its phase then tells no order.
bool HasTruePhase(const Access& access) {
  return access.clock[kPhase].Range().most < Int::Pow2(32);
}

bool ShareALoop(const Access& a, const Access& b) {
  return !a.loops.empty() && !b.loops.empty() && a.loops.front() == b.loops.front();
}

// Whether every opaque value in `expr` is the same for all values of `digits`.
bool IsSteady(const Trace& trace, const Expr& expr, const std::vector<Variable>& digits) {
  SecondThread later(trace, digits, SharedBy::kAll);
  return std::ranges::all_of(expr.Variables(), [&](const Variable& variable) {
    return trace.IsKnown(variable) || later(variable) == Expr(variable);
  });
}

// Where the thread has surely made `store` to `address` by the time of `load`, which follows it in
// the code. In the loops that they share, that is in the same trip.
Expr HasStored(const Trace& trace, const Access& store, const Access& load, const Expr& address) {
  const std::vector<Variable> ended(std::ranges::mismatch(store.loops, load.loops).in1,
                                    store.loops.end());
  Expr covers = All(
      {store.guard, LessEqual(store.offset, address), Less(address, store.offset + store.width)});
  if (ended.empty()) return covers;
  if (!IsSteady(trace, covers, ended)) return 0;
  return AtWitness(covers, IterationWitness(store.offset, address, ended, /*latest=*/false));
}

}  // namespace

Expr StoredAt(const Access& store, int first) {
  return store.stored[first / 4] / Int::Pow2(first % 4 * 8);
}

Substitution WriterOf(const Trace& trace, const Access& store, const Expr& offset,
                      const std::vector<Variable>& open) {
  const Variable target("offset", offset.Range());
  std::vector<Variable> digits = DigitsOf(trace, store);
  std::erase_if(digits, [&](const Variable& digit) {
    return std::ranges::count(open, digit) > 0 && store.offset.CoefficientOf(digit) == 0;
  });
  Substitution writer = ThreadWitness(store.offset, store.guard, target, digits, Layout::kWithGaps);
  for (auto& [digit, value] : writer) value = value.Substitute({{target, offset}});
  return writer;
}

bool Rationed::IsImpossible(const Expr& condition) {
  if (condition.IsConstant()) return condition.Is(0);
  return --queries_left_ >= 0 &&
         solver_.IsPlainlyImpossible(All({launch_.iterations.reached, condition}));
}

Feeders::Feeders(const Trace& trace, const Access& load, int word, Rationed& solver)
    : trace_(trace),
      load_(load),
      solver_(solver),
      bytes_(std::min(load.width, 4)),
      address_(load.offset + 4 * word),
      taken_(load.loaded.at(word)) {
  for (const Access& store : trace.accesses()) {
    if (are_all_ && store.space == load.space && store.Writes()) Add(store);
  }
  are_all_ = are_all_ && (load.space == Space::kShared || IsWrittenBefore());
}

// Both accesses are aligned, or `alignment` refutes them. So a store that is as wide as the word
// has a piece that is exactly that word, or misses it.
void Feeders::Add(const Access& store) {
  SecondThread other = MakerOf(trace_, store);
  const Expr both = All({load_.guard, other(store.guard)});
  const Expr distance = address_ - other(store.offset);
  const auto with_facts = [&](const Expr& condition, const Expr& value) {
    const Expr about = All({condition, Between(taken_, value, taken_)});
    return All({condition, LoadedFacts(trace_, solver_.launch(), about, other)});
  };
  const Expr overlaps = All({both, Less(-bytes_, distance), Less(distance, store.width)});
  if (overlaps.Is(0) || solver_.IsImpossible(with_facts(overlaps, taken_))) return;
  if (store.touch != Touch::kWrite || store.stored.empty() || store.width < bytes_) {
    are_all_ = false;
    return;
  }
  for (int first = 0; first < store.width; first += bytes_) {
    const Expr stored = StoredAt(store, first);
    const Expr value = other(stored);
    const Expr meets = with_facts(All({both, Equal(distance, first)}), value);
    if (store.width > bytes_ && solver_.IsImpossible(meets)) continue;
    feeders_.push_back({meets, value, stored.Variables(), &store, other(store.clock[kPhase])});
  }
}

bool Feeders::IsWrittenBefore() const {
  std::vector<Expr> unwritten = {load_.guard};
  for (const Access& store : trace_.accesses()) {
    if (&store == &load_) break;
    if (store.space != load_.space || store.touch != Touch::kWrite) continue;
    unwritten.push_back(Not(HasStored(trace_, store, load_, address_)));
  }
  // `bounds` refutes a load outside the stack.
  const Expr size = trace_.extents.at({load_.space, load_.source}).bytes;
  return solver_.IsImpossible(All({All(unwritten), LessEqual(0, address_), Less(address_, size)}));
}

Feeders::Cover Feeders::CoverBy(const Access& store) const {
  if (store.space != Space::kShared) {
    const bool is_in_same_trips =
        std::ranges::mismatch(store.loops, load_.loops).in1 == store.loops.end();
    return {&store, is_in_same_trips ? HasStored(trace_, store, load_, address_) : 0, 0};
  }
  const Expr& phase = store.clock[kPhase];
  // The witness renames the store's thread and trips, so the load's own are kept apart from them.
  const Variable address("address of the load", address_.Range());
  const Expr writes = All({store.guard, LessEqual(store.offset, address),
                           LessEqual(Expr(address) + bytes_, store.offset + store.width)});
  const std::vector<Variable> digits = DigitsOf(trace_, store);
  if (!HasTruePhase(store) || !IsSteady(trace_, writes, digits) ||
      !IsSteady(trace_, phase, digits)) {
    return {&store, 0, 0};
  }
  const Substitution writer = WriterOf(trace_, store, address_, load_.loops);
  const Expr then = phase.Substitute(writer);
  const Expr is_made = AtWitness(writes, writer).Substitute({{address, address_}});
  return {&store, All({is_made, Less(then, load_.clock[kPhase])}), then};
}

std::vector<Feeders::Cover> Feeders::LatestCovers() const {
  std::vector<Cover> covers;
  for (auto at = feeders_.rbegin(); at != feeders_.rend() && covers.size() < kCoverLimit; ++at) {
    const bool is_new = covers.empty() || covers.back().store != at->store;
    if (is_new && IsListedBefore(*at->store, load_)) covers.push_back(CoverBy(*at->store));
  }
  return covers;
}

Expr Feeders::IsHidden(const Feeder& feeder, const std::vector<Cover>& covers) const {
  const Access& store = *feeder.store;
  const bool is_shared = load_.space == Space::kShared;
  if (!is_shared && IsListedBefore(load_, store)) return ShareALoop(load_, store) ? 0 : 1;
  if (is_shared && !(HasTruePhase(load_) && HasTruePhase(store))) return 0;
  std::vector<Expr> ways = {is_shared ? Less(load_.clock[kPhase], feeder.phase) : 0};
  for (const Cover& cover : covers) {
    const Expr is_older = is_shared ? Less(feeder.phase, cover.phase)
                                    : Expr(IsListedBefore(store, *cover.store) ? 1 : 0);
    ways.push_back(All({cover.is_made, is_older}));
  }
  return Any(ways);
}

bool Feeders::Agree() const {
  const std::vector<Cover> covers = LatestCovers();
  return std::ranges::all_of(feeders_, [&](const Feeder& feeder) {
    const Expr difference = Wrapped(feeder.value - taken_, 8 * bytes_);
    return solver_.IsImpossible(
        All({feeder.meets, Not(Equal(difference, 0)), Not(IsHidden(feeder, covers))}));
  });
}

Int Feeders::Greatest(const Expr& value, const Expr& condition, Int floor) const {
  const auto is_bound = [&](Int limit) {
    return solver_.IsImpossible(All({condition, Less(limit, value)}));
  };
  Int high = value.Range().most;
  if (high <= floor || is_bound(floor)) return floor;
  if (!is_bound(high - 1)) return high;
  for (Int low = floor; low + 1 < high;) {
    const Int middle = (low + high) / 2;
    (is_bound(middle) ? high : low) = middle;
  }
  return high;
}

std::optional<Interval> Feeders::Widen(std::optional<Interval> range, bool is_signed,
                                       const std::set<Variable>& ignored) const {
  for (const Feeder& feeder : feeders_) {
    if (std::ranges::any_of(feeder.sources, [&](auto& v) { return ignored.contains(v); })) continue;
    const Expr value = (is_signed ? WrappedSigned : Wrapped)(feeder.value, 8 * bytes_);
    const Int most = Greatest(value, feeder.meets, range ? range->most : value.Range().least);
    range = {-Greatest(-value, feeder.meets, range ? -range->least : -most), most};
  }
  return range;
}

std::set<Variable> Feeders::Sources() const {
  std::set<Variable> sources;
  for (const Feeder& feeder : feeders_) {
    sources.insert(feeder.sources.begin(), feeder.sources.end());
  }
  return sources;
}

}  // namespace doorbell::verify
