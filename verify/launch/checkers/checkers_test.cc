// The checkers on traces that are written by hand, with no machine code behind them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/element_type.h"
#include "base/scoped.h"
#include "program/argument.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/launch/checkers/accesses.h"
#include "verify/launch/checkers/barriers.h"
#include "verify/launch/checkers/coverage.h"
#include "verify/launch/checkers/races.h"
#include "verify/launch/checkers/slice_use.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/proof.h"
#include "verify/ledger/result.h"
#include "verify/solve/solver.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"
#include "verify/trace/trace_text.h"

namespace doorbell::verify {
namespace {

using Needs = Collective::Needs;
using Part = Access::Part;
using enum Verdict;
using testing::HasSubstr;

constexpr int kThreads = 64;

// Two blocks of two warps, with one pointer to 128 words, and 64 words of shared memory.
class HandWritten : public testing::Test {
 protected:
  HandWritten() {
    inputs_.arguments = {
        {.name = "x", .bound = Bound{.bytes = 8 * kThreads, .type = ElementType::kU32}}};
    inputs_.storages = {{}};
    trace_.extents[{Space::kShared, 0}] = {4 * kThreads};
  }

  // Of one word, at the clock's present reading.
  Access& Add(Touch touch, Space space, const Expr& word, const Expr& guard = 1) {
    return std::get<Access>(
        trace_.events.emplace_back(Access{.instruction = NextInstruction(),
                                          .space = space,
                                          .touch = touch,
                                          .width = 4,
                                          .offset = word * 4,
                                          .length = 4,
                                          .used = {0, 3},
                                          .guard = guard,
                                          .clock = clock_,
                                          .sure_guard = touch == Touch::kWrite ? guard : 0}));
  }
  Access& Store(const Expr& word, const Expr& guard = 1) {
    return Add(Touch::kWrite, Space::kShared, word, guard);
  }
  Access& Load(const Expr& word, const Expr& guard = 1) {
    return Add(Touch::kRead, Space::kShared, word, guard);
  }

  Collective& Need(Needs needs, const Expr& lanes = 0, const Expr& guard = 1) {
    return std::get<Collective>(
        trace_.events.emplace_back(Collective{NextInstruction(), needs, lanes, guard, clock_}));
  }
  void Tick(const Counter& counter) { clock_.Set(counter, clock_[counter] + 1); }
  void Barrier(const Expr& guard = 1) {
    Need(Needs::kBlock, 0, guard).excused = 1;
    Tick(kPhase);
    clock_.Set(kCopiesPublished, clock_[kCopiesLanded]);
  }
  void Restart() {
    trace_.events.clear();
    clock_ = {};
  }

  // Ends the trace with an exit of the threads in `remaining`.
  Result Run(Result (*check)(const TracedLaunch&, Proof), const Expr& remaining = 1) {
    Trace ended = trace_;
    ended.events.emplace_back(Exit{remaining, clock_});
    return check(View(ended), Proof(ObligationKind::kRace, {}, solver_));
  }

  TracedLaunch View(const Trace& trace) const {
    return {inputs_, trace,
            [&trace](const LaunchInputs&, const ThreadIds& ids, const ChosenBytes&,
                     const Enough& enough) { return RunOf(trace, ids, enough); }};
  }

  LaunchInputs inputs_{.grid = {2, 1, 1}, .block = {kThreads, 1, 1}};
  Trace trace_{ThreadsOf(inputs_.grid, inputs_.block, {2, 1, 1})};
  Expr thread_ = trace_.threads.ids.thread[0];
  Expr block_ = trace_.threads.ids.block[0];
  Clock clock_;
  Solver solver_;

 private:
  size_t NextInstruction() {
    const size_t index = trace_.instructions.size();
    trace_.instructions[index] = {fmt::format("#{}", index), fmt::format("#{}", index)};
    return index;
  }

