#include "verify/launch/checkers/traced_launch.h"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/int.h"
#include "program/argument.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {
namespace {

std::array<Int, 3> Evaluated(const Extents& ids, const Assignment& values) {
  return {ids[0].Evaluate(values), ids[1].Evaluate(values), ids[2].Evaluate(values)};
}

Phrase NameOfSpace(const Access& access) {
  switch (access.space) {
    case Space::kShared:
      return Say("shared memory");
    case Space::kLocal:
      return Say("its stack");
    case Space::kConstant:
      return Say("constant bank {}", access.source);
    case Space::kDeviceData:
      return Say("a __device__ variable");
    case Space::kNull:
      return Say("a null pointer");
    case Space::kGlobal:
      break;
  }
  return Phrase::Slice(access.source);
}

}  // namespace

Extent TracedLaunch::ExtentOf(const Access& access) const {
  if (access.space != Space::kGlobal) return trace.extents.at({access.space, access.source});
  const Argument& pointer = inputs.arguments[access.source];
  return {pointer.bound->bytes, pointer.value};
}

void TracedLaunch::Choose(const Assignment& values, ChosenBytes& chosen) const {
  for (const bool is_given : {true, false}) {
    for (const auto& [variable, value] : trace.opaque) {
      if (!value.cell || values.contains(variable) != is_given) continue;
      const Argument& pointer = inputs.arguments[value.cell->argument];
      const Int first = (pointer.value + value.cell->offset).Evaluate(values);
      const uint64_t bits = Expr(variable).Evaluate(values).LowBits();
      // An element is chosen whole or not at all, so that it keeps to its range.
      if (chosen.contains({pointer.bound->buffer, first})) continue;
      for (int byte = 0; byte < value.cell->bytes; ++byte) {
        chosen.emplace(std::pair(pointer.bound->buffer, first + byte), bits >> 8 * byte);
      }
    }
  }
}

std::optional<Trace> TracedLaunch::Replay(const Assignment& values, const Enough& enough,
                                          ChosenBytes chosen) const {
  ThreadIds ids;
  for (size_t axis = 0; axis < 3; ++axis) {
    ids.thread[axis] = trace.threads.ids.thread[axis].Evaluate(values);
    ids.block[axis] = trace.threads.ids.block[axis].Evaluate(values);
  }
  Choose(values, chosen);
  return replayer(inputs.At(values), ids, chosen, enough);
}

std::optional<Trace> TracedLaunch::ReplayUpTo(const Access& access, const Assignment& values,
                                              ChosenBytes chosen) const {
  const Int offset = access.offset.Evaluate(values);
  const Int phase = access.clock[kPhase].Evaluate(values);
  const auto is_it = [&](const Access& made) {
    return made.instruction == access.instruction && made.space == access.space &&
           made.source == access.source && made.guard.Is(1) && made.offset.Is(offset) &&
           made.clock[kPhase].Is(phase) && made.part == access.part && made.used == access.used;
  };
  std::optional<Trace> run = Replay(values, is_it, std::move(chosen));
  const auto* last =
      run && !run->events.empty() ? std::get_if<Access>(&run->events.back()) : nullptr;
  return last != nullptr && is_it(*last) ? run : std::nullopt;
}

std::string TracedLaunch::DescribeThread(const Assignment& values) const {
  return fmt::format("block ({}) thread ({})",
                     fmt::join(Evaluated(trace.threads.ids.block, values), ", "),
                     fmt::join(Evaluated(trace.threads.ids.thread, values), ", "));
}

Phrase TracedLaunch::Describe(const Access& access, const Assignment& values) const {
  const Touched touch = TouchOf(access, values);
  Phrase text = Say("{} {} bytes {}..{} of {} ({})", DescribeThread(values), touch.action,
                    touch.stretch.begin, touch.stretch.end, NameOfSpace(access),
                    trace.Describe(access.instruction));
  for (const Variable& variable : access.offset.Variables()) {
    const auto found = trace.opaque.find(variable);
    if (found == trace.opaque.end() || !found->second.cell) continue;
    const auto& [argument, offset, bytes] = *found->second.cell;
    text.parts.emplace_back(Blank{Blank::Kind::kElement, argument, offset.Evaluate(values), bytes,
                                  Expr(variable).Evaluate(values)});
  }
  return text;
}

Touched TracedLaunch::TouchOf(const Access& access, const Assignment& values) const {
  const Int offset = access.offset.Evaluate(values);
  const InstructionText& instruction = trace.instructions.at(access.instruction);
  return {.stretch = {offset, offset + access.length.Evaluate(values)},
          .action = access.Writes() ? "writes" : "reads",
          .block = Evaluated(trace.threads.ids.block, values),
          .thread = Evaluated(trace.threads.ids.thread, values),
          .instruction = instruction.listing,
          .source_file = instruction.source_file,
          .source_line = instruction.source_line};
}

Explanation TracedLaunch::Blame(const Access& access, const Assignment& values,
                                Phrase message) const {
  const Evidence evidence{.allowed = {0, ExtentOf(access).bytes.Evaluate(values)},
                          .touch = TouchOf(access, values)};
  return {std::move(message), evidence, NameOfSpace(access)};
}

}  // namespace doorbell::verify
