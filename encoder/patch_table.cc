#include "encoder/patch_table.h"

#include <algorithm>
#include <numeric>

#include "base/bytes.h"
#include "base/element_type.h"
#include "encoder/submit/method_reader.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_writer.h"
#include "program/argument.h"
#include "program/build/launch_list.h"
#include "program/expr/expr.h"
#include "program/grid.h"
#include "program/target/target.h"

namespace doorbell::encoder {
namespace {

// With offsets from the start of the launch's QMD.
std::vector<BytePatch> RecordPatches(const Build& build, const ListedLaunch& launch) {
  const Manifest& manifest = build.manifest;
  const Target& target = *manifest.target;
  const uint64_t bank = submit::QmdLayoutOf(target).bytes;
  const size_t entry = manifest.sites[launch.site].entry;
  std::vector<BytePatch> patches;
  for (size_t axis = 0; axis < 3 && GridDependsOnRun(launch.grid); ++axis) {
    if (launch.grid[axis].IsConstant()) continue;
    for (const auto& [in_bank0, offset, bytes] : submit::GridPlaces(target, axis)) {
      patches.push_back({entry, false, (in_bank0 ? bank : 0) + offset, bytes, launch.grid[axis]});
    }
  }
  const uint32_t parameters = target.ParametersAt(build.images[launch.kernel].parameter_bytes);
  for (const Argument& argument : launch.arguments) {
    if (!DependsOnRun(argument.passed())) continue;
    const uint64_t base = argument.bound ? manifest.buffers[argument.bound->buffer].base : 0;
    patches.push_back({entry, false, bank + parameters + argument.position,
                       static_cast<uint32_t>(SizeOf(argument.type)), argument.passed() + base});
  }
  return patches;
}

// For each launch, the offset in the pushbuffer of the word that starts it. That follows the word
// with its QMD's address, and is a NOP if the launch is left out.
std::vector<uint64_t> StartingWords(const Build& build) {
  std::vector<uint64_t> offsets;
  submit::ReadMethods(build, [&](const submit::MethodCall& call) {
    if (call.method != submit::kSendPcasA) return;
    offsets.push_back(call.address + sizeof(uint32_t) - build.manifest.regions.pushbuffer.base);
  });
  return offsets;
}

// Whether `offset` goes on from the places that the patch has so far; if so, it joins them.
bool Extend(BytePatch& patch, uint64_t offset) {
  if (patch.repeats.empty()) patch.repeats.push_back({1, offset - patch.offset});
  auto& [count, stride] = patch.repeats[0];
  if (offset != patch.offset + count * stride) return false;
  ++count;
  return true;
}

// Evenly spaced starting words of one template. The ends of submissions break a repeat's stride in
// the pushbuffer, so these patches cannot have the template's own repeats.
struct StartRun {
  BytePatch patch;  // So far its value is the word itself.
  std::vector<uint64_t> first_counters;
};

// If `is_sent` follows counters, the run must lie within one pass of the innermost repeat.
BytePatch Conditioned(StartRun run, const Expr& is_sent, const std::vector<RepeatSpan>& repeats) {
  Substitution iteration;
  for (size_t depth = 0; depth < repeats.size() && FollowsCounters(is_sent); ++depth) {
    Expr& counter = iteration[RepeatCounter(depth, repeats[depth].count)];
    counter = run.first_counters[depth];
    if (depth + 1 == repeats.size() && !run.patch.repeats.empty()) {
      counter = counter + RepeatCounter(0, run.patch.repeats[0].count);
    }
  }
  run.patch.value = is_sent.Substitute(iteration) * run.patch.value;  // A word of 0 is a NOP.
  return std::move(run.patch);
}

struct TemplatePatches {
  std::vector<BytePatch> in_record;
  Expr is_sent;  // 1 if the stored bytes already say whether it is.
  bool is_sent_by_counters = false;
  uint64_t first_record = 0;
  std::vector<BytePatch::Repeat> repeats;
  std::vector<StartRun> starts;
};

}  // namespace

std::vector<BytePatch> MakePatchTable(const Build& build, std::span<const uint64_t> qmd_addresses) {
  const Manifest& manifest = build.manifest;
  const std::vector<ListedLaunch>& list = build.launches;
  if (std::ranges::all_of(manifest.entries, [](auto& entry) { return entry.params.empty(); })) {
    return {};
  }
  std::vector<TemplatePatches> templates;
  templates.reserve(list.size());
  for (const ListedLaunch& launch : list) {
    const Expr is_sent = GridDependsOnRun(launch.grid) ? IsSent(launch.grid) : 1;
    templates.push_back({RecordPatches(build, launch), is_sent, FollowsCounters(is_sent)});
    for (const RepeatSpan& span : launch.repeats) {
      templates.back().repeats.push_back({span.count.As<uint64_t>(), 0});
    }
  }
  const std::vector<uint64_t> starting_words = StartingWords(build);
  for (ListCursor cursor(list); !cursor.done(); cursor.Advance()) {
    TemplatePatches& one = templates[cursor.ordinal()];
    const std::vector<uint64_t>& counters = cursor.counters();
    const uint64_t record = qmd_addresses[cursor.index()] - manifest.regions.qmd.base;
    const uint64_t steps = std::accumulate(counters.begin(), counters.end(), uint64_t{0});
    if (steps == 0) one.first_record = record;
    if (steps == 1) {
      one.repeats[std::ranges::find(counters, 1) - counters.begin()].stride =
          record - one.first_record;
    }
    if (one.is_sent.Is(1)) continue;
    const uint64_t word = starting_words[cursor.index()];
    const bool may_join = !one.starts.empty() && !(one.is_sent_by_counters && counters.back() == 0);
    if (may_join && Extend(one.starts.back().patch, word)) continue;
    const BytePatch patch{manifest.sites[list[cursor.ordinal()].site].entry, true, word,
                          sizeof(uint32_t), Load<uint32_t>(&build.pushbuffer[word])};
    one.starts.push_back({patch, counters});
  }
  std::vector<BytePatch> table;
  for (size_t ordinal = 0; ordinal < list.size(); ++ordinal) {
    TemplatePatches& one = templates[ordinal];
    for (BytePatch& patch : one.in_record) {
      patch.offset += one.first_record;
      patch.repeats = one.repeats;
      table.push_back(std::move(patch));
    }
    for (StartRun& run : one.starts) {
      table.push_back(Conditioned(std::move(run), one.is_sent, list[ordinal].repeats));
    }
  }
  return table;
}

}  // namespace doorbell::encoder
