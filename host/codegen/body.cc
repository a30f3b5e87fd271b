#include "host/codegen/body.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/element_type.h"
#include "host/codegen/c_text.h"
#include "host/codegen/interface.h"
#include "host/codegen/steps.h"
#include "program/argument.h"
#include "program/build/launch_list.h"
#include "program/entry.h"
#include "program/expr/expr.h"

namespace doorbell::codegen {
namespace {

class BodyWriter {
 public:
  BodyWriter(const Numbered& variant, size_t entry)
      : variant_(variant),
        build_(variant.build),
        entry_(entry),
        steps_(variant.build.manifest, entry) {
    const std::vector<ListedLaunch>& list = build_.launches;
    for (size_t i = 0; i < list.size(); ++i) {
      if (build_.manifest.sites[list[i].site].entry == entry) {
        ordinals_.emplace(i, ordinals_.size());
      }
    }
  }

  std::string Row() {
    const Entry& entry = build_.manifest.entries[entry_];
    Items buffers;
    Items params;
    Items requirements;
    for (const size_t index : BuffersOf(build_, entry_)) {
      buffers.push_back(std::to_string(variant_.buffers[index]));
    }
    for (const Param& param : entry.params) {
      params.push_back(
          fmt::format("{{{}, {}}}", Literal(param.range.least), Literal(param.range.most)));
    }
    for (const auto& [holds, message, at, is_assumed] : entry.conditions) {
      const std::string place = Place(at.file ? at.file->included_as : "", at.line);
      requirements.push_back(fmt::format("{{{}, {}}}", steps_.Of(holds),
                                         QuotedLabel(fmt::format("{}: {}", place, message))));
    }
    for (const auto& [listed, ordinal] : ordinals_) {
      const ListedLaunch& launch = build_.launches[listed];
      for (const Expr& extent : launch.grid) steps_.AddRunParts(extent);
      for (const Argument& argument : launch.arguments) steps_.AddRunParts(argument.passed());
    }
    const size_t run_steps = steps_.rows().size();
    Items launches;
    for (const auto& [listed, ordinal] : ordinals_) {
      launches.push_back(LaunchRow(build_.launches[listed]));
    }
    return fmt::format("{{{},\n  {},\n  {},\n  {}, {},\n  {},\n  {},\n  {}}}",
                       ListOf("int", buffers), ArrayOf("struct rt_range", params),
                       ListOf("struct rt_require", requirements), run_steps,
                       ListOf("struct rt_step", steps_.rows()), ArrayOf("struct rt_loop", loops_),
                       ListOf("struct rt_launch", launches), CountLaunches(build_, entry_));
  }

 private:
  std::string Place(const std::string& included_as, int line) const {
    return fmt::format("{}:{}", included_as.empty() ? variant_.plan_name : included_as, line);
  }

  // Adds a row for each of these repeats that has none. Returns the innermost's index, or -1 if
  // there are no repeats.
  int AddLoops(const std::vector<RepeatSpan>& repeats) {
    int outer = -1;
    for (size_t depth = 0; depth < repeats.size(); ++depth) {
      const auto& [first, last, count] = repeats[depth];
      const std::string row = fmt::format("{{{}, {}, {}, {}, {}}}", ordinals_.at(first),
                                          ordinals_.at(last), count, depth, outer);
      const auto [found, is_new] = loop_indices_.emplace(row, loops_.size());
      if (is_new) loops_.push_back(row);
      outer = found->second;
    }
    return outer;
  }

  std::string LaunchRow(const ListedLaunch& launch) {
    steps_.StartLaunch();
    const size_t first_step = steps_.rows().size();
    std::array<int, 3> grid{};
    std::ranges::transform(launch.grid, grid.begin(), [&](const Expr& e) { return steps_.Of(e); });
    Items arguments;
    for (const Argument& argument : launch.arguments) {
      arguments.push_back(fmt::format(
          "{{{}, {}, {}, {}}}", argument.position, SizeOf(argument.type),
          steps_.Of(argument.passed()),
          argument.bound ? static_cast<int>(variant_.buffers[argument.bound->buffer]) : -1));
    }
    const SiteLabel& site = build_.manifest.sites[launch.site];
    return fmt::format("{{{}, {}, {}, {{{}}}, {{{}}}, {}, {}, {}, {:#x}, {}}}",
                       QuotedLabel(site.name + " at " + Place(site.file, site.line)),
                       variant_.kernels[launch.kernel], AddLoops(launch.repeats),
                       fmt::join(grid, ", "), fmt::join(launch.block, ", "),
                       launch.dynamic_shared_bytes, first_step, steps_.rows().size(),
                       launch.barriers, ListOf("struct rt_argument", arguments));
  }

  const Numbered& variant_;
  const Build& build_;
  size_t entry_;
  Steps steps_;
  std::map<size_t, size_t> ordinals_;  // From the build's list to the entry's.
  Items loops_;
  std::map<std::string, int> loop_indices_;
};

}  // namespace

std::string BodyRow(const Numbered& variant, size_t entry) {
  return BodyWriter(variant, entry).Row();
}

}  // namespace doorbell::codegen
