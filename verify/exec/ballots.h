// What is known of masks that lanes work out together. A ballot's bits are not known, but who they
// stand for is: the lanes that voted yes, here called its members.
//
//     @P0 BRA skip
//     VOTEU.ANY UR6, PT          The members are the lanes that are here together.
//     FLO R2, UR6                R2 is a member.
//     @P1 ATOMG R3
//     SHFL.IDX R0, R3, R2        Every member comes here too, and nothing has parted them.
//
// All that is settled on path conditions, lane by lane, so it holds whichever lanes were together
// at the vote. A MATCH.ANY is a ballot whose members are some of the lanes that ran it, and whose
// members all get the same mask.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/path_conditions.h"
#include "verify/exec/thread.h"

namespace doorbell::verify {

// All is about the lanes that take part in the instruction in hand.
class Ballots {
 public:
  explicit Ballots(Thread& thread) : thread_(thread) {}

  // `mask` names the lanes that are together here, and in which `votes_yes` holds.
  void NoteBallot(const Variable& mask, const Expr& votes_yes);
  void NoteMatch(const Variable& mask);
  // `all` has every bit that the thread's `own` has.
  void NoteUnion(const Variable& all, const Expr& own) { parts_of_unions_.emplace(all, own); }
  // The lanes of `mask` all get the same `value`.
  void NoteAgreement(const Expr& mask, const Variable& value);
  // Does the instruction, if it takes a ballot apart. Returns whether it did.
  bool Compute();

  std::optional<Expr> OwnPartOf(const Expr& all) const;
  // Whether `mask` names this lane, and only lanes that come here with the same mask.
  bool NamesLanesThatCome(const Expr& mask);
  // The same, and they are here together.
  bool NamesLanesThatAreHere(const Expr& mask);
  // Whether `lane` is a member of such a mask.
  bool IsLaneThatIsHere(const Expr& lane);
  // Whether only a ballot with 32 members leads here, and they are here together.
  bool HasWholeWarpHere();

 private:
  using Condition = PathConditions::Id;

  struct Ballot {
    Condition voters;
    Condition ayes;  // Where a lane is a member of the mask that it gets.
    std::vector<Variable> loops;
    bool is_of_whole_warp;      // Every lane of the warp took part, and got the same mask.
    bool may_span_trips;        // Lanes that were apart may have voted in different trips.
    std::set<Variable> agreed;  // Its mask, and other values that its members agree on.
  };

  void Note(const Variable& mask, const Expr& votes_yes, bool is_match);
  Variable Derive(const Variable& mask, Interval range);
  bool FlipByLane();

  Condition Here();
  bool Implies(Condition a, Condition b);
  // Whether the lanes in which `members` holds agree on `value`.
  bool Agree(const Ballot& ballot, Condition members, const Expr& value);
  bool IsCommon(const Ballot& ballot, const Variable& variable);
  bool AllCome(const Ballot& ballot, Condition members, Condition here);
  bool AreTogether(const Variable& mask);
  bool NamesLanesThatCome(const Expr& mask, Condition here);

  Thread& thread_;
  std::map<Variable, Ballot> ballots_;
  std::map<Variable, Variable> reversed_;  // With the mask that each is the BREV of.
  std::map<Variable, Variable> members_;   // With the mask that each is a lane of, unless it is 0.
  std::map<Variable, Expr> parts_of_unions_;
};

}  // namespace doorbell::verify
