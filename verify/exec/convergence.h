// Which lanes of a warp are together. The hardware may run the sides of a branch one after the
// other, and owes the warp a reunion only where the code asks for one:
//
//     BSSY B0          Open     B0 will gather the lanes that are together here
//     @P0 BRA else              P0 is `lane < 16`, so the warp may split
//     ...
//     join:            Join     both sides get here, but lanes that differ in it may be apart
//     BSYNC B0         Await    they are together again, unless one has left by BREAK or YIELD
//     SHFL                      which `barrier` needs here
//
// So what is known at one place is a set of causes: lanes that agree on every cause are together.
// Only this class reads or changes that knowledge.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "encoder/sass/operands.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/path_conditions.h"
#include "verify/trace/events.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

class Convergence {
  using Causes = std::set<Expr, ExprOrder>;
  using Condition = PathConditions::Id;
  // Results of votes and reductions by lanes that were apart, for as long as no two of their groups
  // can have merged. With each, the causes that have split those groups since.
  using GroupValues = std::map<Variable, Causes>;

 public:
  // Writes of uniform registers, by node, that lanes on another path may make and then exit without
  // ever joining this one. With each, the convergence barriers that wait for those lanes.
  using StrayWrites = std::map<int, std::set<int64_t>>;

  // What is known at one place in the code. Each State holds one.
  class Lanes {
   public:
    bool MayBeApart() const { return !apart_.empty(); }
    // Lanes that are here, and differ in one of these, may not be here together.
    std::vector<Expr> causes() const { return {apart_.begin(), apart_.end()}; }
    const StrayWrites& stray_writes() const { return stray_writes_; }
    // Who agrees on the result of a vote or a reduction.
    SharedBy Voters() const { return MayBeApart() ? SharedBy::kThread : SharedBy::kWarp; }
    // For a group value: lanes that worked it out together, and agree on these, are still together.
    std::optional<std::vector<Expr>> PartedSince(const Variable& value) const;
    // No lane outside this mask need be with the thread.
    const Expr& company() const { return company_; }

   private:
    friend Convergence;

    // A convergence barrier, from its BSSY on. Both conditions are over the whole kernel.
    struct OpenBarrier {
      size_t opening;                           // Its place in `waiting_at_`.
      Causes apart;                             // As at the BSSY, which a BSYNC cannot improve on.
      GroupValues group_values;                 // Likewise.
      Condition entered;                        // The threads that it gathers.
      Condition left = PathConditions::kNever;  // Those that it need no longer wait for.
    };

    Causes apart_;
    GroupValues group_values_;
    Expr company_ = UINT32_MAX;
    std::map<int64_t, OpenBarrier> barriers_;
    StrayWrites stray_writes_;
  };

  // What the earlier trips of one loop may have done to the warp. A trip is first run as if they
  // had done nothing, and again for as long as that turns out to be wrong.
  class AcrossTrips {
   public:
    explicit AcrossTrips(Convergence& convergence) : convergence_(convergence) {}

    // Adds what is known so far to the lanes at the top of a trip.
    void Apply(Lanes& top) const;
    // Takes in a trip that went from `top` round to `back`. Lanes that part in one
    // trip, and do not meet again in it, are apart in all later ones, so the trip's `events` say
    // so.
    void Learn(const Lanes& top, const Lanes& back, const Variable& trip, std::span<Event> events);
    bool PartsLanes() const { return !parted_in_trip_.empty(); }
    // From now on, Apply has the lanes apart.
    void AssumeParted() { parted_at_top_ = parted_in_trip_; }
    // Finds the convergence barriers that a lane ends, opens afresh or breaks from, and yet goes
    // round again. Apply then holds that they gather nobody. Returns whether any is news.
    bool LearnUndoneBarriers(const Lanes& top, const Lanes& back, Condition goes_round);
    // Likewise for the stray writes that are still to come when a lane goes round.
    bool LearnStrayWrites(const Lanes& top, const Lanes& back);
    // Turns lanes that leave some trip into those that leave trip `last`. `finally` does the same
    // for an expression.
    void Leave(Lanes& leaving, const Lanes& entry, const Expr& last,
               const std::function<Expr(const Expr&)>& finally) const;

   private:
    Convergence& convergence_;
    Causes parted_in_trip_;
    Causes parted_at_top_;
    std::set<int64_t> undone_;
    StrayWrites stray_writes_;
  };

  Convergence(PathConditions& paths, OpaqueValues& opaque) : paths_(paths), opaque_(opaque) {}

  // In all that follows, a Condition says which threads of the launch are at the instruction.

