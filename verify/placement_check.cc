#include "verify/placement_check.h"

#include <algorithm>

namespace doorbell::verify {
namespace {

constexpr auto kKind = ObligationKind::kPlacement;

struct Occupant {
  std::string name;
  Location location;
  Region region;
  int address_bits;
  Interval live = {0, SIZE_MAX};  // Instance ordinals.
};

// Whether the bytes that a launch touches through `pointer` can depend on `counter`.
bool Moves(const Instance& launch, const Argument& pointer, const Variable& counter) {
  if (launch.Assumes(ObligationKind::kInitialized)) return true;
  return std::ranges::any_of(launch.arguments, [&](const Argument& argument) {
    return (&argument == &pointer || !argument.bound) &&
           argument.value.Variables().contains(counter);
  });
}

// A repeat may carry a temp unless the temp first appears in it and stays put. In that case every
// iteration touches what the first did, and the first reads only what it has itself written.
std::map<size_t, Interval> LiveRanges(const std::vector<Instance>& instances) {
  std::map<size_t, size_t> first_mention;
  std::map<size_t, Interval> ranges;
  for (size_t ordinal = 0; ordinal < instances.size(); ++ordinal) {
    const Instance& launch = instances[ordinal];
    for (const Argument& argument : launch.arguments) {
      if (!argument.bound) continue;
      const size_t first = first_mention.emplace(argument.bound->buffer, ordinal).first->second;
      Interval& live =
          ranges.emplace(argument.bound->buffer, Interval{ordinal, ordinal}).first->second;
      live.most = std::max<Int>(live.most, ordinal);
      for (size_t depth = 0; depth < launch.repeats.size(); ++depth) {
        const RepeatSpan& repeat = launch.repeats[depth];
        if (first >= repeat.first && !Moves(launch, argument, launch.counters()[depth])) continue;
        live = {std::min<Int>(live.least, repeat.first), std::max<Int>(live.most, repeat.last)};
      }
    }
  }
  return ranges;
}

// Returns whether all are aligned and addressable, so that no end wraps.
bool CheckAddresses(const std::vector<Occupant>& occupants, Prover& prover) {
  return std::ranges::all_of(occupants, [&](const Occupant& o) {
    prover.Proved(kKind, {o.location});
    const Int end = Int(o.region.base) + o.region.bytes;
    if (o.region.base % kBufferAlignment != 0) {
      prover.Refuted(kKind, {o.location},
                     fmt::format("{} lies at {:#x}, which is not a multiple of {}", o.name,
                                 o.region.base, kBufferAlignment));
    } else if (end >= Int::Pow2(o.address_bits)) {
      prover.Refuted(kKind, {o.location},
                     fmt::format("{} ends at byte {}, past the {}-bit addresses that reach it",
                                 o.name, end, o.address_bits));
    } else {
      return true;
    }
    return false;
  });
}

void CheckDisjoint(std::vector<Occupant> occupants, Prover& prover) {
  std::ranges::stable_sort(occupants, {}, [](const Occupant& o) { return o.region.base; });
  for (auto a = occupants.begin(); a != occupants.end(); ++a) {
    for (auto b = a + 1; b != occupants.end() && b->region.base < a->region.end(); ++b) {
      if (!a->live.Meets(b->live) || !a->region.Overlaps(b->region)) continue;
      return prover.Refuted(kKind, {b->location},
                            fmt::format("{} and {} are live together, and share address {:#x}",
                                        a->name, b->name, b->region.base));
    }
  }
}

}  // namespace

void CheckPlacement(const Program& program, const std::vector<Instance>& instances,
                    const Placement& placement, Prover& prover) {
  if (placement.buffers.size() != program.buffers.size()) {
    return prover.Refuted(kKind, {}, "not every buffer has one address");
  }
  const Target& target = *program.target;
  std::vector<Occupant> permanent;
  for (const auto& [name, member] : kRegions) {
    const bool is_window = member == &Regions::shared_window || member == &Regions::local_window;
    Region region = placement.regions.*member;
    if (is_window) region.bytes = target.window_bytes;
    if (is_window && region.base % region.bytes != 0) {
      prover.Refuted(kKind, {}, fmt::format("the {} region is not aligned to its size", name));
    }
    const bool is_wide = is_window || member == &Regions::arena || member == &Regions::program ||
                         member == &Regions::globals;
    permanent.push_back({fmt::format("the {} region", name),
                         {},
                         region,
                         is_wide ? target.address_bits : target.submission_address_bits});
  }
  std::vector<Occupant> temps;
  const std::map<size_t, Interval> live = LiveRanges(instances);
  for (size_t i = 0; i < program.buffers.size(); ++i) {
    const Buffer& buffer = program.buffers[i];
    const Occupant occupant{buffer.name,
                            buffer.location,
                            {placement.buffers[i], buffer.type.bytes().As<uint64_t>()},
                            target.address_bits};
    if (buffer.role != Role::kTemp) {
      permanent.push_back(occupant);
    } else if (live.contains(i)) {
      temps.emplace_back(occupant).live = live.at(i);
      if (!placement.regions.arena.Contains(occupant.region)) {
        prover.Refuted(kKind, {buffer.location},
                       fmt::format("{} lies outside the arena", buffer.name));
      }
    }
  }
  if (!CheckAddresses(permanent, prover) || !CheckAddresses(temps, prover)) return;
  CheckDisjoint(std::move(permanent), prover);
  CheckDisjoint(std::move(temps), prover);
}

}  // namespace doorbell::verify
