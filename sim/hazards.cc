#include "sim/hazards.h"

#include <algorithm>

#include "sim/fault.h"

namespace doorbell::sim {
namespace {

using sass::Op;
using sass::ScoreboardBit;
using sass::Wait;

size_t BitOf(const sass::RegisterId& id) {
  using enum sass::Operand::Kind;
  const size_t first = id.file == kRegister    ? 0
                       : id.file == kUniform   ? 272
                       : id.file == kPredicate ? 352
                                               : 368;
  return first + id.number;
}

}  // namespace

const Timings::Entry& Timings::At(int64_t at) {
  if (const auto found = entries_.find(at); found != entries_.end()) return found->second;
  Entry entry{{*code_.slots[at].instruction, *code_.build.manifest.target}, at};
  for (const sass::RegisterUse& use : entry.timed.uses) {
    (use.IsWrite() ? entry.writes : entry.reads).set(BitOf(use.id));
  }
  return entries_.emplace(at, std::move(entry)).first->second;
}

void HazardDetector::Issue(Timings& timings, int64_t at, uint32_t lanes, uint32_t enabled) {
  const Timings::Entry& now = timings.At(at);
  const sass::Instruction& in = now.timed.instruction;
  for (size_t i = 0, count = flights_.size(); i < count; ++i) {
    if ((flights_[i].lanes & lanes) == 0) continue;
    if (const uint32_t elsewhere = flights_[i].lanes & ~lanes; elsewhere != 0) {
      flights_.push_back(flights_[i]);
      flights_.back().lanes = elsewhere;
      flights_[i].lanes &= lanes;
    }
    Flight& flight = flights_[i];
    flight.Await(in.control.wait_mask & ~flight.too_young);
    if ((flight.lanes & enabled) != 0) flight.Check(timings, now);
    flight.Pass(now.timed, enabled != 0);
    // Whatever covers the later trip of a loop covers the earlier.
    if (flight.first == &now) flight.lanes &= ~enabled;
  }
  Flight& own = flights_.emplace_back(
      Flight{&now, enabled, now.timed.HasVariableLatency() ? Wait::kNothing : Wait::kResultWritten,
             CyclesOf(in)});
  own.Raise(in, Wait::kSourcesRead, Wait::kResultWritten);
  std::erase_if(flights_, [](const Flight& flight) { return flight.HasLanded(); });
}

void HazardDetector::Flight::Await(int64_t scoreboards) {
  if ((scoreboards & shows_read) != 0) reached = std::max(reached, Wait::kSourcesRead);
  if ((scoreboards & shows_done) != 0) reached = Wait::kResultWritten;
}

void HazardDetector::Flight::Raise(const sass::Instruction& by, Wait on_read, Wait on_write) {
  const int before = shows_read;
  if (on_read != Wait::kNothing) shows_read |= ScoreboardBit(by.control.read_barrier);
  if (on_write != Wait::kNothing) shows_read |= ScoreboardBit(by.control.write_barrier);
  if (on_write == Wait::kResultWritten) shows_done |= ScoreboardBit(by.control.write_barrier);
  if (first->writes.none()) shows_done = shows_read;
  too_young = CyclesOf(by) < sass::kScoreboardDelay ? shows_read & ~before : 0;
}

void HazardDetector::Flight::Check(const Timings& timings, const Timings::Entry& second) const {
  const bool reads_result = (first->writes & second.reads).any();
  const bool depends = reads_result || ((first->reads | first->writes) & second.writes).any();
  if (!depends && first->timed.pipe != sass::Pipe::kFlow) return;
  if (const int needed = sass::LeastDistance(first->timed, second.timed); cycles < needed) {
    throw Fault(fmt::format("it issues {} cycles after {}, but needs {} (control)", cycles,
                            timings.Describe(first->at), needed));
  }
  // A later instruction of the same queue may overwrite a register with no wait, but not read it.
  const Wait in_order =
      reads_result ? Wait::kNothing
                   : sass::ImpliedByOrder(first->timed, second.timed, Wait::kResultWritten);
  if (std::max(reached, in_order) < sass::WaitNeeded(first->timed, second.timed)) {
    throw Fault(fmt::format("it does not wait for {} (control)", timings.Describe(first->at)));
  }
}

void HazardDetector::Flight::Pass(const sass::Timed& second, bool is_enabled) {
  const sass::Instruction& in = second.instruction;
  cycles = std::min(cycles + CyclesOf(in), sass::kLongestLatency);
  too_young = 0;
  if (!first->timed.HasVariableLatency()) return;
  const uint8_t own = first->timed.instruction.control.write_barrier;
  if (in.op == Op::kDepbar && is_enabled) {
    const bool is_counted_out = in.number2 == 0 || (in.number == own && followers >= in.number2);
    Await(in.number3 | (is_counted_out ? 1 << in.number : 0));
  }
  if (!second.HasVariableLatency()) return;
  const Wait on_write = sass::ImpliedByOrder(first->timed, second, Wait::kResultWritten);
  if (on_write == Wait::kResultWritten && in.control.write_barrier == own) ++followers;
  Raise(in, sass::ImpliedByOrder(first->timed, second, Wait::kSourcesRead), on_write);
}

bool HazardDetector::Flight::HasLanded() const {
  return lanes == 0 || (reached == Wait::kResultWritten &&
                        (cycles == sass::kLongestLatency || first->timed.HasVariableLatency()));
}

}  // namespace doorbell::sim
