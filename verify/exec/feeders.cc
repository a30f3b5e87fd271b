#include "verify/exec/feeders.h"

#include <algorithm>
#include <span>

#include "verify/solve/witness.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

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

// Whether every opaque value in `expr` is the same in all of `trips`.
bool IsSteady(const Trace& trace, const Expr& expr, const std::vector<Variable>& trips) {
  SecondThread later(trace, trips, SharedBy::kAll);
  return std::ranges::all_of(expr.Variables(), [&](const Variable& variable) {
    return trace.IsKnown(variable) || later(variable) == Expr(variable);
  });
}

// Where the thread has surely made `store` to `address` by the time of `load`, which follows it in
// the code. In the loops that they share, that is in the same trip.
Expr HasStored(const Trace& trace, const Access& store, const Access& load, const Expr& address) {
  const std::vector<Variable> ended(std::ranges::mismatch(store.loops, load.loops).in1,
                                    store.loops.end());
  const Expr covers = All(
      {store.guard, LessEqual(store.offset, address), Less(address, store.offset + store.width)});
  if (ended.empty()) return covers;
  if (!IsSteady(trace, covers, ended)) return 0;
  return AtWitness(covers, IterationWitness(store.offset, address, ended, /*latest=*/false));
}

}  // namespace

Expr StoredAt(const Access& store, int first) {
  return store.stored[first / 4] / Int::Pow2(first % 4 * 8);
}

Substitution WriterOf(const Trace& trace, const Access& store, const Expr& offset) {
  const Variable target("offset", offset.Range());
  Substitution writer =
      ThreadWitness(store.offset, store.guard, target, DigitsOf(trace, store), Layout::kWithGaps);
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
    feeders_.push_back({meets, value, stored.Variables()});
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

bool Feeders::Agree() const {
  return std::ranges::all_of(feeders_, [&](const Feeder& feeder) {
    const Expr difference = Wrapped(feeder.value - taken_, 8 * bytes_);
    return solver_.IsImpossible(All({feeder.meets, Not(Equal(difference, 0))}));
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
  for (const Feeder& feeder : feeders_)
    sources.insert(feeder.sources.begin(), feeder.sources.end());
  return sources;
}

}  // namespace doorbell::verify
