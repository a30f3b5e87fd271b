#include "verify/plan/tree_match.h"

#include "base/element_type.h"
#include "base/int.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;
using schedule::Slot;

// What the tree says of one template.
struct Claim {
  const schedule::LaunchTemplate* launch;
  std::vector<RepeatSpan> repeats;
  std::vector<std::pair<size_t, schedule::Adjustment>> adjustments;  // With their repeats' depths.
};

// Returns false if an adjustment names no launch of its body.
bool Flatten(const schedule::Node& node, size_t depth, std::vector<Claim>& claims) {
  for (const schedule::Node* part : schedule::Sequence(node)) {
    const auto* repeat = std::get_if<schedule::Repeat>(part);
    if (repeat == nullptr) {
      claims.push_back({&std::get<schedule::LaunchTemplate>(*part)});
      continue;
    }
    const size_t first = claims.size();
    if (!Flatten(*repeat->body, depth + 1, claims)) return false;
    for (size_t i = first; i < claims.size(); ++i) {
      claims[i].repeats.insert(claims[i].repeats.begin(),
                               {first, claims.size() - 1, repeat->count});
    }
    for (const schedule::Adjustment& adjustment : repeat->adjustments) {
      if (adjustment.launch >= claims.size() - first) return false;
      claims[first + adjustment.launch].adjustments.emplace_back(depth, adjustment);
    }
  }
  return true;
}

bool SameShape(const Claim& claim, const Instance& instance) {
  const schedule::LaunchTemplate& launch = *claim.launch;
  return claim.repeats == instance.repeats && launch.site == instance.site &&
         launch.image == instance.image && launch.grid == instance.grid &&
         launch.block == instance.block && launch.shared_bytes == instance.dynamic_shared_bytes;
}

struct Rolled {
  Expr value;
  std::vector<size_t> buffers;  // Whose addresses are added to it.
};

std::map<Slot, Rolled> RolledParameters(const Claim& claim, const Instance& instance) {
  std::map<Slot, Rolled> parameters;
  for (const schedule::Patch& patch : claim.launch->patches) {
    Rolled& rolled = parameters[patch.slot];
    rolled.value = rolled.value + patch.value + patch.by_params;
    if (patch.buffer) rolled.buffers.push_back(*patch.buffer);
  }
  for (const auto& [depth, adjustment] : claim.adjustments) {
    Rolled& rolled = parameters[adjustment.slot];
    rolled.value =
        rolled.value + Expr(instance.counters()[depth]) * (adjustment.by_params + adjustment.delta);
  }
  return parameters;
}

void CheckProgression(const Claim& claim, const Instance& instance, Ledger& ledger) {
  std::map<Slot, Rolled> parameters = RolledParameters(claim, instance);
  for (const Argument& argument : instance.arguments) {
    const Slot slot{argument.position, static_cast<uint32_t>(SizeOf(argument.type))};
    const Rolled rolled = parameters[slot];
    parameters.erase(slot);
    if (rolled.buffers !=
        (argument.bound ? std::vector{argument.bound->buffer} : std::vector<size_t>())) {
      return ledger.Record(kProgression, instance.place,
                           Result::Refuted(fmt::format("the schedule points {} at the wrong buffer",
                                                       argument.name)));
    }
    // An offset must be equal outright. Since its slice lies in its buffer, no slice wraps.
    const Expr error = rolled.value - argument.passed();
    const Expr residue = argument.bound ? error : error % Int::Pow2(8 * SizeOf(argument.type));
    ledger.Decide(
        kProgression, instance.place, Not(Between(0, residue, 0)), [&](const Assignment& values) {
          return fmt::format(
              "{} is {}, but fixed steps make it {}, and a loop nest is unrolled into at most {} "
              "copies",
              argument.bound ? "the byte offset of " + argument.bound->text
                             : "argument " + argument.name,
              argument.passed().Evaluate(values), rolled.value.Evaluate(values), kUnrollLimit);
        });
  }
  if (!parameters.empty()) {
    ledger.Record(
        kProgression, instance.place,
        Result::Refuted(fmt::format("the schedule patches byte {}, where no such parameter lies",
                                    parameters.begin()->first.position)));
  }
  // Any failure above outweighs this. A launch with no arguments has no other result.
  ledger.Record(kProgression, instance.place, Result::Proved());
}

}  // namespace

void MatchTree(const schedule::Node& tree, const std::vector<Instance>& instances, Ledger& ledger) {
  std::vector<Claim> claims;
  if (!Flatten(tree, 0, claims)) {
    return ledger.Record(
        kProgression, {},
        Result::Refuted("the schedule adjusts a launch that is not in the repeat"));
  }
  if (claims.size() != instances.size()) {
    return ledger.Record(
        kShape, {},
        Result::Refuted(fmt::format("the schedule holds {} launches where the plan has {}",
                                    claims.size(), instances.size())));
  }
  for (size_t i = 0; i < claims.size(); ++i) {
    if (SameShape(claims[i], instances[i])) {
      ledger.Record(kShape, instances[i].place, Result::Proved());
      CheckProgression(claims[i], instances[i], ledger);
    } else {
      ledger.Record(
          kShape, instances[i].place,
          Result::Refuted(
              "the schedule has another kernel, geometry or count in this launch's place"));
    }
  }
}

}  // namespace doorbell::verify
