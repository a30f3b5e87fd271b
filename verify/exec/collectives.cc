#include "verify/exec/collectives.h"

#include <utility>

#include "encoder/sass/meeting.h"
#include "verify/exec/convergence.h"
#include "verify/trace/clock.h"

namespace doorbell::verify {

Expr TakingPart(const Thread& thread) {
  return sass::TestsConvergence(thread.instruction()) ? 1 : thread.guard();
}

void Need(Thread& thread, Collective collective) {
  const Convergence::Lanes& lanes = thread.state().lanes;
  collective.instruction = thread.index();
  // A mask gathers the lanes that it names, however they come.
  if (collective.needs != Collective::Needs::kNamedLanes) collective.apart = lanes.causes();
  collective.company = lanes.company();
  thread.recorder().Add(std::move(collective), thread.state(), TakingPart(thread));
}

void MeetLanes(Thread& thread, bool is_whole_warp) {
  Need(thread, {.needs = Collective::Needs::kNothing});
  if (is_whole_warp) {
    thread.Arrive(kWholeWarp);
    thread.Publish(kWholeWarp);
  } else {
    thread.recorder().trace.has_partial_syncs = true;
  }
}

}  // namespace doorbell::verify
