#include "verify/launch/checkers/families.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/int.h"
#include "verify/launch/checkers/rows.h"
#include "verify/trace/events.h"
#include "verify/trace/loaded_facts.h"
#include "verify/trace/second_thread.h"

namespace doorbell::verify {
namespace {

using Members = std::set<const Access*>;

// Names each family by its first member.
class FamilyNames {
 public:
  explicit FamilyNames(const HappensBefore& order) : order_(order) {}

  const Access* Of(const Access& access) {
    const Access*& name = names_[&access];
    if (name != nullptr) return name;
    std::vector<const Access*>& alike = by_terms_[access.offset - access.offset.constant()];
    const auto found = std::ranges::find_if(alike, [&](const Access* first) {
      return first->used == access.used && order_.HaveOneTime(*first, access);
    });
    return name = found != alike.end() ? *found : alike.emplace_back(&access);
  }

 private:
  const HappensBefore& order_;
  std::map<const Access*, const Access*> names_;
  std::map<Expr, std::vector<const Access*>, ExprOrder> by_terms_;
};

struct AnyMember {
  Expr offset;
  Expr guard;
};

AnyMember AnyOf(const Members& members, const std::string& name) {
  const Access& first = **members.begin();
  std::set<Int> constants;
  for (const Access* member : members) constants.insert(member->offset.constant());
  const Int least = *constants.begin();
  Int step = 0;
  for (const Int constant : constants) step = Gcd(step, constant - least);
  const Int last = step == 0 ? 0 : (*constants.rbegin() - least) / step;
  const Expr constant = least + Expr(Variable(name, {0, last})) * step;
  const Expr offset = first.offset - first.offset.constant() + constant;
  const auto is_guarded_alike = [&](const Access* member) { return member->guard == first.guard; };
  const bool has_one_guard = std::ranges::all_of(members, is_guarded_alike);
  if (has_one_guard && last + 1 == constants.size()) return {offset, first.guard};
  std::vector<Expr> choices;
  for (const Access* member : members) {
    choices.push_back(
        All({Equal(constant, member->offset.constant()), has_one_guard ? 1 : member->guard}));
  }
  return {offset, All({has_one_guard ? first.guard : 1, Any(choices)})};
}

std::pair<Members, Members> SidesOf(const std::vector<const AccessPair*>& pairs) {
  std::pair<Members, Members> sides;
  for (const AccessPair* pair : pairs) {
    sides.first.insert(&pair->a);
    sides.second.insert(&pair->b);
  }
  return sides;
}

}  // namespace

FamilySieve::FamilySieve(const TracedLaunch& launch, const HappensBefore& order,
                         const std::vector<AccessPair>& pairs, Solver& solver)
    : launch_(launch), order_(order), solver_(solver) {
  FamilyNames names(order);
  std::map<std::tuple<const Overlay*, const Access*, const Access*, bool, bool>, size_t> places;
  for (const AccessPair& pair : pairs) {
    // Beside a copy, it matters too which of the two comes first in a thread's own order.
    const std::tuple key(&pair.overlay, names.Of(pair.a), names.Of(pair.b), pair.lasts,
                         pair.lasts && &pair.a < &pair.b);
    const auto [place, is_new] = places.try_emplace(key, waiting_.size());
    if (is_new) waiting_.emplace_back();
    waiting_[place->second].pairs.push_back(&pair);
  }
  std::ranges::reverse(waiting_);
}

std::optional<AccessPair> FamilySieve::Next(const Expr& open) {
  while (!waiting_.empty() && !open.Is(0)) {
    Batch batch = std::move(waiting_.back());
    waiting_.pop_back();
    const Pairs& pairs = batch.pairs;
    if (pairs.empty()) continue;
    if (batch.is_whole || pairs.size() == 1) {
      Owner owner = OwnerOf(pairs, open);
      if (owner.is_one_thread) continue;
      batch.agreed = std::move(owner.digits);
    }
    AccessPair first = *pairs.front();
    first.agreed = batch.agreed;
    if (pairs.size() == 1) return first;
    const Answer::Status status = Ask(first, pairs, open);
    if (status == Answer::kFound) {
      Halve(std::move(batch));
    } else if (status == Answer::kUnknown) {
      // Its halves would each use up a quick budget too.
      for (auto pair = pairs.rbegin(); pair != pairs.rend(); ++pair) waiting_.push_back({{*pair}});
    }
  }
  return std::nullopt;
}

void FamilySieve::Drop(const std::function<bool(const AccessPair&)>& is_unwanted) {
  for (Batch& batch : waiting_) {
    std::erase_if(batch.pairs, [&](const AccessPair* pair) { return is_unwanted(*pair); });
  }
}

Answer::Status FamilySieve::AskQuickly(const AccessPair& pair, const Expr& open) const {
  return Ask(pair, {&pair}, open);
}

Owner FamilySieve::OwnerOf(const Pairs& pairs, const Expr& open) const {
  const AccessPair& first = *pairs.front();
  if (first.lasts) return {};  // A copy may race with its own thread.
  const auto [ours, theirs] = SidesOf(pairs);
  std::vector<PlacedAccess> accesses;
  for (const Access* access : ours) accesses.push_back({access});
  const bool has_one_origin = first.overlay.first == first.overlay.second;
  for (const Access* access : theirs) {
    if (has_one_origin && ours.contains(access)) continue;
    accesses.push_back({access, first.overlay.gap});
  }
  const bool within_phases = order_.StaysWithBlock(first.a) && order_.StaysWithBlock(first.b);
  return FindOwner(launch_.trace, accesses, All({open, first.overlay.premise}), within_phases,
                   solver_);
}

Answer::Status FamilySieve::Ask(const AccessPair& first, const Pairs& pairs,
                                const Expr& open) const {
  const auto [ours, theirs] = SidesOf(pairs);
  const AnyMember a = AnyOf(ours, "member of one family");
  const AnyMember b = AnyOf(theirs, "member of the other family");
  SecondThread other = first.MakerOfB(launch_.trace);
  const Expr distance = first.overlay.gap + other(b.offset) - a.offset;
  const Interval window = first.Window();
  const auto falls_between = [&](const Rows& rows) { return FallsBetweenRows(rows, window); };
  if (!distance.Range().Meets(window) || std::ranges::any_of(InRows(distance), falls_between)) {
    return Answer::kNone;
  }
  const Expr meet = All({open, first.overlay.premise, a.guard, other(b.guard),
                         Between(window.least, distance, window.most),
                         order_.Unordered(first.a, first.lasts, first.b, other)});
  return solver_.FindQuickly(All({meet, LoadedFacts(launch_.trace, launch_.inputs, meet, other)}))
      .status;
}

// Along the larger of its two families.
void FamilySieve::Halve(Batch batch) {
  Pairs& pairs = batch.pairs;
  const auto [ours, theirs] = SidesOf(pairs);
  const bool is_by_ours = ours.size() >= theirs.size();
  const Members& side = is_by_ours ? ours : theirs;
  const Access* middle = *std::next(side.begin(), std::ssize(side) / 2);
  const auto later = std::stable_partition(pairs.begin(), pairs.end(), [&](const AccessPair* pair) {
    return (is_by_ours ? &pair->a : &pair->b) < middle;
  });
  waiting_.push_back({Pairs(later, pairs.end()), false, batch.agreed});
  waiting_.push_back({Pairs(pairs.begin(), later), false, batch.agreed});
}

}  // namespace doorbell::verify