  // The events of one thread, with its id in the place of the digits.
  static Trace RunOf(const Trace& trace, const ThreadIds& ids, const Enough& enough) {
    Substitution own = {{trace.threads.block_digits.back(), ids.block[0]}};
    for (const Variable& digit : trace.threads.thread_digits) {
      own[digit] = ids.thread[0] / trace.threads.ids.thread[0].CoefficientOf(digit) % 2;
    }
    Trace run;
    for (Event event : trace.events) {
      if (std::visit([&](auto& one) { return (one.guard = one.guard.Substitute(own)).Is(0); },
                     event)) {
        continue;
      }
      auto* access = std::get_if<Access>(&event);
      if (access != nullptr) access->offset = access->offset.Substitute(own);
      run.events.push_back(event);
      if (access != nullptr && enough(*access)) break;
    }
    return run;
  }
};

TEST_F(HandWritten, BoundsHoldUpToTheLastByte) {
  Add(Touch::kRead, Space::kGlobal, block_ * kThreads + thread_);
  Load(thread_ + 1, Less(thread_, kThreads - 1));
  EXPECT_EQ(Run(CheckBounds).verdict, kProved);
  Load(thread_ + 1);
  EXPECT_EQ(Run(CheckBounds).why.message.Text(),
            "block (0, 0, 0) thread (63, 0, 0) reads bytes 256..260 of shared memory (#2), but it "
            "has only bytes 0..256");
}

TEST_F(HandWritten, AnIndexThatNoReplayCanFixIsUnknownOutsideItsRange) {
  for (const int most : {kThreads - 1, kThreads}) {
    Restart();
    const Variable index("index", {0, most});
    trace_.opaque[index] = {};
    Load(index);
    EXPECT_EQ(Run(CheckBounds).verdict, most < kThreads ? kProved : kUnknown);
  }
}

TEST_F(HandWritten, AlignmentAndReadonlyFollowThePointer) {
  Add(Touch::kWrite, Space::kGlobal, thread_);
  EXPECT_EQ(Run(CheckAlignment).verdict, kProved);
  EXPECT_EQ(Run(CheckReadonly).verdict, kProved);
  inputs_.arguments[0].value = 2;
  inputs_.storages[0].is_read_only = true;
  EXPECT_EQ(Run(CheckAlignment).verdict, kRefuted);
  EXPECT_EQ(Run(CheckReadonly).verdict, kRefuted);
}

TEST_F(HandWritten, ABarrierOrdersItsBlockAlone) {
  for (const bool has_barrier : {false, true}) {
    for (const Space space : {Space::kShared, Space::kGlobal}) {
      Restart();
      Add(Touch::kWrite, space, thread_);
      if (has_barrier) Barrier();
      Add(Touch::kRead, space, kThreads - 1 - thread_);
      EXPECT_EQ(Run(CheckRaces).verdict,
                has_barrier && space == Space::kShared ? kProved : kRefuted);
    }
  }
}

TEST_F(HandWritten, AMeetingOfAWarpOrdersItsLanesAlone) {
  for (const int group : {32, 64}) {
    Restart();
    Store(thread_);
    Tick(kWarpPhase);
    Load(thread_ / group * group + (thread_ + 1) % group);
    EXPECT_EQ(Run(CheckRaces).verdict, group == 32 ? kProved : kRefuted);
  }
}

TEST_F(HandWritten, EachDistinctRaceIsShownOnceAndAcrossWarps) {
  for (const int step : {1, 2}) {
    Store(thread_);
    Load((thread_ + step) % kThreads);
    Barrier();
  }
  const Result result = Run(CheckRaces);
  ASSERT_EQ(result.further.size(), 1);
  for (const Result& race : {result, result.further[0]}) {
    const Evidence& evidence = race.why.evidence.value();
    EXPECT_NE(evidence.touch.thread.value()[0] / 32, evidence.other.value().thread.value()[0] / 32);
  }
  for (auto& [index, text] : trace_.instructions) text.source_line = 7;
  EXPECT_TRUE(Run(CheckRaces).further.empty());
}

TEST_F(HandWritten, AnExitOrdersNothing) {
  const Expr leaves = Less(31, thread_);
  Store(thread_).ends_phase = leaves;
  trace_.events.emplace_back(Exit{leaves, clock_});
  Barrier(Not(leaves));
  Load(31 - thread_, Not(leaves));
  EXPECT_EQ(Run(CheckRaces, Not(leaves)).verdict, kProved);
  Load(thread_ + 32, Not(leaves));
  EXPECT_THAT(Run(CheckRaces, Not(leaves)).why.message.Text(), HasSubstr("an exit orders nothing"));
}

TEST_F(HandWritten, ACopyNeedsAWaitAndThenABarrier) {
  for (const std::string steps : {"", "W", "B", "BW", "WB"}) {
    for (const bool reads_own : {false, true}) {
      Restart();
      Store(thread_).part = Part::kCopyDestination;
      Tick(kCopiesClosed);
      for (const char step : steps) step == 'W' ? Tick(kCopiesLanded) : Barrier();
      Load(reads_own ? thread_ : kThreads - 1 - thread_);
      const bool is_safe = reads_own ? steps.find('W') != std::string::npos : steps == "WB";
      EXPECT_EQ(Run(CheckRaces).verdict, is_safe ? kProved : kRefuted) << steps << reads_own;
    }
  }
}

TEST_F(HandWritten, AtomicsAreSafeOnlyWithinTheirScope) {
  Access& atomic = Add(Touch::kAtomic, Space::kGlobal, 0);
  atomic.strength = Strength::kDevice;
  EXPECT_EQ(Run(CheckRaces).verdict, kProved);
  atomic.strength = Strength::kBlock;
  EXPECT_EQ(Run(CheckRaces).verdict, kRefuted);
  atomic.offset = block_ * 4;
  EXPECT_EQ(Run(CheckRaces).verdict, kProved);
}

TEST_F(HandWritten, LanesRaceIfTheirReplaysShowNoMeeting) {
  Store(thread_ / 2);
  EXPECT_EQ(Run(CheckRaces).verdict, kRefuted);
  const Scoped set(trace_.has_partial_syncs, true);
  EXPECT_EQ(Run(CheckRaces).verdict, kRefuted);
}

TEST_F(HandWritten, AFenceStopsARefutationOnlyWithASignalAfterIt) {
  trace_.may_signal = true;
  for (const bool signals : {false, true}) {
    Restart();
    Store(0, Equal(thread_, 0));
    trace_.events.emplace_back(Fence{.releases = Strength::kDevice, .guard = 1});
    if (signals) Add(Touch::kAtomic, Space::kGlobal, 0).strength = Strength::kDevice;
    Load(0, Equal(thread_, 32));
    EXPECT_EQ(Run(CheckRaces).verdict, signals ? kUnknown : kRefuted);
  }
}

TEST_F(HandWritten, PointersIntoOneStorageRaceWhereTheyOverlap) {
  inputs_.arguments.push_back(inputs_.arguments[0]);
  const Expr own = block_ * kThreads + thread_;
  Add(Touch::kWrite, Space::kGlobal, own);
  Add(Touch::kRead, Space::kGlobal, own).source = 1;
  for (const int gap : {0, 4, 8 * kThreads - 4, 8 * kThreads}) {
    inputs_.arguments[1].value = gap;
    EXPECT_EQ(Run(CheckRaces).verdict, gap % (8 * kThreads) == 0 ? kProved : kRefuted) << gap;
  }
}

TEST_F(HandWritten, AMaskNeedsEveryLaneThatItNames) {
  const Expr is_low = Less(thread_ % 32, 16);
  for (const uint32_t mask : {0xffffU, 0x1ffffU, 0x7fffU}) {
    Restart();
    Need(Needs::kNamedLanes, mask, is_low);
    EXPECT_EQ(Run(CheckCollectives).verdict, mask == 0xffff ? kProved : kRefuted) << mask;
  }
}

TEST_F(HandWritten, AShuffleNeedsItsLaneToBeWithIt) {
  Collective& shuffle = Need(Needs::kOneLane, thread_ % 32 / 2 * 2);
  shuffle.apart = {Less(thread_ % 32, 16)};
  EXPECT_EQ(Run(CheckCollectives).verdict, kProved);
  shuffle.apart = {Less(thread_ % 32, 15)};
  EXPECT_EQ(Run(CheckCollectives).verdict, kUnknown);
}

TEST_F(HandWritten, WarpsMeetAtTwoBarriersOnlyIfBothAreUnaligned) {
  for (const std::optional<int64_t> second : {std::optional<int64_t>(), {1}, {2}}) {
    Restart();
    for (const bool is_first : {true, false}) {
      Collective& barrier = Need(Needs::kBlock, 0, Equal(thread_ / 32, is_first ? 0 : 1));
      barrier.barrier = is_first ? 1 : second.value_or(0);
      barrier.is_unaligned = is_first || second;
    }
    EXPECT_EQ(Run(CheckCollectives).verdict, second == 1 ? kProved : kRefuted);
  }
}

TEST_F(HandWritten, SharedMemoryIsWrittenBeforeItIsRead) {
  for (const int writers : {kThreads, kThreads - 1}) {
    Restart();
    Store(thread_, Less(thread_, writers));
    Barrier();
    Load(kThreads - 1 - thread_);
    const Result result = Run(CheckSharedInitialized);
    EXPECT_EQ(result.verdict, writers == kThreads ? kProved : kRefuted);
    EXPECT_EQ(result.why.evidence.value_or(Evidence()).unwritten.value_or(0) / 4,
              writers % kThreads);
  }
}

TEST_F(HandWritten, ASliceIsSureToBeWrittenOnlyWhereItIs) {
  Add(Touch::kWrite, Space::kGlobal, block_ * kThreads + thread_, Less(thread_, 60));
  EXPECT_EQ(FindSliceUse(View(trace_), 0, false, solver_).must_write, Pieces());
  EXPECT_EQ(FindSliceUse(View(trace_), 0, true, solver_).must_write,
            (Pieces{{0, 240}, {256, 240}}));
  Add(Touch::kWrite, Space::kGlobal, block_ * kThreads + thread_, Less(59, thread_));
  const SliceUse use = FindSliceUse(View(trace_), 0, true, solver_);
  EXPECT_EQ(use.must_write, WholeSlice());
  EXPECT_EQ(use.may_read, Pieces());
}

TEST_F(HandWritten, ACounterexampleOfOneCaseLeavesTheFixedCounterAlone) {
  const Variable fixed("fixed", {0, 3});
  const Variable open("open", {0, 3});
  inputs_.iterations.order = {fixed, open};
  Load(kThreads, Less(1, open));
  Load(kThreads, Less(0, open));
  Proof proof(ObligationKind::kBounds, inputs_.Substituted({{fixed, 2}}).iterations, solver_);
  for (const Access& access : trace_.accesses()) {
    proof.Decide(access.guard, [](const Assignment&) { return "fails"; });
  }
  EXPECT_EQ(proof.Conclude().values, (Assignment{{open, 1}}));
}

TEST_F(HandWritten, ATraceCanBePrinted) {
  Store(thread_, Less(thread_, 60));
  Barrier();
  Add(Touch::kRead, Space::kGlobal, block_);
  EXPECT_EQ(ToText(trace_), R"(#0
    write 4 bytes of shared at 4 * thread.x; if (thread.x - 60 < 0)
#1
    need the block
#2
    read 4 bytes of argument 0 at 4 * [block.x]; block arrivals = 1
shared has 256 bytes
[block.x] is in 0..2
)");
}

}  // namespace
}  // namespace doorbell::verify
