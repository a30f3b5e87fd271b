#include "verify/launch/replay.h"

#include <fmt/ranges.h>

#include "base/element_type.h"
#include "base/int.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/printer.h"
#include "program/argument.h"
#include "program/target/image.h"
#include "verify/exec/banks.h"
#include "verify/exec/executor.h"

namespace doorbell::verify {
namespace {

std::array<Int, 3> Evaluated(const Extents& ids, const Assignment& values) {
  return {ids[0].Evaluate(values), ids[1].Evaluate(values), ids[2].Evaluate(values)};
}

}  // namespace

void SummarisedLaunch::Choose(const Assignment& values, ChosenBytes& chosen) const {
  for (const bool is_given : {true, false}) {
    for (const auto& [variable, unknown] : summary.trace.opaque) {
      if (!unknown.cell || values.contains(variable) != is_given) continue;
      const Argument& pointer = instance.arguments[unknown.cell->argument];
      const Int first = (pointer.value + unknown.cell->offset).Evaluate(values);
      const uint64_t bits = Expr(variable).Evaluate(values).LowBits();
      // An element is chosen whole or not at all, so that it keeps to its range.
      if (chosen.contains({pointer.bound->buffer, first})) continue;
      for (int byte = 0; byte < unknown.cell->bytes; ++byte) {
        chosen.emplace(std::pair(pointer.bound->buffer, first + byte), bits >> 8 * byte);
      }
    }
  }
}

std::optional<Trace> SummarisedLaunch::Replay(const Assignment& values,
                                              const std::function<bool(const Access&)>& enough,
                                              ChosenBytes chosen) const {
  ThreadIds ids;
  for (size_t axis = 0; axis < 3; ++axis) {
    ids.thread[axis] = summary.ids.thread[axis].Evaluate(values);
    ids.block[axis] = summary.ids.block[axis].Evaluate(values);
  }
  Choose(values, chosen);
  return verify::Replay(
      {kernel, graph, buffers, instance.Iteration(values), ids, {}, std::move(chosen)}, enough);
}

std::optional<Trace> SummarisedLaunch::ReplayUpTo(const Access& access, const Assignment& values,
                                                  ChosenBytes chosen) const {
  const Int offset = access.offset.Evaluate(values);
  const Int phase = access.clock.phase.Evaluate(values);
  const auto is_it = [&](const Access& made) {
    return made.instruction == access.instruction && made.space == access.space &&
           made.source == access.source && made.guard.Is(1) && made.offset.Is(offset) &&
           made.clock.phase.Is(phase) && made.is_spare == access.is_spare &&
           made.used == access.used;
  };
  std::optional<Trace> trace = Replay(values, is_it, std::move(chosen));
  return trace && !trace->accesses.empty() && is_it(trace->accesses.back()) ? trace : std::nullopt;
}

Expr SummarisedLaunch::SizeOfSpace(const Access& access) const {
  if (access.space == Space::kGlobal) {
    return instance.arguments[access.source].bound->bytes;
  }
  const Image& image = kernel.image;
  if (access.space == Space::kShared) return instance.dynamic_shared_bytes + image.shared_bytes;
  if (access.space == Space::kLocal) return image.local_bytes;
  if (access.space == Space::kConstant) return kernel.BankSize(access.source);
  // A variable ends where the next that the code can name begins.
  uint64_t end = image.globals.size();
  for (const Relocation& other : image.relocations) {
    if (other.offset > access.source) end = std::min(end, other.offset);
  }
  return Int(end) - access.source;
}

Evidence SummarisedLaunch::EvidenceOf(const Access& access, const Assignment& values) const {
  const std::string space =
      access.space == Space::kGlobal     ? instance.arguments[access.source].bound->text
      : access.space == Space::kShared   ? "shared memory"
      : access.space == Space::kLocal    ? "its stack"
      : access.space == Space::kConstant ? fmt::format("constant bank {}", access.source)
                                         : "a __device__ variable";
  const Int offset = access.offset.Evaluate(values);
  const size_t at = access.instruction * sass::kWordBytes;
  const SourceLine* source = kernel.SourceOf(access.instruction);
  return {space,
          {0, SizeOfSpace(access).Evaluate(values)},
          {.stretch = {offset, offset + access.length.Evaluate(values)},
           .action = access.Writes() ? "writes" : "reads",
           .block = Evaluated(summary.ids.block, values),
           .thread = Evaluated(summary.ids.thread, values),
           .instruction = sass::DescribeWord(&kernel.image.code[at], at, kernel.target),
           .source_file = source != nullptr ? source->file : "",
           .source_line = source != nullptr ? source->line : 0}};
}

std::string SummarisedLaunch::DescribeThread(const Assignment& values) const {
  return fmt::format("block ({}) thread ({})",
                     fmt::join(Evaluated(summary.ids.block, values), ", "),
                     fmt::join(Evaluated(summary.ids.thread, values), ", "));
}

std::string SummarisedLaunch::Describe(const Access& access, const Assignment& values) const {
  const Evidence evidence = EvidenceOf(access, values);
  const Touched& touch = evidence.touch;
  return fmt::format("{} {} bytes {}..{} of {} ({}){}", DescribeThread(values), touch.action,
                     touch.stretch.begin, touch.stretch.end, evidence.space,
                     kernel.Describe(access.instruction), DescribeChoices(access, values));
}

std::string SummarisedLaunch::DescribeChoices(const Access& access,
                                              const Assignment& values) const {
  std::string text;
  for (const Variable& variable : access.offset.Variables()) {
    const auto found = summary.trace.opaque.find(variable);
    if (found == summary.trace.opaque.end() || !found->second.cell) continue;
    const Argument& pointer = instance.arguments[found->second.cell->argument];
    const Buffer& buffer = buffers[pointer.bound->buffer];
    const Int byte = (pointer.value + found->second.cell->offset).Evaluate(values);
    const ElementType type = buffer.type.element;
    if (IsFloat(type) || SizeOf(type) != found->second.cell->bytes || byte < 0 ||
        byte >= buffer.type.bytes()) {
      continue;
    }
    const Int value = Expr(variable).Evaluate(values);
    text += fmt::format(" {} {}{} is {}", text.empty() ? "if" : "and", buffer.name,
                        buffer.type.IndexOfByte(byte),
                        RangeOf(type).least < 0 ? WrapSigned(value, 8 * SizeOf(type)) : value);
  }
  return text;
}

}  // namespace doorbell::verify
