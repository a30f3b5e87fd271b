#include "verify/exec/ballots.h"

#include <algorithm>

#include "encoder/sass/instruction.h"
#include "program/target/target.h"
#include "verify/exec/collectives.h"
#include "verify/exec/convergence.h"
#include "verify/exec/recorder.h"
#include "verify/trace/clock.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Op;

// The entry for `value`, if that is a variable and has one.
template <typename Map>
auto* EntryOf(Map& map, const Expr& value) {
  const bool is_variable =
      value.AsAtom() != nullptr && value.AsAtom()->kind == Atom::Kind::kVariable;
  const auto found = is_variable ? map.find(*value.Variables().begin()) : map.end();
  return found != map.end() ? &*found : nullptr;
}

// A condition on which `value` makes a choice at its top.
std::optional<Expr> ChoiceIn(const Expr& value) {
  for (const Term& term : value.terms()) {
    const Atom& atom = *term.factors.back();
    if (atom.kind == Atom::Kind::kSelect) return atom.operands[0];
  }
  return std::nullopt;
}

}  // namespace

void Ballots::NoteBallot(const Variable& mask, const Expr& votes_yes) {
  Note(mask, votes_yes, /*is_match=*/false);
}

void Ballots::NoteMatch(const Variable& mask) { Note(mask, 1, /*is_match=*/true); }

void Ballots::Note(const Variable& mask, const Expr& votes_yes, bool is_match) {
  Recorder& recorder = thread_.recorder();
  PathConditions& paths = recorder.paths;
  const bool is_one_mask = !is_match && !thread_.state().lanes.MayBeApart();
  const Condition voters = Here();
  ballots_.emplace(mask, Ballot{.voters = voters,
                                .ayes = paths.Both(voters, paths.Where(votes_yes)),
                                .loops = recorder.loops,
                                .is_of_whole_warp = is_one_mask && !recorder.opaque.DiffersByLane(
                                                                       paths.ToExpr(voters)),
                                .may_span_trips = !is_one_mask && !recorder.loops.empty(),
                                .agreed = {mask}});
}

void Ballots::NoteAgreement(const Expr& mask, const Variable& value) {
  if (auto* ballot = EntryOf(ballots_, mask)) ballot->second.agreed.insert(value);
}

std::optional<Expr> Ballots::OwnPartOf(const Expr& all) const {
  const auto* part = EntryOf(parts_of_unions_, all);
  return part != nullptr ? std::optional(part->second) : std::nullopt;
}

bool Ballots::Compute() {
  const sass::Instruction& in = thread_.instruction();
  if (ballots_.empty()) return false;
  if (in.op == Op::kLop3) return FlipByLane();
  if ((in.op != Op::kBrev && in.op != Op::kFlo) || in.b.negated) return false;
  const Expr operand = thread_.Read(in.b);
  const auto* ballot = EntryOf(ballots_, operand);
  const auto* reversed = EntryOf(reversed_, operand);
  if (in.op == Op::kBrev) {
    if (ballot == nullptr) return false;
    const Variable result = Derive(ballot->first, {0, UINT32_MAX});
    reversed_.emplace(result, ballot->first);
    thread_.Write(in.d, 0, result);
    return true;
  }
  // The highest member, or the lowest.
  if (in.is_signed != 0 || (in.from_top ? reversed == nullptr : ballot == nullptr)) return false;
  const Variable& mask = in.from_top ? reversed->second : ballot->first;
  const bool has_member = Implies(Here(), ballots_.at(mask).ayes);
  const Variable result = Derive(mask, {has_member ? 0 : -1, kWarpSize - 1});
  members_.emplace(result, mask);
  thread_.Write(in.d, 0, result);
  return true;
}

