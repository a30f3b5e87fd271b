#include "verify/launch/checkers/sure_stores.h"

#include <algorithm>
#include <span>
#include <utility>

#include "verify/trace/clock.h"
#include "verify/trace/second_thread.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

// Gives each of `variables` a writer's name, and notes that in `names`.
std::vector<Variable> Rename(std::span<const Variable> variables, Substitution& names) {
  std::vector<Variable> renamed;
  for (const Variable& variable : variables) {
    names[variable] = renamed.emplace_back("writer's " + variable.name(), variable.range());
  }
  return renamed;
}

size_t CountSharedLoops(const Access& a, const Access& b) {
  return std::ranges::mismatch(a.loops, b.loops).in1 - a.loops.begin();
}

bool KeepInStep(const Trace& trace) {
  SecondThread other(trace, trace.threads.thread_digits, SharedBy::kBlock);
  return std::ranges::all_of(trace.collectives(), [&](const Collective& made) {
    return made.needs != Collective::Needs::kBlock || other(made.guard) == made.guard;
  });
}

// Opaque values are numbered as they are made, and an access mentions none that is made later. A
// spare word does, since its guard says where it is used.
std::map<Variable, size_t> CountMadeBeforeLoops(const Trace& trace) {
  std::map<Variable, size_t> made_before;
  size_t made = 0;
  const auto note = [&](const Expr& expr) {
    for (const Variable& variable : expr.Variables()) {
      const auto found = trace.opaque.find(variable);
      if (found != trace.opaque.end()) made = std::max(made, found->second.ordinal + 1);
    }
  };
  for (const Access& access : trace.accesses()) {
    for (const Variable& loop : access.loops) made_before.try_emplace(loop, made);
    if (access.part == Access::Part::kSpareWord) continue;
    note(access.guard);
    std::ranges::for_each(access.loaded, note);
  }
  return made_before;
}

// Two accesses that are strong, or under a lock, do not race. So only a barrier puts them in order.
bool MayComeInAnyOrder(const Access& access) {
  return access.IsStrong() || access.is_between_signals;
}

}  // namespace

std::vector<Pattern> SureStores(const Trace& trace, size_t argument) {
  std::vector<Pattern> patterns;
  for (const Access& store : trace.accesses()) {
    if (store.space != Space::kGlobal || store.source != argument || store.sure_guard.Is(0)) {
      continue;
    }
    Substitution names;
    std::vector<Variable> digits =
        Rename(Joined(trace.threads.block_digits, trace.threads.thread_digits), names);
    std::vector<Variable> steps = Rename(store.loops, names);
    patterns.push_back({store.offset.Substitute(names), store.width,
                        store.sure_guard.Substitute(names), std::move(digits), std::move(steps)});
  }
  return patterns;
}

EarlierStores::EarlierStores(const TracedLaunch& launch, Space space, size_t source)
    : trace_(launch.trace),
      keep_in_step_(KeepInStep(trace_)),
      made_before_(CountMadeBeforeLoops(trace_)) {
  for (const Access& access : trace_.accesses()) {
    if (access.space == space && access.source == source && access.touch == Touch::kWrite) {
      stores_.push_back(&access);
    }
  }
  if (!stores_.empty() && HasPartialBarriers(trace_) && !walk_.emplace(launch).MeetsOutOfStep()) {
    walk_.reset();
  }
}

bool EarlierStores::NeedsPhases(const Access& read) const {
  return !keep_in_step_ || MayComeInAnyOrder(read);
}

bool EarlierStores::AreAlike(const Access& a, const Access& b) const {
  return a.loops == b.loops && MayComeInAnyOrder(a) == MayComeInAnyOrder(b) &&
         (!walk_ || a.clock == b.clock) && (!NeedsPhases(a) || a.clock[kPhase] == b.clock[kPhase]);
}

