#include "encoder/sass/flight.h"

#include <algorithm>

#include "encoder/sass/operands.h"

namespace doorbell::sass {

Flight::Flight(const Timed& first, Rules rules, const CountLimits& limits)
    : first_(&first),
      rules_(rules),
      limits_(&limits),
      cycles_(CyclesOf(first.instruction)),
      reached_(first.HasVariableLatency() ? Wait::kNothing : Wait::kResultWritten) {
  Raise(first.instruction, Wait::kSourcesRead, Wait::kResultWritten);
}

void Flight::AwaitScoreboardsOf(const Timed& second) {
  Await(second.instruction.control.wait_mask & ~too_young_);
}

std::optional<int> Flight::MissedDistance(const Timed& second) const {
  if (first_->pipe != Pipe::kFlow && !Depends(*first_, second)) return std::nullopt;
  const int needed = LeastDistance(*first_, second, rules_, settled_);
  return cycles_ < needed ? std::optional(needed) : std::nullopt;
}

bool Flight::MissesWait(const Timed& second) const {
  if (reached_ == Wait::kResultWritten || !Depends(*first_, second)) return false;
  // A later instruction of the same queue may overwrite a register with no wait, but not read it.
  const bool reads_result = (first_->writes & second.reads).any();
  const Wait in_order = reads_result ? Wait::kNothing : Implied(second, Wait::kResultWritten);
  return std::max(reached_, in_order) < WaitNeeded(*first_, second);
}

void Flight::Pass(const Timed& second, bool surely_runs) {
  const Instruction& in = second.instruction;
  cycles_ = std::min(cycles_ + CyclesOf(in), kLongestLatency);
  too_young_ = 0;
  if (surely_runs && first_->pipe == Pipe::kTensor) SettleSources(second);
  if (reached_ == Wait::kResultWritten) return;
  if (reached_ == Wait::kSourcesRead) CountSinceStart(CyclesOf(in));
  if (surely_runs && in.op == Op::kDepbar) AwaitCount(in);
  if (surely_runs && HoldsUntilSourcesAreRead(*first_, second)) Reach(Wait::kSourcesRead);
  if (!second.HasVariableLatency()) return;
  Raise(in, Implied(second, Wait::kSourcesRead), Implied(second, Wait::kResultWritten));
}

bool Flight::HasLanded() const {
  return reached_ == Wait::kResultWritten &&
         (cycles_ == kLongestLatency || first_->HasVariableLatency());
}

void Flight::Await(int64_t scoreboards) {
  if ((scoreboards & shows_read_) != 0) Reach(Wait::kSourcesRead);
  if ((scoreboards & shows_written_) != 0) Reach(Wait::kResultWritten);
}

void Flight::Reach(Wait progress) {
  // A store is done with registers once it has read them.
  reached_ = first_->writes.none() ? Wait::kResultWritten : std::max(reached_, progress);
}

void Flight::Raise(const Instruction& by, Wait on_read, Wait on_write) {
  const int before = shows_read_;
  const uint8_t written = by.control.write_barrier;
  if (on_read != Wait::kNothing) shows_read_ |= ScoreboardBit(by.control.read_barrier);
  if (on_write != Wait::kNothing) shows_read_ |= ScoreboardBit(written);
  if (on_write == Wait::kResultWritten && written != kNoScoreboard) {
    shows_written_ |= ScoreboardBit(written);
    if (counts_[written] < (*limits_)[written]) ++counts_[written];
  }
  if (CyclesOf(by) < kScoreboardDelay && HasFigures(rules_, *first_->target)) {
    too_young_ = shows_read_ & ~before;
  }
}

// `DEPBAR.LE SBs, n` leaves at most n instructions on scoreboard s. If more than n were counted,
// one of those has finished, and so has the first.
void Flight::AwaitCount(const Instruction& depbar) {
  const bool is_counted_out =
      depbar.most_pending == 0 || counts_[depbar.scoreboard] > depbar.most_pending;
  Await(depbar.drained_scoreboards | (is_counted_out ? 1 << depbar.scoreboard : 0));
}

void Flight::CountSinceStart(int cycles) {
  const std::optional<int> latency = LatencyOnceStarted(*first_);
  if (!latency) return;
  since_start_ += cycles;
  if (since_start_ >= *latency || rules_ == Rules::kPublished) Reach(Wait::kResultWritten);
}

// An MMA reads late, but before an instruction of variable latency can write. Whatever next writes
// that register must wait for that instruction, and so comes late enough for the MMA too.
void Flight::SettleSources(const Timed& second) {
  if (!second.HasVariableLatency()) return;
  for (size_t i = 0; i < first_->uses.size(); ++i) {
    const RegisterUse& use = first_->uses[i];
    if (!use.IsWrite() && second.writes[BitOf(use.id)]) settled_ |= uint64_t{1} << i;
  }
}

Wait Flight::Implied(const Timed& later, Wait reached) const {
  // Which queues keep their order is inferred. So where an instruction has no scoreboard, it is
  // not certain that a later one of its kind fails to stand in for it.
  const bool may_stand_in = rules_ == Rules::kPublished && later.pipe == first_->pipe &&
                            first_->instruction.control.write_barrier == kNoScoreboard;
  return may_stand_in ? reached : ImpliedByOrder(*first_, later, reached);
}

}  // namespace doorbell::sass
