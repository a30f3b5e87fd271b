#include "verify/replay.h"

namespace doorbell::verify {
namespace {

constexpr int kReplayBudget = 500'000;

std::string Triple(const Extents& ids, const Assignment& values) {
  return fmt::format("({}, {}, {})", ids[0].Evaluate(values), ids[1].Evaluate(values),
                     ids[2].Evaluate(values));
}

}  // namespace

std::optional<Trace> SummarisedLaunch::Replay(
    const Assignment& values, const std::function<bool(const Access&)>& enough) const {
  ThreadIds ids;
  for (size_t axis = 0; axis < 3; ++axis) {
    ids.thread[axis] = summary.ids.thread[axis].Evaluate(values);
    ids.block[axis] = summary.ids.block[axis].Evaluate(values);
  }
  Thread thread(kernel, instance.Iteration(values), ids);
  const std::vector<Access>& accesses = thread.trace.accesses;
  int64_t at = 0;
  for (int steps = 0; steps < kReplayBudget; ++steps) {
    const sass::Instruction& instruction = thread.Fetch(at);
    if (instruction.op == sass::Op::kBra) {
      const Expr taken = thread.Read(instruction.guard, 0);
      if (!taken.IsConstant()) break;
      at = taken.Is(0) ? at + 1 : sass::TargetOf(instruction, at);
      continue;
    }
    const size_t known = accesses.size();
    thread.Step(at++);
    if (thread.state.alive.Is(0) || (accesses.size() > known && enough(accesses.back()))) {
      return std::move(thread.trace);
    }
  }
  return std::nullopt;
}

std::optional<Trace> SummarisedLaunch::ReplayUpTo(const Access& access,
                                                  const Assignment& values) const {
  const Int offset = access.offset.Evaluate(values);
  const Int phase = access.phase.Evaluate(values);
  const auto is_it = [&](const Access& made) {
    return made.instruction == access.instruction && made.argument == access.argument &&
           made.guard.Is(1) && made.offset.Is(offset) && made.phase.Is(phase);
  };
  std::optional<Trace> trace = Replay(values, is_it);
  return trace && !trace->accesses.empty() && is_it(trace->accesses.back()) ? trace : std::nullopt;
}

std::string SummarisedLaunch::DescribeThread(const Assignment& values) const {
  return fmt::format("block {} thread {}", Triple(summary.ids.block, values),
                     Triple(summary.ids.thread, values));
}

std::string SummarisedLaunch::Describe(const Access& access, const Assignment& values) const {
  const Int offset = access.offset.Evaluate(values);
  const std::string where = access.space == Space::kGlobal
                                ? instance.arguments[access.argument].bound->text
                            : access.space == Space::kShared ? "shared memory"
                                                             : "constant bank 0";
  return fmt::format("{} {} bytes {}..{} of {} ({})", DescribeThread(values),
                     access.writes ? "writes" : "reads", offset, offset + access.width, where,
                     kernel.Describe(access.instruction));
}

}  // namespace doorbell::verify
