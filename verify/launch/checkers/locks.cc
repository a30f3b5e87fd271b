#include "verify/launch/checkers/locks.h"

#include <algorithm>
#include <map>

#include "verify/launch/checkers/signal_places.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

using Kind = Update::Kind;

std::optional<Lock> Lock::Of(const Leaders& leaders, const Access& take) {
  const TracedLaunch& launch = leaders.launch();
  if (!take.update || take.loaded.empty()) return std::nullopt;
  Lock lock(leaders, take.update->kind == Kind::kSwap ? take.update->compared : 0);
  if (!lock.free_.IsConstant()) return std::nullopt;
  std::vector<const Access*> others;
  for (const Access& write : launch.trace.accesses()) {
    if (write.Writes() && !(CanSignalTogether(launch, take, write) && lock.Add(write))) {
      others.push_back(&write);
    }
  }
  if (lock.takes_.empty() || lock.takes_.front() != &take) return std::nullopt;
  lock.actor_ = leaders.LeaderOf(take);
  for (const auto* uses : {&lock.takes_, &lock.releases_}) {
    for (const Access* use : *uses) {
      if (lock.actor_ && leaders.LeaderOf(*use) != lock.actor_) lock.actor_.reset();
    }
  }
  for (const Access* one : lock.takes_) {
    // A first value must come before every take of the word, and this shows it for each.
    const auto disturbs = [&](const Access* write) { return MayDisturb(leaders, *write, *one); };
    if (std::ranges::any_of(others, disturbs)) return std::nullopt;
  }
  for (const Access* release : lock.releases_) {
    if (lock.WonBefore(*release, Fencing::kNone) != leaders.In(lock.actor_, release->offset)) {
      return std::nullopt;
    }
  }
  return lock;
}

bool Lock::Add(const Access& write) {
  const bool swaps = write.update && write.update->kind == Kind::kSwap;
  const std::optional<Expr> value = swaps ? write.update->operand : ValuePutBy(write);
  if (value == free_) {
    releases_.push_back(&write);
    return true;
  }
  if (!value || !write.update || !leaders_->Implies(write.guard, Not(Equal(*value, free_)))) {
    return false;
  }
  takes_.push_back(&write);
  return true;
}

FenceChains Lock::Chains() const {
  return {*leaders_, actor_, ScopeOfSignal(leaders_->launch(), first_take())};
}

std::optional<Expr> Lock::WonBefore(const Access& access, Fencing fencing) const {
  const FenceChains chains = Chains();
  const Expr happens = leaders_->In(std::nullopt, access.guard);
  std::map<Expr, Expr, ExprOrder> won;
  for (const Access* take : takes_) {
    // A swap that compares with another value may find the word free and leave it so.
    const bool can_win = take->loaded.size() == 1 && take < &access &&
                         (take->update->kind != Kind::kSwap || take->update->compared == free_);
    if (!can_win) continue;
    const std::optional<Sighting> win =
        chains.SightingOf(*take, Equal(Wrapped(take->loaded[0], 32), free_), access);
    if (!win) continue;
    std::vector<Expr> keeps = {chains.Acquires(*win, access, fencing)};
    for (const Access* release : releases_) {
      // In a loop that the take lies outside, a release may come before a later trip's access.
      const auto common = std::ranges::mismatch(release->loops, access.loops).in1;
      if (!Encloses({release->loops.begin(), common}, take->loops)) {
        keeps.emplace_back(0);
      } else if (take < release && release < &access) {
        const bool is_same_trip = common == release->loops.end();
        keeps.push_back(is_same_trip ? Not(leaders_->In(actor_, release->guard)) : 0);
      }
    }
    Expr& where = won[leaders_->In(actor_, take->offset)];
    where = Any({where, All(keeps)});
  }
  for (const auto& [address, where] : won) {
    if (leaders_->Implies(happens, where)) return address;
  }
  return std::nullopt;
}

bool Lock::PassesOnOrder(const Access& release, Fencing fencing) const {
  if (release.touch == Touch::kAtomic) return true;
  const FenceChains chains = Chains();
  std::vector<Expr> ways;
  for (const Access* take : takes_) {
    if (take < &release) ways.push_back(chains.Releases(*take, release, fencing));
  }
  return WonBefore(release, fencing) &&
         leaders_->Implies(leaders_->In(std::nullopt, release.guard), All(ways));
}

std::optional<Expr> Lock::HeldAround(const Access& access, Fencing fencing) const {
  std::optional<Expr> address = WonBefore(access, fencing);
  // What a leader has loaded has no name in the trace, by which to compare it with another's.
  if (!address || leaders_->HasStandIn(*address)) return std::nullopt;
  const FenceChains chains = Chains();
  for (const Access* release : releases_) {
    if (!PassesOnOrder(*release, fencing)) return std::nullopt;
    if (release < &access) continue;
    const Expr both =
        All({leaders_->In(std::nullopt, access.guard), leaders_->In(actor_, release->guard)});
    if (!leaders_->Implies(both, chains.Releases(access, *release, fencing))) return std::nullopt;
  }
  return address;
}

}  // namespace doorbell::verify
