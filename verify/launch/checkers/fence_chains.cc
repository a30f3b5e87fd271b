#include "verify/launch/checkers/fence_chains.h"

#include <algorithm>
#include <utility>

#include "verify/trace/second_thread.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

bool IsEarlierInCode(const void* first, const void* second) { return std::less()(first, second); }

const LoopEnd* EndOf(const Trace& trace, const Variable& trip) {
  for (const Event& event : trace.events) {
    const auto* end = std::get_if<LoopEnd>(&event);
    if (end != nullptr && end->trip == trip) return end;
  }
  return nullptr;
}

}  // namespace

bool Encloses(const std::vector<Variable>& outer, const std::vector<Variable>& inner) {
  return std::ranges::mismatch(outer, inner).in1 == outer.end();
}

FenceChains::FenceChains(const Leaders& leaders, Actor actor, Strength scope)
    : leaders_(leaders), actor_(std::move(actor)), scope_(scope) {
  for (const Event& event : leaders.launch().trace.events) {
    if (const auto* fence = std::get_if<Fence>(&event)) fences_.push_back(fence);
  }
}

std::optional<Sighting> FenceChains::SightingOf(const Access& read, const Expr& passes,
                                                const Access& access) const {
  if (Encloses(read.loops, access.loops)) {
    return Sighting{&read, nullptr, leaders_.In(actor_, All({read.guard, passes}))};
  }
  // It must wait in a loop of its own, on one address and in one phase.
  const Trace& trace = leaders_.launch().trace;
  const LoopEnd* wait = EndOf(trace, read.loops.back());
  SecondThread next_trip(trace, {read.loops.back()}, SharedBy::kThread);
  if (wait == nullptr || !Encloses({read.loops.begin(), read.loops.end() - 1}, access.loops) ||
      next_trip(read.offset) != read.offset ||
      next_trip(read.clock[kPhase]) != read.clock[kPhase]) {
    return std::nullopt;
  }
  // In a trip that skips the read, its value is free to fail the test. So this also shows that the
  // last trip makes the read.
  if (leaders_.Implies(1, passes) || !leaders_.Implies(Not(wait->repeats), passes)) {
    return std::nullopt;
  }
  return Sighting{&read, wait, leaders_.In(actor_, wait->guard)};
}

Expr FenceChains::IsBefore(const Moment& first, const Moment& second) const {
  const bool is_earlier = IsEarlierInCode(first.event, second.event);
  if (first.actor == second.actor) return is_earlier;
  // An exit lets a barrier open, and orders nothing.
  std::vector<Expr> exits_first;
  for (const Exit& exit : leaders_.launch().trace.exits()) {
    exits_first.push_back(
        All({leaders_.In(first.actor, exit.guard),
             LessEqual(leaders_.In(first.actor, exit.clock[kPhase]), first.phase)}));
  }
  return Any({All({is_earlier, Leaders::Is(actor_)}),
              All({Less(first.phase, second.phase), Not(Any(exits_first))})});
}

Expr FenceChains::IsFenced(const Moment& first, const Moment& second, Strength Fence::*half,
                           Fencing fencing) const {
  if (fencing == Fencing::kNone) return IsBefore(first, second);
  std::vector<Actor> fencers = {actor_};
  if (actor_ && fencing == Fencing::kSequential) fencers.emplace_back();
  std::vector<Expr> ways;
  for (const Fence* fence : fences_) {
    if (fence->*half < scope_ || (fencing == Fencing::kSequential && !fence->is_sequential) ||
        !Encloses(fence->loops, first.loops) || !Encloses(fence->loops, second.loops)) {
      continue;
    }
    for (const Actor& fencer : fencers) {
      const Moment moment = MomentOf(*fence, fencer);
      ways.push_back(All(
          {leaders_.In(fencer, fence->guard), IsBefore(first, moment), IsBefore(moment, second)}));
    }
  }
  return Any(ways);
}

Expr FenceChains::Releases(const Access& access, const Access& signal, Fencing fencing) const {
  // A copy goes on after its thread has passed a fence.
  if (access.part == Access::Part::kCopySource || access.IsAsync()) return 0;
  return IsFenced(MomentOf(access, std::nullopt), MomentOf(signal, actor_), &Fence::releases,
                  fencing);
}

// ptxas puts the acquire of an ld.acquire into the loop that repeats it.
bool FenceChains::FencesWhileWaiting(const Sighting& sighting, Fencing fencing) const {
  const Access& read = *sighting.read;
  return sighting.wait != nullptr && std::ranges::any_of(fences_, [&](const Fence* fence) {
           return fence->acquires >= scope_ && fence->loops == read.loops &&
                  (fencing != Fencing::kSequential || fence->is_sequential) &&
                  IsEarlierInCode(&read, fence) &&
                  leaders_.Implies(All({read.guard, Not(sighting.wait->repeats)}), fence->guard);
         });
}

Expr FenceChains::Acquires(const Sighting& sighting, const Access& access, Fencing fencing) const {
  if (access.uses_read_only_cache) return 0;
  Moment seen = MomentOf(*sighting.read, actor_);
  if (sighting.wait != nullptr) seen.event = sighting.wait;
  return All({sighting.happened,
              IsFenced(seen, MomentOf(access, std::nullopt), &Fence::acquires,
                       FencesWhileWaiting(sighting, fencing) ? Fencing::kNone : fencing)});
}

}  // namespace doorbell::verify
