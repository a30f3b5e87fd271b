#include "compiler/root_causes.h"
#include "base/diagnostic.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "program/verdict.h"

#include <algorithm>
#include <map>
#include <set>

namespace doorbell {
namespace {

using enum ObligationKind;
using PlaceKey = Location::OrderKey;

bool Fails(const Obligation& obligation) { return obligation.verdict >= Verdict::kUnknown; }

// The temps and outputs that are declared at each place, or that the launches there are given.
std::map<PlaceKey, std::set<size_t>> UndefinedBuffersByPlace(const Program& program) {
  std::map<PlaceKey, std::set<size_t>> by_place;
  const auto add = [&](const Location& place, size_t buffer) {
    if (StartsUndefined(program.buffers[buffer].role)) by_place[place.Key()].insert(buffer);
  };
  for (size_t i = 0; i < program.buffers.size(); ++i) add(program.buffers[i].location, i);
  ForEachWrittenLaunch(program.body, [&](const Launch& launch) {
    for (const Argument& argument : launch.arguments) {
      if (argument.bound) add(program.sites[launch.site].location, argument.bound->buffer);
    }
  });
  return by_place;
}

}  // namespace

void MarkConsequences(verify::Verification& verification) {
  if (verification.verdict < Verdict::kUnknown) return;
  auto buffers_at = UndefinedBuffersByPlace(verification.claims->program);
  std::set<PlaceKey> refuted;
  std::set<PlaceKey> astray;  // Launches whose accesses may go anywhere.
  std::set<size_t> in_doubt;  // The buffers of either.
  for (const Obligation& obligation : verification.obligations) {
    const PlaceKey place = obligation.location.Key();
    if (obligation.verdict == Verdict::kRefuted) {
      refuted.insert(place);
    } else if (obligation.kind == kBounds && Fails(obligation)) {
      astray.insert(place);
    } else {
      continue;
    }
    in_doubt.insert(buffers_at[place].begin(), buffers_at[place].end());
  }
  for (Obligation& obligation : verification.obligations) {
    if (obligation.verdict != Verdict::kUnknown) continue;
    const PlaceKey place = obligation.location.Key();
    const bool rests_on_indices = obligation.kind == kAlignment || obligation.kind == kRace ||
                                  obligation.kind == kInitialized;
    const bool reads_what_is_in_doubt =
        obligation.kind == kInitialized &&
        std::ranges::any_of(buffers_at[place], [&](size_t b) { return in_doubt.contains(b); });
    // Where `bounds` is itself a consequence, the kind that says why must stay.
    const bool bounds_says_why = std::ranges::any_of(verification.obligations, [&](auto& other) {
      return other.kind == kBounds && !other.is_consequence && other.location.Key() == place;
    });
    obligation.is_consequence |=
        refuted.contains(place) ||
        (astray.contains(place) ? rests_on_indices && bounds_says_why : reads_what_is_in_doubt);
  }
}

std::vector<const Obligation*> FindingsInOrder(const verify::Verification& verification) {
  std::vector<const Obligation*> findings;
  for (const Obligation& obligation : verification.obligations) {
    if (obligation.verdict == Verdict::kProved || obligation.is_consequence) continue;
    findings.push_back(&obligation);
  }
  std::ranges::stable_sort(findings, {}, [](const Obligation* finding) {
    const bool is_of_whole_buffer = finding->kind == kInitialized && finding->kernel.empty();
    return std::pair(finding->verdict != Verdict::kRefuted, is_of_whole_buffer);
  });
  return findings;
}

}  // namespace doorbell
