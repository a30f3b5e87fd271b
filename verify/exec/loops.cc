// A kernel's loops: by induction where that loses nothing, and otherwise trip by trip.
//
//     for (i = tid; i < n; i += 256) x[i] = 0;
//
// A trial runs the body once with a variable in the place of `i`, and finds that it comes back as
// `i + 256`. So in trip k it is `tid + 256 k` (induction.h). The solver confirms a guess at the
// last trip (trip_count.h), and at bounds for the registers that have no such form (invariants.h).
// Then the body is run once more, with k a variable, to record its events (general_trip.h).

#include <algorithm>
#include <iterator>
#include <optional>
#include <set>
#include <span>
#include <utility>

#include "base/int.h"
#include "base/scoped.h"
#include "program/expr/expr.h"
#include "verify/exec/entrants.h"
#include "verify/exec/general_trip.h"
#include "verify/exec/induction.h"
#include "verify/exec/invariants.h"
#include "verify/exec/loop_body.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/steps.h"
#include "verify/exec/trip_count.h"
#include "verify/exec/walker.h"
#include "verify/ledger/obstacle.h"
#include "verify/solve/bisect.h"
#include "verify/trace/events.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using Exits = Walker::Exits;

constexpr int kUnrolledTripLimit = 64;
constexpr int kFewTrips = 4;
constexpr size_t kReplayAtomLimit = 24;

// A replay's loop may choose again in each trip by data that it does not know. Such a value keeps
// only its range, or each trip would take longer than the last.
void ForgetOldChoices(State& state, OpaqueValues& opaque) {
  for (auto& [id, value] : state.registers) {
    if (IsClock(id) || value.IsConstant() || value.Atoms().size() <= kReplayAtomLimit) continue;
    const Interval range = value.Range();
    if (range.most - range.least < UINT32_MAX && !opaque.IsKnown(value)) {
      value = opaque.Make(range, SharedBy::kAll, {value});
    }
  }
}

// All the trips of a loop, from one state at its top.
class Loop {
 public:
  Loop(Walker& walker, const LoopBody& body, const State& entry)
      : walker_(walker), body_(body), entry_(entry) {}

  Exits Run() {
    const size_t start = recorder_.trace.events.size();
    Learn();
    if (walker_.is_sketching) return Induct();
    if (count_.most == 0 || PicksAmongFew() || (induction_->GainsByUnrolling() && MayBeShort())) {
      if (std::optional<Exits> exits = Unroll()) return std::move(*exits);
    }
    Refine();
    if (tried_unrolling_ || !MayBeShort()) return Induct();
    try {
      Exits exits = Induct();
      if (!has_vague_address_) return exits;
    } catch (const Obstacle&) {
      // Unrolling may avoid the obstacle.
    }
    recorder_.KeepEvents(start);
    if (std::optional<Exits> exits = Unroll()) return std::move(*exits);
    return Induct();
  }

 private:
  // What only holds while no uniform register loses its value, which a trial cannot see.
  struct Refinement {
    TripCount count;
    Invariants invariants;
  };

  // With the facts on what has been loaded so far. Those on the trial's loads would speak of its
  // variables, which each question replaces.
  Expr Entered() const {
    const Expr entered = paths_.ToExpr(recorder_.Reach(entry_));
    return All({entered, LoadedFacts(recorder_.trace, walker_.context.launch, entered)});
  }

  void Learn() {
    if (walker_.is_sketching) {
      RunTrial();
      count_ = TripCount::Unbounded(*induction_);
      return;
    }
    if (!body_.HasInnerLoop() || !SketchSuffices()) RunTrial();
    count_ = CountTrips(*induction_, paths_.ToExpr(repeats_), entrants_, recorder_.opaque);
  }

  // A load through a pointer that moves had no range in the first trial.
  void RetryWithPointers(TripCount& count) {
    const std::optional<State> after = Try(induction_->Informed(count.most));
    if (!after) return;
    induction_->Relearn(*after);
    repeats_ = after->reach;
    if (count.is_exact) return;
    const TripCount again =
        CountTrips(*induction_, paths_.ToExpr(repeats_), entrants_, recorder_.opaque);
    if (again.most < count.most) count = again;
  }

