#include "verify/launches.h"

#include <algorithm>

#include "verify/accesses.h"
#include "verify/cases.h"
#include "verify/concurrency.h"
#include "verify/control.h"
#include "verify/coverage.h"
#include "verify/launch_limits.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

// All that a summary depends on, and the slices' sizes if asked for.
std::vector<Expr> KeyOf(const Instance& launch, bool with_sizes) {
  std::vector<Expr> key = {launch.image, launch.dynamic_shared_bytes};
  if (with_sizes) key.push_back(launch.place.context.reached);
  key.insert(key.end(), launch.grid.begin(), launch.grid.end());
  key.insert(key.end(), launch.block.begin(), launch.block.end());
  for (const Argument& argument : launch.arguments) {
    key.insert(key.end(), {argument.position, SizeOf(argument.type), argument.bound.has_value()});
    key.push_back(!argument.bound ? argument.value : with_sizes ? argument.bound->bytes : 0);
  }
  return key;
}

}  // namespace

bool LaunchChecker::KeyOrder::operator()(const std::vector<Expr>& a,
                                         const std::vector<Expr>& b) const {
  return std::ranges::lexicographical_compare(a, b, ExprOrder());
}

bool LaunchChecker::CheckAccesses(const Instance& launch) {
  const auto& [kernel, hazard] = KernelOf(launch);
  prover_.Proved(kControl, launch.place);
  if (hazard) prover_.Refuted(kControl, launch.place, *hazard);
  opaque_.insert(&launch);
  if (!CheckLaunchLimits(kernel, launch, prover_)) return false;
  try {
    ForEachCase(launch, [&](const SummarisedLaunch& one) {
      Known& known = KnownOf(one.instance);
      known.in_bounds = known.in_bounds || CheckAccessBounds(one, prover_);
      CheckAlignment(one, prover_);
      CheckReadonly(program_, one, prover_);
    });
    opaque_.erase(&launch);
    return true;
  } catch (const Obstacle& obstacle) {
    prover_.CannotFollow(launch.place,
                         fmt::format("cannot tell what this launch touches: {}", obstacle.what()));
    return false;
  }
}

void LaunchChecker::CheckThreads(const Instance& launch) {
  if (opaque_.contains(&launch)) return;
  for (const ObligationKind kind : {kRace, kBarrier, kInitialized}) {
    prover_.Proved(kind, launch.place);
  }
  ForEachCase(launch, [&](const SummarisedLaunch& one) {
    if (Known& known = KnownOf(one.instance); !known.threads_safe) {
      const std::array proved = {CheckOwnRaces(one, prover_), CheckCollectives(one, prover_),
                                 CheckSharedInitialized(one, prover_)};
      known.threads_safe = std::ranges::all_of(proved, std::identity());
    }
    CheckAliasRaces(one, prover_);
  });
}

Effect LaunchChecker::EffectOf(const Instance& launch, size_t argument) {
  if (opaque_.contains(&launch)) return {.may_write = !launch.arguments[argument].bound->is_const};
  Effect effect;
  ForEachCase(launch, [&](const SummarisedLaunch& one) {
    for (const Access& access : one.summary.trace.accesses) {
      if (access.space == Space::kGlobal && access.argument == argument) {
        (access.writes ? effect.may_write : effect.may_read) = true;
      }
    }
  });
  return effect;
}

bool LaunchChecker::WritesWhole(const Instance& launch, size_t argument) {
  if (opaque_.contains(&launch)) return false;
  bool always = true;
  ForEachCase(launch, [&](const SummarisedLaunch& one) {
    const auto [whole, is_new] = KnownOf(one.instance).writes_whole.try_emplace(argument);
    if (is_new) whole->second = WritesWholeSlice(one, argument, prover_.solver());
    always = always && whole->second;
  });
  return always;
}

SummarisedLaunch LaunchChecker::Summarised(const Instance& launch) {
  const Kernel& kernel = KernelOf(launch).kernel;
  const std::vector<Expr> key = KeyOf(launch, false);
  auto found = summaries_.find(key);
  try {
    if (found == summaries_.end()) {
      found = summaries_.emplace(key, Summarise(kernel, launch, prover_.solver())).first;
    }
  } catch (const LimitError& error) {
    throw Obstacle(fmt::format("in the arithmetic of {}, {}", kernel.image.name, error.what()));
  }
  return {kernel, launch, found->second};
}

const LaunchChecker::DecodedKernel& LaunchChecker::KernelOf(const Instance& launch) {
  if (const auto found = kernels_.find(launch.image); found != kernels_.end()) return found->second;
  const Kernel kernel(program_.images[launch.image], *program_.target);
  return kernels_.emplace(launch.image, DecodedKernel{kernel, FindHazard(kernel)}).first->second;
}

LaunchChecker::Known& LaunchChecker::KnownOf(const Instance& launch) {
  return known_[KeyOf(launch, true)];
}

void LaunchChecker::ForEachCase(const Instance& launch,
                                const std::function<void(const SummarisedLaunch&)>& visit) {
  const SummarisedLaunch whole = Summarised(launch);
  std::set<Variable> mentioned;
  for (const Expr& part : KeyOf(launch, false)) mentioned.merge(part.Variables());
  if (mentioned.empty() || whole.summary.IsLinear()) return visit(whole);

  const std::vector<Variable> counters(mentioned.begin(), mentioned.end());
  const Int cases = CountCases(counters);
  if (cases > kCaseLimit) {
    throw Obstacle(fmt::format(
        "a stride changes with a loop variable or param, over more than {} iterations; keep the "
        "row length constant",
        kCaseLimit));
  }
  prover_.NoteMethod(fmt::format(
      "the launch on line {} was proved one iteration at a time, because a stride changes",
      launch.place.location.line));
  for (Int index = 0; index < cases; index += 1) {
    const Assignment fixed = NthCase(counters, index);
    visit(Summarised(launch.Substituted({fixed.begin(), fixed.end()})));
  }
}

}  // namespace doorbell::verify
