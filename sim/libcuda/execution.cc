#include "sim/libcuda/execution.h"

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "program/supervision/messages.h"
#include "program/target/system_function.h"
#include "sim/core/fault.h"
#include "sim/core/options.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/backup.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/findings.h"
#include "sim/libcuda/journal.h"
#include "sim/libcuda/kernel_build.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/launch_findings.h"
#include "sim/libcuda/launch_proof.h"
#include "sim/libcuda/modules.h"
#include "sim/libcuda/repeats.h"
#include "sim/libcuda/supervisor_link.h"
#include "sim/machine/gpu.h"
#include "sim/monitor/monitor.h"
#include "sim/monitor/touches.h"

namespace doorbell::libcuda {
namespace {

using sim::Touches;
using supervision::Outcome;

// What earlier launches leave for later ones.
struct History {
  std::map<CUfunction, KernelBuild> builds;
  Repeats repeats;
  std::set<std::string> reported_proofs;  // By digest.
};

History& TheHistory() {
  static History& history = *new History;  // Never destroyed, as the driver is not.
  return history;
}

sim::DecodedBuild& DecodedBuildOf(const KernelLaunch& launch) {
  constexpr size_t kMostKept = 64;
  auto& builds = TheHistory().builds;
  if (builds.size() == kMostKept && !builds.contains(launch.function)) builds.clear();
  return builds[launch.function].For(launch);
}

sim::Checks ChecksFor(const supervision::LaunchAnswer& answer) {
  const bool watches_all = IsSupervised() && !answer.is_proved;
  // The monitor's latencies are partly inferred, so it judges only what the prover has refuted.
  const bool doubts_control =
      std::ranges::any_of(answer.doubts, [](const supervision::Doubt& doubt) {
        return doubt.kind == "control" && doubt.strength != supervision::Doubt::Strength::kUnknown;
      });
  return {.race = watches_all,
          .barrier = watches_all,
          .control = doubts_control,
          .is_proved = answer.is_proved,
          .goes_on_after_race = true,
          .tolerates_unwritten_shared = true,
          .tolerates_padding = true,
          .tolerates_missing_fences = true};
}

// One launch on the simulator.
class WatchedRun {
 public:
  WatchedRun(const KernelLaunch& launch, const LaunchProof& proof, Precision precision)
      : launch_(launch),
        function_(TheDriver().functions.At(launch.function)),
        proof_(proof),
        effect_{.precision = precision} {
    std::ranges::copy_if(proof.reachable, std::back_inserter(allocations_),
                         [](const Allocation* allocation) { return !allocation->is_freed; });
    std::ranges::sort(allocations_, {},
                      [](const Allocation* allocation) { return allocation->region.base; });
    for (const Allocation* allocation : allocations_) {
      Touches& touches = touches_.emplace_back(allocation->region, precision == Precision::kBytes);
      if (MayRunAgain()) touches.before_change = [=, this] { before_.Keep(allocation->region); };
    }
  }

  LaunchEffect Run() && {
    sim::Monitor monitor;
    monitor.BeginLaunch(Grants(), shared_bytes(), ChecksFor(proof_.answer));
    try {
      effect_.duration = DurationOf(sim::Submit(DecodedBuildOf(launch_), DeviceMemory(), monitor,
                                                {.is_cooperative = launch_.is_cooperative}));
      effect_.outcome = proof_.answer.is_proved ? Outcome::kProved : Outcome::kChecked;
      // A read that comes too early, in a race, is no second fault.
      if (const auto& read = monitor.first_unwritten_shared();
          read && IsSupervised() && !monitor.first_race()) {
        JudgeUnwrittenShared(*read);
      }
    } catch (const sim::Fault& fault) {
      effect_.outcome = ReportFault(launch_, fault);
      TheDriver().sticky = ResultOf(fault.kind());
    }
    if (monitor.first_race()) effect_.outcome = ReportFault(launch_, *monitor.first_race());
    NoteTouches();
    if (TheDriver().sticky == CUDA_SUCCESS) OfferAsRepeat();
    return std::move(effect_);
  }

 private:
  uint64_t shared_bytes() const {
    return uint64_t{function_.image->shared_bytes} + launch_.dynamic_shared_bytes;
  }
  // What a launch does to malloc's heap cannot be undone.
  bool MayRunAgain() const {
    return IsSupervised() && !DeviceMemory().heap && !proof_.answer.is_proved &&
           shared_bytes() != 0;
  }

  // Correct code often loads a whole tile, and throws away the part that nothing wrote. So such a
  // read is a fault only if other bytes there give another result.
  void JudgeUnwrittenShared(const sim::Fault& read) {
    if (!MayRunAgain() || !before_.is_whole()) return RemarkOnFault(launch_, read);
    // One is zero, for a flag. The other is large as any type, for a maximum.
    if (IsSameWithPoison(0) && IsSameWithPoison(0x5A)) return;
    effect_.outcome = ReportFault(launch_, read);
  }

  // Memory ends as the first run left it.
  bool IsSameWithPoison(uint8_t poison) {
    std::vector<sim::Grant> grants = Grants();
    for (sim::Grant& grant : grants) grant = {.bytes = grant.bytes};
    sim::Monitor monitor;
    monitor.BeginLaunch(std::move(grants), shared_bytes(), {.tolerates_unwritten_shared = true});
    Backup first_result = before_;
    first_result.Swap();
    bool is_same = false;
    try {
      sim::Submit(DecodedBuildOf(launch_), DeviceMemory(), monitor,
                  {.is_cooperative = launch_.is_cooperative,
                   .shared_poison = poison,
                   .print = [](std::string_view) {}});
      is_same = first_result.MatchesMemory();
    } catch (const sim::Fault&) {
      // The poison has reached an address or a branch.
    }
    first_result.Swap();
    return is_same;
  }

