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
  for (size_t axis = 0; axis < 3; ++axis) {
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

// For each launch, the offset in the pushbuffer of the word that starts it.
std::vector<uint64_t> StartingWords(const Build& build) {
  std::vector<uint64_t> offsets;
  submit::ReadMethods(build, [&](const submit::MethodCall& call) {
    if (call.method != submit::kSendSignalingPcas2B) return;
    offsets.push_back(call.address - build.manifest.regions.pushbuffer.base);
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

struct TemplatePatches {
  std::vector<BytePatch> in_record;
  Expr is_sent;
  uint64_t first_record = 0;
  std::vector<BytePatch::Repeat> repeats;
  // The ends of submissions break a repeat's stride in the pushbuffer, so these are plain runs.
  std::vector<BytePatch> starts;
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
    templates.push_back({RecordPatches(build, launch), IsSent(launch.grid)});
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
    const uint64_t word = starting_words[cursor.index()];
    if (one.is_sent.Is(1) || (!one.starts.empty() && Extend(one.starts.back(), word))) continue;
    // A word of 0 is a NOP.
    one.starts.push_back({manifest.sites[list[cursor.ordinal()].site].entry, true, word,
                          sizeof(uint32_t), one.is_sent * Load<uint32_t>(&build.pushbuffer[word])});
  }
  std::vector<BytePatch> table;
  for (TemplatePatches& one : templates) {
    for (BytePatch& patch : one.in_record) {
      patch.offset += one.first_record;
      patch.repeats = one.repeats;
      table.push_back(std::move(patch));
    }
    std::ranges::move(one.starts, std::back_inserter(table));
  }
  return table;
}

}  // namespace doorbell::encoder