  // How often an inner loop goes round is slow to find in a trial, and seldom matters to it.
  bool SketchSuffices() {
    const Scoped sketching(walker_.is_sketching, true);
    try {
      RunTrial();
    } catch (const Obstacle&) {
      return false;
    }
    return induction_->HasAllForms() && induction_->HasForms(paths_.ToExpr(repeats_));
  }

  void RunTrial() {
    std::set<RegisterId> changed = body_.Changed(entry_);
    RunTrialWith(changed);
    if (induction_->HasAllForms() || induction_->steady().empty()) return;
    // A variable in the place of a steady register may have hidden an idiom, such as a division.
    for (const RegisterId& id : induction_->steady()) changed.erase(id);
    RunTrialWith(changed);
  }

  void RunTrialWith(const std::set<RegisterId>& changed) {
    State top = entry_;
    top.reach = PathConditions::kAlways;
    induction_.emplace(top, changed, recorder_.opaque, recorder_.trace);
    const std::optional<State> after = Try(induction_->Generic());
    repeats_ = after ? after->reach : PathConditions::kNever;
    if (after) induction_->Learn(*after, entrants_);
  }

  std::optional<State> Try(State top) {
    const Scoped at_top(recorder_.at_loop_top, recorder_.Reach(entry_));
    const Scoped trial(recorder_.is_trial, true);
    Exits unused;
    return body_.RunTrip(std::move(top), unused);
  }

  void Refine() {
    if (walker_.is_replay || (count_.is_exact && induction_->HasAllForms())) return;
    Refinement& refined = refined_.emplace(Refinement{count_});
    if (induction_->HasWideForm() && count_.most > 0) {
      RetryWithPointers(refined.count);
    }
    if (!refined.count.is_bounded) {
      // A trip follows only one in which the tests that have closed forms let it.
      const auto is_open = [&](const Expr& test) { return !induction_->HasForms(test); };
      const Expr stops = paths_.ToExpr(paths_.Surely(paths_.Unless(repeats_), is_open));
      refined.count.includes = [this, stops](const Expr& trip) {
        return Any({Equal(trip, 0), Not(entrants_.Related(induction_->In(stops, trip - 1)))});
      };
    }
    refined.invariants = Invariants(*induction_, paths_.ToExpr(repeats_), entrants_, refined.count);
    if (refined.invariants.empty() && count_.is_bounded && refined.count.most == count_.most) {
      refined_.reset();
    }
  }

  // Whether a few trips pick among known values, as in a search of a cell's neighbours. Unrolled,
  // they give the very choices, where bounds would not carry through a nest of such loops.
  bool PicksAmongFew() const {
    if (count_.most >= kFewTrips || induction_->HasAllForms()) return false;
    return std::ranges::any_of(induction_->LostValues(0), [&](const Induction::Lost& lost) {
      return std::ranges::all_of(IngredientsOf(lost.after), [&](const Variable& input) {
        return lost.before == input || induction_->HasForms(input);
      });
    });
  }

  // Whether there is any hope that unrolling comes to an end, and any need for it to try.
  bool MayBeShort() const {
    if (count_.most < kUnrolledTripLimit) return true;
    if (induction_->HasAllForms() && induction_->GainsByUnrolling()) return false;
    return !count_.is_exact ||
           entrants_.Find(LessEqual(kUnrolledTripLimit, count_.last)).status != Answer::kFound;
  }

  Exits Induct() {
    if (refined_) {
      const size_t start = recorder_.trace.events.size();
      const size_t spoilt = recorder_.spoilt_uniforms;
      try {
        Exits exits = InductWith(refined_->count, refined_->invariants);
        if (recorder_.spoilt_uniforms == spoilt) return exits;
      } catch (const Obstacle&) {
        if (recorder_.spoilt_uniforms == spoilt) throw;
      }
      recorder_.KeepEvents(start);
      refined_.reset();
    }
    return InductWith(count_, {});
  }