  std::vector<sim::Grant> Grants() {
    std::vector<sim::Grant> grants;
    for (size_t i = 0; i < allocations_.size(); ++i) {
      Allocation& allocation = *allocations_[i];
      const bool watches_reads = IsSupervised() && !allocation.is_all_written;
      grants.push_back({.bytes = allocation.region,
                        .text = Describe(allocation),
                        .buffer_base = allocation.region.base,
                        .written = watches_reads ? &allocation.written : nullptr,
                        .touches = &touches_[i]});
    }
    return grants;
  }

  // An atomic is a strong write.
  static bool MayRead(const Touches& touches) {
    return touches.Has(Touches::kRead) || touches.Has(Touches::kStrongRead) ||
           touches.Has(Touches::kStrongWrite);
  }

  void NoteTouches() {
    auto& [read, written, strong, strong_writes] = effect_.footprint;
    for (size_t i = 0; i < allocations_.size(); ++i) {
      const Touches& touches = touches_[i];
      std::ranges::copy(touches.RegionsOf(Touches::kRead), std::back_inserter(read));
      std::ranges::copy(touches.RegionsOf(Touches::kWrite), std::back_inserter(written));
      std::ranges::copy(touches.StrongRegions(), std::back_inserter(strong));
      std::ranges::copy(touches.RegionsOf(Touches::kStrongWrite),
                        std::back_inserter(strong_writes));
      if (touches.has_writes()) NoteChange(*allocations_[i]);
    }
  }

  void NoteChange(Allocation& allocation) const {
    ++allocation.version;
    // Reads of memory that is all written go faster. The search for a gap must not cost more than
    // the launch did.
    constexpr uint64_t kBytesSearchedPerInstruction = 4096;
    if (!allocation.is_all_written &&
        allocation.region.bytes / kBytesSearchedPerInstruction <= effect_.duration) {
      allocation.is_all_written =
          !IsSupervised() || !allocation.written.FirstUnwritten(allocation.region.bytes);
    }
  }

  void OfferAsRepeat() const {
    // Touches of malloc's heap are not recorded.
    if (DeviceMemory().heap && !proof_.answer.knows_pointers) return;
    if (std::ranges::any_of(function_.image->system_calls, [](SystemFunction call) {
          return call != SystemFunction::kAssertFail;
        })) {
      return;
    }
    const uint64_t constants = TheDriver().modules.At(function_.module).constants;
    std::vector<Allocation*> used;
    for (size_t i = 0; i < allocations_.size(); ++i) {
      const bool reads = MayRead(touches_[i]) || allocations_[i]->region.base == constants;
      const bool changes = touches_[i].has_writes();
      if (!reads && !changes) continue;
      if ((reads && changes) || allocations_[i]->IsHostVisible()) return;
      used.push_back(allocations_[i]);
    }
    TheHistory().repeats.Keep(launch_, used, effect_);
  }

  const KernelLaunch& launch_;
  const Function& function_;
  const LaunchProof& proof_;
  std::vector<Allocation*> allocations_;  // The live ones that it may touch, by address.
  std::deque<Touches> touches_;           // One for each of those.
  Backup before_;
  LaunchEffect effect_;
};

std::set<const Allocation*> OnlyRead(const Footprint& footprint) {
  std::set<const Allocation*> allocations;
  for (const Region& read : footprint.read) allocations.insert(AllocationNear(read.base));
  for (const auto* changes : {&footprint.written, &footprint.strong}) {
    for (const Region& changed : *changes) allocations.erase(AllocationNear(changed.base));
  }
  return allocations;
}

}  // namespace

std::vector<Allocation*> MayTouch(const KernelLaunch& launch) { return ProofOf(launch).reachable; }

Footprint Execute(const KernelLaunch& launch, Precision precision) {
  Driver& driver = TheDriver();
  History& history = TheHistory();
  ++driver.launches;
  const LaunchProof proof = ProofOf(launch);
  JournalBeforeLaunch(launch);
  const LaunchEffect* earlier = history.repeats.Find(launch, precision);
  LaunchEffect effect = earlier != nullptr ? *earlier : WatchedRun(launch, proof, precision).Run();
  // A repeat may have been proved since its first run.
  if (effect.outcome == Outcome::kChecked && proof.answer.is_proved) {
    effect.outcome = Outcome::kProved;
  }
  const Function& function = driver.functions.At(launch.function);
  driver.contexts.At(function.context).clock += effect.duration;
  if (IsSupervised()) {
    if (effect.outcome <= Outcome::kChecked &&
        history.reported_proofs.insert(proof.digest).second) {
      effect.outcome = ReportProof(launch, proof.answer.is_proved
                                               ? proof
                                               : ProofAfterRun(launch, OnlyRead(effect.footprint)));
    }
    Tell(supervision::LaunchEnded{launch.number, proof.digest, function.image->name,
                                  launch.geometry.grid, launch.geometry.block, effect.outcome});
  }
  JournalAfterLaunch(launch, effect.footprint, /*is_repeat=*/earlier != nullptr);
  return std::move(effect.footprint);
}

}  // namespace doorbell::libcuda