Cover& EarlierStores::Before(const Access& read) {
  const bool starts_again = last_read_ == nullptr || !AreAlike(*last_read_, read);
  last_read_ = &read;
  if (starts_again) {
    cover_ = {};
    stores_added_ = 0;
  }
  for (; stores_added_ < stores_.size() && stores_[stores_added_] < &read; ++stores_added_) {
    const Access& store = *stores_[stores_added_];
    const size_t shared = CountSharedLoops(store, read);
    Add(store, read, {.is_reader = true, .shared_loops = shared});
    Add(store, read, {.shared_loops = shared});
  }
  if (starts_again) {
    for (const Access* store : stores_) {
      AddEarlierTrips(*store, read);
      if (walk_) Add(*store, read, {.is_by_walk = true});
    }
  }
  return cover_;
}

void EarlierStores::AddEarlierTrips(const Access& store, const Access& read) {
  for (size_t depth = CountSharedLoops(store, read); depth-- > 0;) {
    Add(store, read, {.shared_loops = depth, .trip = Writers::Trip::kPrevious});
    Add(store, read, {.shared_loops = depth, .trip = Writers::Trip::kEarlier});
  }
}

// Whether each opaque value in it is the same for all the writers as for the reader.
bool EarlierStores::IsSteady(const Expr& expr, const Access& store, const Writers& writers) const {
  const auto varied = std::span(store.loops).subspan(writers.shared_loops);
  const auto is_varied = [&](const Variable& variable) {
    return std::ranges::count(varied, variable) > 0 ||
           (!writers.is_reader && std::ranges::count(trace_.threads.thread_digits, variable) > 0);
  };
  std::set<Variable> seen = expr.Variables();
  for (std::vector<Variable> open(seen.begin(), seen.end()); !open.empty();) {
    const auto found = trace_.opaque.find(open.back());
    open.pop_back();
    if (found == trace_.opaque.end()) continue;
    const OpaqueValue& value = found->second;
    const bool is_of_a_trip = !varied.empty() && value.ordinal >= made_before_.at(varied[0]);
    if ((!writers.is_reader && value.scope < SharedBy::kBlock) ||
        (is_of_a_trip && value.scope < SharedBy::kAll)) {
      return false;
    }
    for (const Variable& input : value.depends_on) {
      if (is_varied(input)) return false;
      if (seen.insert(input).second) open.push_back(input);
    }
  }
  return true;
}

void EarlierStores::Add(const Access& store, const Access& read, const Writers& writers) {
  if (!IsSteady(store.offset, store, writers)) return;
  Pattern pattern{.width = store.width};
  Substitution names;
  if (!writers.is_reader) pattern.digits = Rename(trace_.threads.thread_digits, names);
  const auto varied = std::span(store.loops).subspan(writers.shared_loops);
  const bool is_previous = writers.trip == Writers::Trip::kPrevious;
  pattern.steps = Rename(varied.subspan(is_previous ? 1 : 0), names);
  if (is_previous) names[varied[0]] = Expr(varied[0]) - 1;
  pattern.offset = store.offset.Substitute(names);

  std::vector<Expr> in_time;
  if (writers.trip != Writers::Trip::kAny) {
    in_time = {LessEqual(0, names.at(varied[0])), Less(names.at(varied[0]), varied[0])};
  }
  // Where warps meet out of step, the order of the code says nothing either.
  const bool needs_barrier = (MayComeInAnyOrder(read) && MayComeInAnyOrder(store)) || walk_;
  if (writers.is_by_walk) {
    const auto writer = [&](const Expr& expr) { return expr.Substitute(names); };
    in_time.push_back(walk_->Precedes(store, writer, read, std::identity()));
  } else if (!writers.is_reader && (needs_barrier || !keep_in_step_)) {
    Expr phase = trace_.SurePhaseOf(store);
    if (!IsSteady(phase, store, writers)) phase = phase.Range().most;
    in_time.push_back(
        LessEqual(phase.Substitute(names) + (needs_barrier ? 1 : 0), read.clock[kPhase]));
  }
  const auto add_under = [&](const Expr& guard) {
    pattern.guard = All({guard.Substitute(names), All(in_time)});
    cover_.Add(pattern);
  };
  add_under(store.sure_guard);
  if (store.guard != store.sure_guard && IsSteady(store.guard, store, writers)) {
    add_under(store.guard);
  }
}

}  // namespace doorbell::verify