// `ballot ^ (p ? 0 : ~0)` is how lanes that voted no get a mask of their own.
bool Ballots::FlipByLane() {
  constexpr int kXorOfAAndB = 0x3c;
  const sass::Instruction& in = thread_.instruction();
  if (in.truth_table != kXorOfAAndB || !in.predicate_out.IsHardwired()) return false;
  Expr mask = thread_.Read(in.a);
  Expr flip = thread_.Read(in.b);
  if (EntryOf(ballots_, mask) == nullptr) std::swap(mask, flip);
  const Expr steps = flip - flip.constant();
  if (EntryOf(ballots_, mask) == nullptr || flip.IsConstant()) return false;
  // It takes two values if it is one choice between constants, or a multiple of one test.
  const std::optional<Expr> choice = ChoiceIn(flip);
  const Int step = steps.terms().front().coefficient;
  const Expr test = choice.value_or(steps / step);
  const Expr if_true = choice ? flip.Choosing(test, true) : flip.constant() + step;
  const Expr if_false = choice ? flip.Choosing(test, false) : flip.constant();
  const bool is_two_valued =
      choice || (steps.terms().size() == 1 && test.Range() == Interval{0, 1});
  if (!is_two_valued || !if_true.IsConstant() || !if_false.IsConstant()) return false;
  const auto flipped = [&](const Expr& by) { return thread_.Logic(kXorOfAAndB, mask, by, 0); };
  thread_.Write(in.d, 0, Select(test, flipped(if_true), flipped(if_false)));
  return true;
}

// A function of `mask`.
Variable Ballots::Derive(const Variable& mask, Interval range) {
  Variable derived = thread_.recorder().opaque.Make(range, SharedBy::kAll, {mask});
  Convergence::Lanes& lanes = thread_.state().lanes;
  if (lanes.PartedSince(mask)) Convergence::NoteGroupValue(lanes, derived);
  return derived;
}

Ballots::Condition Ballots::Here() {
  return thread_.recorder().Reach(thread_.state(), TakingPart(thread_));
}

bool Ballots::Implies(Condition a, Condition b) {
  PathConditions& paths = thread_.recorder().paths;
  return paths.Both(a, paths.Unless(b)) == PathConditions::kNever;
}

bool Ballots::IsCommon(const Ballot& ballot, const Variable& variable) {
  if (ballot.agreed.contains(variable)) return true;
  const Recorder& recorder = thread_.recorder();
  const auto opaque = recorder.trace.opaque.find(variable);
  if (opaque == recorder.trace.opaque.end()) {
    return !recorder.opaque.DiffersByLane(variable) &&
           !(ballot.may_span_trips && std::ranges::count(ballot.loops, variable) > 0);
  }
  return opaque->second.scope >= (ballot.may_span_trips ? SharedBy::kAll : SharedBy::kWarp) &&
         std::ranges::all_of(opaque->second.depends_on,
                             [&](const Variable& input) { return IsCommon(ballot, input); });
}

bool Ballots::Agree(const Ballot& ballot, Condition members, const Expr& value) {
  Recorder& recorder = thread_.recorder();
  PathConditions& paths = recorder.paths;
  const Expr among_members = value.Range() == Interval{0, 1}
                                 ? paths.ToExpr(paths.Given(paths.Where(value), members))
                                 : value;
  return (!ballot.may_span_trips && !recorder.opaque.DiffersByLane(among_members)) ||
         std::ranges::all_of(among_members.Variables(),
                             [&](const Variable& variable) { return IsCommon(ballot, variable); });
}

// This lane is a member and is here. So are the others, if they agree on whether they come, and if
// no barrier of the block holds some of them up.
bool Ballots::AllCome(const Ballot& ballot, Condition members, Condition here) {
  PathConditions& paths = thread_.recorder().paths;
  return Agree(ballot, members, paths.ToExpr(paths.Given(here, members))) &&
         !thread_.recorder().opaque.DiffersByLane(thread_.state().clock()[kPhase]);
}