  Exits InductWith(const TripCount& count, const Invariants& invariants) {
    const size_t start = recorder_.trace.events.size();
    GeneralTrip trip(body_, entry_, *induction_, count, invariants);
    Exits exits = trip.Run();
    // A loop with no exit is not believed: a mistake about one instruction would hide all the code
    // after it.
    if (exits.empty() && !recorder_.is_trial && !entrants_.RuleOut(1)) {
      throw Obstacle("a loop that seems to have no way out, at " + body_.Describe());
    }
    // Bounds on an address will do, unless the loop is sure to be short and simple.
    const bool is_short = count_.most < kUnrolledTripLimit && !body_.HasInnerLoop();
    const auto is_vague = [&](const Event& event) {
      const auto* access = std::get_if<Access>(&event);
      return access != nullptr && (is_short ? trip.MentionsLost(access->offset)
                                            : trip.MentionsUnbounded(access->offset));
    };
    has_vague_address_ =
        std::ranges::any_of(std::span(recorder_.trace.events).subspan(start), is_vague);
    return exits;
  }

  std::optional<Exits> Unroll() {
    tried_unrolling_ = true;
    const size_t start = recorder_.trace.events.size();
    const size_t spoilt = recorder_.spoilt_uniforms;
    Exits exits;
    std::optional<State> state = entry_;
    try {
      for (int trip = 0; trip < kUnrolledTripLimit; ++trip) {
        const PathConditions::Id before = state->reach;
        state = body_.RunTrip(std::move(*state), exits);
        if (!state) return exits;
        // The count comes from the trial, so it does not hold once a uniform register is spoilt.
        if ((trip < count_.most || recorder_.spoilt_uniforms != spoilt) &&
            (state->reach == before || !entrants_.RuleOut(paths_.ToExpr(state->reach)))) {
          continue;
        }
        // No thread goes round again. That impossible path is given to some exit, so that the
        // exits' conditions add up to the entry's.
        if (!exits.empty()) {
          State& any = exits.begin()->second.back();
          any.reach = paths_.Either(any.reach, state->reach);
        }
        return exits;
      }
    } catch (const Obstacle&) {
      // Induction may avoid the obstacle.
    }
    recorder_.KeepEvents(start);
    return std::nullopt;
  }

  Walker& walker_;
  const LoopBody& body_;
  const State& entry_;
  Recorder& recorder_ = walker_.recorder;
  PathConditions& paths_ = recorder_.paths;
  const Entrants entrants_{Entered(), walker_.banks(),
                           walker_.is_sketching ? nullptr : walker_.solver()};
  std::optional<Induction> induction_;
  PathConditions::Id repeats_ = PathConditions::kNever;  // Where the trial goes round.
  TripCount count_;
  std::optional<Refinement> refined_;
  bool tried_unrolling_ = false;
  bool has_vague_address_ = false;
};

}  // namespace

Exits RunLoop(Walker& walker, int head, State entry) {
  Recorder& recorder = walker.recorder;
  const LoopBody body{walker.context, recorder, head, walker.is_replay,
                      [&](State top) { return walker.Run(head, head, std::move(top)); }};
  Exits exits;
  std::optional<State> rest = std::move(entry);
  // A replay runs trip by trip, for as long as the loop's test has a known value.
  while (walker.is_replay && !recorder.is_trial && rest &&
         recorder.Reach(*rest) == PathConditions::kAlways) {
    rest = body.RunTrip(std::move(*rest), exits, /*is_concrete=*/true);
    if (rest) ForgetOldChoices(*rest, recorder.opaque);
  }
  if (!rest) return exits;
  body.SettleSpareWords(*rest, head);
  // Forget lane-dependent uniform registers first: the trial run does not check them.
  for (auto& [id, value] : rest->registers) recorder.KeepUniform(*rest, id, value);
  for (auto& [to, states] : Loop(walker, body, *rest).Run()) {
    // These passed through the loop untouched, but their conditions now speak of its trips.
    for (State& leaving : states) leaving.spare_words = rest->spare_words;
    std::ranges::move(states, std::back_inserter(exits[to]));
  }
  return exits;
}

}  // namespace doorbell::verify
