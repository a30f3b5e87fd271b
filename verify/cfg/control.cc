#include "verify/cfg/control.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "encoder/sass/dependence.h"
#include "encoder/sass/flight.h"
#include "encoder/sass/instruction.h"
#include "verify/cfg/operand_reuse.h"
#include "verify/cfg/timed_code.h"

namespace doorbell::verify {
namespace {

using sass::Rules;
using sass::Timed;

// Where a path from the producer has got to.
struct Path {
  int at;
  sass::Flight flight;
  bool guard_holds;  // The producer's guard has not been written since.

  friend auto operator<=>(const Path&, const Path&) = default;
};

// Follows every path from one instruction until that has landed.
class Search {
 public:
  Search(const TimedCode& code, int producer)
      : code_(code), producer_(producer), first_(code[producer]) {}

  std::optional<Hazard> Run(Rules rules) const {
    const Path start{producer_, sass::Flight(first_, rules, code_.count_limits),
                     !WritesGuard(first_)};
    std::set<Path> seen;
    for (std::vector<Path> open = {start}; !open.empty();) {
      const Path last = open.back();
      open.pop_back();
      for (const int next : code_.successors[last.at]) {
        if (!code_.Has(next)) continue;
        const Timed& second = code_[next];
        Path path{next, last.flight, last.guard_holds};
        path.flight.AwaitScoreboardsOf(second);
        if (auto hazard = Check(path)) return hazard;
        path.flight.Pass(second, second.instruction.guard == sass::kPt);
        if (path.flight.HasLanded()) continue;
        path.guard_holds &= !WritesGuard(second);
        if (!code_.IsJoin(next) || seen.insert(path).second) open.push_back(path);
      }
    }
    return std::nullopt;
  }

 private:
  bool WritesGuard(const Timed& timed) const {
    const sass::Operand& guard = first_.instruction.guard;
    return timed.writes[sass::BitOf({guard.kind, guard.value})];
  }

  std::optional<Hazard> Check(const Path& path) const {
    const Timed& second = code_[path.at];
    const std::optional<int> needed = path.flight.MissedDistance(second);
    if (!needed && !path.flight.MissesWait(second)) return std::nullopt;
    if (first_.instruction.guard == !sass::kPt) return std::nullopt;
    if (NoLaneRunsBoth(path)) {
      // The cache may keep the old value even for the lanes that the guard leaves out.
      if ((KeptForReuse(second) & first_.writes).none()) return std::nullopt;
      return Hazard{Hazard::Kind::kStaleReuse, path.at, producer_};
    }
    if (!needed) return Hazard{Hazard::Kind::kNoWait, producer_, path.at};
    return Hazard{Hazard::Kind::kTooSoon, producer_, path.at, path.flight.cycles(), *needed};
  }

  bool NoLaneRunsBoth(const Path& path) const {
    const sass::Operand& guard = code_[path.at].instruction.guard;
    return guard == !sass::kPt || (path.guard_holds && guard == !first_.instruction.guard);
  }

  const TimedCode& code_;
  int producer_;
  const Timed& first_;
};

std::optional<Hazard> WorstHazardFrom(const TimedCode& code, int producer) {
  const Search search(code, producer);
  if (const std::optional<Hazard> hazard = search.Run(Rules::kAll)) {
    std::optional<Hazard> published = search.Run(Rules::kPublished);
    if (!published || published->kind == Hazard::Kind::kStaleReuse) return hazard;
    published->is_certain = true;
    return published;
  }
  const std::optional<int> breaker = FindReuseBreaker(code, producer);
  if (!breaker) return std::nullopt;
  return Hazard{Hazard::Kind::kStaleReuse, producer, *breaker};
}

std::string Describe(const Hazard& hazard, const Kernel& kernel) {
  const std::string first = kernel.Describe(hazard.first);
  const std::string second = kernel.Describe(hazard.second);
  if (hazard.kind == Hazard::Kind::kTooSoon) {
    return fmt::format("{} issues {} cycles after {}, but needs {}", second, hazard.distance, first,
                       hazard.needed);
  }
  if (hazard.kind == Hazard::Kind::kNoWait) {
    return fmt::format("{} does not wait for {}", second, first);
  }
  return fmt::format("the operand that {} keeps with .reuse may go stale at {}", first, second);
}

}  // namespace

std::vector<Hazard> FindHazards(const sass::Code& code,
                                const std::vector<std::vector<int>>& successors,
                                const Target& target) {
  const TimedCode timed(code, successors, target);
  std::vector<Hazard> hazards;
  for (int at = 0; at < std::ssize(code); ++at) {
    if (!timed.Has(at)) continue;
    if (const std::optional<Hazard> hazard = WorstHazardFrom(timed, at)) hazards.push_back(*hazard);
  }
  return hazards;
}

std::optional<ControlFinding> CheckControl(const Kernel& kernel) {
  const std::vector<Hazard> hazards = FindHazards(kernel.code, kernel.successors, kernel.target);
  if (hazards.empty()) return std::nullopt;
  const Hazard& worst = *std::ranges::max_element(hazards, {}, &Hazard::is_certain);
  const std::string what = Describe(worst, kernel);
  if (kernel.image.is_from_ptxas) {
    return ControlFinding{
        false, what + "; ptxas wrote this code, so doorbell's latency table may be at fault"};
  }
  if (worst.is_certain) return ControlFinding{true, what};
  return ControlFinding{false, what + ", by a rule that is only inferred from what ptxas writes"};
}

}  // namespace doorbell::verify
