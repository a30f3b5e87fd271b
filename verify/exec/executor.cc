#include "verify/exec/executor.h"

#include "base/diagnostic.h"
#include "verify/cfg/graph.h"
#include "verify/exec/recorder.h"
#include "verify/exec/walker.h"

namespace doorbell::verify {
namespace {

constexpr int64_t kStepLimit = 400'000;
constexpr int64_t kReplayStepLimit = 3'000'000;

struct Enough {};

}  // namespace

Trace Execute(const Setting& setting, const Expr& premise, Solver& solver) {
  std::set<Variable> thread_digits;
  for (const Expr& id : setting.ids.thread) thread_digits.merge(id.Variables());
  Recorder recorder(setting.lane_digits, std::move(thread_digits));
  try {
    recorder.context = recorder.paths.Where(premise);
    Walker(setting, recorder, &solver, kStepLimit).Run(FlowGraph::kNone, 0, {});
    return std::move(recorder).Finish();
  } catch (const LimitError& error) {
    throw Obstacle(fmt::format("in {}, {}", setting.kernel.image.name, error.what()));
  }
}

std::optional<Trace> Replay(const Setting& setting,
                            const std::function<bool(const Access&)>& enough) {
  Recorder recorder({}, {});
  recorder.on_access = [&](const Access& access) {
    if (!enough(access)) return;
    // A spare word is used some way after it is read.
    recorder.trace.accesses.resize(&access - recorder.trace.accesses.data() + 1);
    throw Enough();
  };
  try {
    Walker(setting, recorder, nullptr, kReplayStepLimit).Run(FlowGraph::kNone, 0, {});
  } catch (const Enough&) {
    // The rest of the thread's run is of no interest.
  } catch (const Obstacle&) {
    return std::nullopt;
  } catch (const LimitError&) {
    return std::nullopt;
  }
  return std::move(recorder.trace);
}

}  // namespace doorbell::verify