bool Ballots::AreTogether(const Variable& mask) {
  const Ballot& ballot = ballots_.at(mask);
  // What parts lanes late in one trip is not yet known early in the next.
  if (ballot.loops != thread_.recorder().loops) return false;
  const auto are_common = [&](const std::vector<Expr>& causes) {
    return std::ranges::all_of(
        causes, [&](const Expr& cause) { return Agree(ballot, ballot.ayes, cause); });
  };
  const Convergence::Lanes& lanes = thread_.state().lanes;
  const std::optional<std::vector<Expr>> since = lanes.PartedSince(mask);
  return (since && are_common(*since)) || are_common(lanes.causes());
}

bool Ballots::NamesLanesThatCome(const Expr& mask) {
  return !ballots_.empty() && NamesLanesThatCome(mask, Here());
}

// A mask that is chosen among several is taken case by case, as if each had its own instruction.
bool Ballots::NamesLanesThatCome(const Expr& mask, Condition here) {
  Recorder& recorder = thread_.recorder();
  PathConditions& paths = recorder.paths;
  if (here == PathConditions::kNever) return true;
  if (const auto* entry = EntryOf(ballots_, mask)) {
    const Ballot& ballot = entry->second;
    return Implies(here, ballot.ayes) && AllCome(ballot, ballot.ayes, here);
  }
  if (const auto* entry = EntryOf(ballots_, UINT32_MAX - mask)) {
    const Ballot& ballot = entry->second;
    const Condition noes = paths.Both(ballot.voters, paths.Unless(ballot.ayes));
    return ballot.is_of_whole_warp && Implies(here, noes) && AllCome(ballot, noes, here);
  }
  if (mask.Is(UINT32_MAX)) {
    if (recorder.opaque.DiffersByLane(thread_.state().clock()[kPhase])) return false;
    if (!recorder.opaque.DiffersByLane(paths.ToExpr(here))) return true;
    // Where a ballot of the whole warp is all ayes or all noes, every lane has voted as this one.
    return std::ranges::any_of(paths.ToExpr(here).Variables(), [&](const Variable& votes) {
      if (!ballots_.contains(votes)) return false;
      const Ballot& ballot = ballots_.at(votes);
      const auto all_come = [&](Condition side) {
        return AllCome(ballot, side, paths.Both(here, side));
      };
      return ballot.is_of_whole_warp && Implies(here, ballot.voters) && all_come(ballot.ayes) &&
             all_come(paths.Both(ballot.voters, paths.Unless(ballot.ayes))) &&
             thread_.CannotArriveWith(
                 All({paths.ToExpr(here), Less(0, votes), Less(votes, UINT32_MAX)}));
    });
  }
  const std::optional<Expr> choice = ChoiceIn(mask);
  if (!choice) return false;
  const Condition holds = paths.Where(*choice);
  return NamesLanesThatCome(mask.Choosing(*choice, true), paths.Both(here, holds)) &&
         NamesLanesThatCome(mask.Choosing(*choice, false), paths.Both(here, paths.Unless(holds)));
}

bool Ballots::NamesLanesThatAreHere(const Expr& mask) {
  const auto* ballot = EntryOf(ballots_, mask);
  return ballot != nullptr && NamesLanesThatCome(mask) && AreTogether(ballot->first);
}

bool Ballots::IsLaneThatIsHere(const Expr& lane) {
  const auto* member = EntryOf(members_, lane);
  return member != nullptr && NamesLanesThatAreHere(member->second);
}

bool Ballots::HasWholeWarpHere() {
  if (ballots_.empty()) return false;
  PathConditions& paths = thread_.recorder().paths;
  return std::ranges::any_of(paths.ToExpr(Here()).Variables(), [&](const Variable& mask) {
    return ballots_.contains(mask) && Implies(Here(), paths.Where(Equal(mask, UINT32_MAX))) &&
           NamesLanesThatAreHere(mask);
  });
}

}  // namespace doorbell::verify
