#include "verify/exec/executor.h"

#include <algorithm>
#include <utility>

#include "base/diagnostic.h"
#include "base/int.h"
#include "encoder/sass/guesses.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/printer.h"
#include "program/argument.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/exec/recorder.h"
#include "verify/exec/state.h"
#include "verify/exec/sync_steps.h"
#include "verify/exec/walker.h"
#include "verify/ledger/obstacle.h"
#include "verify/trace/clock.h"
#include "verify/trace/threads.h"

namespace doorbell::verify {
namespace {

constexpr int64_t kTraceStepLimit = 400'000;
constexpr int64_t kReplayStepLimit = 3'000'000;

struct ReplayIsDone {};

InstructionText TextOf(const Kernel& kernel, size_t index) {
  const size_t at = index * sass::kWordBytes;
  const SourceLine* source = kernel.SourceOf(index);
  return {sass::DescribeWord(&kernel.image.code[at], at, kernel.target), kernel.Describe(index),
          source != nullptr ? source->file : "", source != nullptr ? source->line : 0};
}

// Nothing for global memory.
std::optional<Extent> ExtentOf(const Access& access, const ThreadContext& context) {
  const Image& image = context.kernel.image;
  switch (access.space) {
    case Space::kShared:
      return Extent{context.launch.dynamic_shared_bytes + image.shared_bytes};
    case Space::kLocal:
      return Extent{image.local_bytes, kStackTop - image.local_bytes};
    case Space::kConstant:
      return Extent{context.kernel.BankSize(access.source)};
    case Space::kDeviceData: {
      // A variable ends where the next that the code can name begins.
      uint64_t end = image.globals.size();
      for (const Relocation& other : image.relocations) {
        if (other.offset > access.source) end = std::min(end, other.offset);
      }
      for (const Argument& argument : context.launch.arguments) {
        const auto slot = argument.bound ? argument.bound->named : std::nullopt;
        if (slot && !slot->bank && slot->offset > access.source) end = std::min(end, slot->offset);
      }
      return Extent{Int(end) - access.source, access.source};
    }
    case Space::kNull:
      return Extent{0};
    case Space::kGlobal:
      break;
  }
  return std::nullopt;
}

void CountSyncPoints(Trace& trace) {
  const auto is_counted = [&](const Access& a) { return trace.IsKnown(a.clock[kWarpPhase]); };
  if (!trace.has_partial_syncs && std::ranges::all_of(trace.accesses(), is_counted)) return;
  int64_t points = 0;
  for (Event& event : trace.events) {
    if (auto* access = std::get_if<Access>(&event)) access->clock.Set(kSyncPointsBefore, points);
    auto* collective = std::get_if<Collective>(&event);
    if (collective == nullptr || !collective->OrdersAccesses()) continue;
    collective->clock.Set(kSyncPointsBefore, ++points);
  }
}

// Adds what the checkers would otherwise have to look up in the code.
void Annotate(Trace& trace, const ThreadContext& context) {
  const Kernel& kernel = context.kernel;
  const auto name = [&](size_t index) {
    if (!trace.instructions.contains(index)) trace.instructions[index] = TextOf(kernel, index);
  };
  for (Event& event : trace.events) {
    if (const auto* collective = std::get_if<Collective>(&event)) name(collective->instruction);
    if (const auto* failure = std::get_if<FailedAssert>(&event)) name(failure->instruction);
    auto* access = std::get_if<Access>(&event);
    if (access == nullptr) continue;
    name(access->instruction);
    access->guesses_for_swap =
        kernel.has_strong_writes && sass::GuessesForSwap(kernel.code, access->instruction);
    if (const std::optional<Extent> extent = ExtentOf(*access, context)) {
      trace.extents[{access->space, access->source}] = *extent;
    }
  }
  trace.may_signal = context.graph.may_signal;
}

}  // namespace

Attempt Execute(const ThreadContext& context, Solver& solver) {
  Recorder recorder(context.threads);
  Attempt attempt;
  try {
    recorder.at_loop_top = recorder.paths.Where(context.threads.in_grid);
    Walker(context, recorder, &solver, kTraceStepLimit)
        .Run(FlowGraph::kNone, 0, State(CountersOf(context.kernel)));
    attempt.trace = std::move(recorder).Finish();
    CountSyncPoints(attempt.trace);
  } catch (const Obstacle& obstacle) {
    attempt = {std::move(recorder.trace), obstacle};
  } catch (const LimitError& error) {
    // Another try would take as long to get no further, so it leaves nothing to guess from.
    attempt.obstacle.emplace(fmt::format("in {}, {}", context.kernel.image.name, error.what()));
  }
  Annotate(attempt.trace, context);
  return attempt;
}

std::optional<Trace> Replay(const ThreadContext& context,
                            const std::function<bool(const Access&)>& enough) {
  Recorder recorder(context.threads);
  recorder.on_access = [&](size_t event) {
    const Event& made = recorder.trace.events[event];
    const auto* failure = std::get_if<FailedAssert>(&made);
    if (failure != nullptr ? !failure->sure_guard.Is(1) : !enough(std::get<Access>(made))) return;
    // A spare word is used some way after it is read.
    recorder.KeepEvents(event + 1);
    throw ReplayIsDone();
  };
  try {
    Walker(context, recorder, nullptr, kReplayStepLimit)
        .Run(FlowGraph::kNone, 0, State(CountersOf(context.kernel)));
  } catch (const ReplayIsDone&) {
    // The rest of the thread's run is of no interest.
  } catch (const Obstacle&) {
    return std::nullopt;
  } catch (const LimitError&) {
    return std::nullopt;
  }
  return std::move(recorder.trace);
}

}  // namespace doorbell::verify
