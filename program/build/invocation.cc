#include "program/build/invocation.h"

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/element_type.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/grid.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"

namespace doorbell {
namespace {

// In every iteration of the repeats from `depth` inward.
void ExpectGridToFit(const Manifest& manifest, const ListedLaunch& launch, size_t depth,
                     Assignment& values) {
  if (depth < launch.repeats.size() && GridFollowsCounters(launch.grid)) {
    const Int count = launch.repeats[depth].count;
    Int& counter = values[RepeatCounter(depth, count)];
    for (counter = 0; counter < count; counter += 1) {
      ExpectGridToFit(manifest, launch, depth + 1, values);
    }
    return;
  }
  if (!IsSentAt(launch.grid, values)) return;
  for (size_t axis = 0; axis < 3; ++axis) {
    const Int extent = launch.grid[axis].Evaluate(values);
    if (Interval{1, manifest.target->max_grid[axis]}.Contains(extent)) continue;
    const SiteLabel& site = manifest.sites[launch.site];
    throw Error(fmt::format("these params make grid.{} of {} on line {} {}, which does not fit",
                            "xyz"[axis], site.name, site.line, extent),
                "PARAM");
  }
}

// The `launch` obligation covers the grids, but --allow-unknown builds may lack its proof.
void ExpectGridsToFit(const Build& build, Invocation run) {
  if (build.manifest.verdict != Verdict::kUnknown) return;
  for (const ListedLaunch& launch : build.launches) {
    if (build.manifest.sites[launch.site].entry != run.entry) continue;
    ExpectGridToFit(build.manifest, launch, 0, run.values);
  }
}

void Apply(const BytePatch& patch, size_t depth, uint64_t offset, Assignment& values,
           Bytes& component) {
  if (depth == patch.repeats.size()) {
    const uint64_t value = patch.value.Evaluate(values).LowBits();
    std::memcpy(&component[offset], &value, patch.bytes);
    return;
  }
  const auto [count, stride] = patch.repeats[depth];
  Int& counter = values[RepeatCounter(depth, count)];
  for (uint64_t i = 0; i < count; ++i) {
    counter = i;
    Apply(patch, depth + 1, offset + i * stride, values, component);
  }
}

}  // namespace

void ExpectInRange(const Param& param, Int value) {
  if (param.range.Contains(value)) return;
  throw Error(fmt::format("param {} is {}, but its range is {}..{}", param.name, value,
                          param.range.least, param.range.most + 1),
              "PARAM");
}

Assignment Assign(const Manifest& manifest, size_t entry, const ParamValues& given) {
  Assignment values;
  for (const Param& param : manifest.entries.at(entry).params) {
    const auto found = given.find(param.name);
    if (found == given.end()) {
      if (param.range.least == param.range.most) continue;
      throw Error(fmt::format("param {} : {} has not been given", param.name, NameOf(param.type)),
                  "PARAM");
    }
    ExpectInRange(param, found->second);
    values[param.variable()] = found->second;
  }
  for (const Derived& derived : manifest.derived) {
    const Int value = derived.formula.EvaluateAs(derived.type, values);
    values[derived.variable] = value;
  }
  return values;
}

const Condition* FindUnmet(const Entry& entry, const Assignment& values) {
  for (const Condition& condition : entry.conditions) {
    if (condition.holds.Evaluate(values) == 0) return &condition;
  }
  return nullptr;
}

Invocation Invoke(const Build& build, size_t entry, const ParamValues& given) {
  Invocation run{entry, Assign(build.manifest, entry, given)};
  const Entry& declared = build.manifest.entries[entry];
  if (const Condition* unmet = FindUnmet(declared, run.values)) {
    throw Error(
        fmt::format("at {}: {}", DescribeParams(declared.params, run.values), unmet->message),
        "REQUIRE", unmet->location);
  }
  ExpectGridsToFit(build, run);
  return run;
}

void ApplyPatches(const Invocation& run, Build& build) {
  Assignment values = run.values;
  for (const BytePatch& patch : build.manifest.patches) {
    if (patch.entry != run.entry) continue;
    Apply(patch, 0, patch.offset, values, patch.in_pushbuffer ? build.pushbuffer : build.qmd);
  }
}

}  // namespace doorbell