  // Two paths meet, with nothing to gather their lanes. `takes_other` tells them apart.
  void Join(Lanes& merged, const Lanes& other, const Expr& takes_other);
  // Lanes in which `condition` holds may be held up while the others go on, as by a WARPSYNC under
  // it.
  void Part(Lanes& lanes, const Expr& condition);
  static void AddStrayWrites(Lanes& lanes, const StrayWrites& writes);
  // The lanes have waited for those that `is_awaited` picks by their barriers, so their writes are
  // past.
  static void EndStrayWrites(Lanes& lanes,
                             const std::function<bool(const std::set<int64_t>&)>& is_awaited);
  // Lanes that agree on all of `groups` are now together, as at a barrier or after a test that
  // finds those of a mask converged.
  void Gather(Lanes& lanes, const std::vector<Expr>& groups = {});
  // The lanes wait, and may go on with others that were not with them.
  static void Mingle(Lanes& lanes);
  // WARPSYNC, under `guard`. Lanes give one `mask` where they agree on `groups`. They then meet,
  // since `barrier` shows that it names them.
  void AwaitMask(Lanes& lanes, const Expr& mask, const std::vector<Expr>& groups,
                 const Expr& guard);
  // The lanes that are together here agree on `value`.
  static void NoteGroupValue(Lanes& lanes, const Variable& value) { lanes.group_values_[value]; }

  // BSSY.
  void Open(Lanes& lanes, int64_t barrier, Condition here);
  // BSYNC.
  void Await(Lanes& lanes, int64_t barrier, Condition here);
  // A BSYNC that some lanes skip. It may hold the others, but gathers nobody.
  void AwaitIf(Lanes& lanes, int64_t barrier, Condition taking);
  // The barrier has been overwritten, or used in a way that is not followed.
  static void Forget(Lanes& lanes, int64_t barrier) { lanes.barriers_.erase(barrier); }
  // BREAK.
  void Break(Lanes& lanes, int64_t barrier, Condition leaving);
  // YIELD. No BSYNC need wait for a lane that yields, and after one ptxas too gathers the warp
  // again.
  void Yield(Lanes& lanes, Condition leaving);

  // Outside all loops, threads that are at a jump in `lanes` take it to the kernel's end.
  void NoteJumpToExit(const Lanes& lanes, Condition here, Condition leaving);
  void NoteExit(Condition leaving) { exited_ = paths_.Either(exited_, leaving); }
  void NoteAccess(Condition here) { touching_.insert(here); }

  // The threads that those `here` need not wait for, since they exit on the paths walked so far.
  // One that must first pass a BSYNC which waits for those here never gets to its exit.
  Condition FreeToExit(const Lanes& lanes, Condition here);
  // The threads that a barrier of the block must not miss, since they would go on to wait for those
  // at it: at a BSYNC, or at the barrier itself if a guard lets them skip it, as `skipping` may.
  Condition MustReachBarrier(const Lanes& lanes, Condition here, Condition skipping);
  // The convergence barriers that are sure to wait for the threads `here`.
  std::set<int64_t> BarriersAwaiting(const Lanes& lanes, Condition here);
  // Whether BRA.DIV and BRA.CONV are sure to find the warp converged.
  bool IsConverged(const Lanes& lanes, Condition here);
  // Whether, if one lane is here, every other that may yet touch memory is with it.
  bool HasEveryBusyLane(const Lanes& lanes, Condition here);

  // Any value of a uniform register. Lanes that are apart read it at different times, so each group
  // of them may see another.
  Variable AnyUniform(const Lanes& lanes, const sass::RegisterId& id);
  // Whether lanes that run together agree on `value`, as they must on a uniform register's.
  bool IsUniformInGroup(const Lanes& lanes, const Expr& value) const;

 private:
  void SetApart(Lanes& lanes, Causes apart);
  bool DiffersByLane(Condition condition) {
    return opaque_.DiffersByLane(paths_.ToExpr(condition));
  }
  // Whether a warp with one lane here has here all its lanes that are not gone.
  bool HasAllLanes(const Lanes& lanes, Condition here);

  PathConditions& paths_;
  OpaqueValues& opaque_;
  Condition exited_ = PathConditions::kNever;
  // Those of them that left in step with all their warp. The others may still be on their way.
  Condition gone_ = PathConditions::kNever;
  std::vector<Condition>
      waiting_at_;                // For each BSSY that has been run, who has come to its BSYNC.
  std::set<Condition> touching_;  // Where each access is reached, whatever its guard.
  std::set<Variable> by_group_;   // Opaque values that differ only between lanes that are apart.
};

}  // namespace doorbell::verify
