#include "sim/monitor/monitor.h"

#include <gmock/gmock.h>

#include <fstream>

#include "fixtures/custom_kernel.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "sim/core/written.h"
#include "sim/monitor/races.h"

namespace doorbell::sim {
namespace {

using namespace sass;
using kernels::Assembler;
using testing::ContainsRegex;
using testing::HasSubstr;
using Body = std::function<void(Assembler&)>;

// Two warps. R0 holds the thread's number, and P0 whether it is below `few`.
std::vector<Instruction> KernelOf(int few, const Body& body) {
  Assembler a;
  a.Special(R(0), kTidX);
  a.CompareSigned(P(0), R(0), kLt, Imm(few));
  body(a);
  a.Exit();
  return a.Finish();
}

// Its one parameter points to a word for each thread.
Build BuildOf(const std::vector<Instruction>& code, Role role = Role::kState) {
  return fixtures::CustomLaunch(code, {1, 1, 1}, {64, 1, 1}, 256)
      .Pointer("x", role, 64)
      .UnprovedBuild();
}

// With no assumption, the verdict is `unknown`.
std::string FaultOf(Build build, std::optional<ObligationKind> assumed) {
  if (assumed) build.manifest.sites[0].assumptions.push_back({*assumed, "on trust"});
  build.manifest.verdict = assumed ? Verdict::kAssumed : Verdict::kUnknown;
  try {
    Simulator(std::move(build)).Run();
  } catch (const Fault& fault) {
    return fault.what();
  }
  return "";
}

std::string FaultOf(const std::vector<Instruction>& code, std::optional<ObligationKind> assumed) {
  return FaultOf(BuildOf(code), assumed);
}

// It faults where `kind` is assumed or unknown, and is not looked for where it is proved.
void ExpectFault(const std::vector<Instruction>& code, ObligationKind kind, const char* pattern) {
  EXPECT_THAT(FaultOf(code, kind), ContainsRegex(pattern));
  EXPECT_THAT(FaultOf(code, std::nullopt), ContainsRegex(pattern));
  EXPECT_EQ(FaultOf(code, ObligationKind::kAlignment), "");
}

Body OnEachSide(const Instruction& in) {
  return [in](Assembler& a) {
    for (const Operand& guard : {P(0), !P(0)}) {
      Instruction guarded = in;
      guarded.guard = guard;
      a.Emit(guarded);
    }
  };
}

TEST(Barrier, ThreadsMustWaitAtOneInstruction) {
  for (const int few : {5, 32}) {
    ExpectFault(KernelOf(few, OnEachSide({.op = Op::kBar})), ObligationKind::kBarrier,
                R"(other threads wait at 0x00.0: @P0 BAR.* \(barrier\))");
  }
  EXPECT_EQ(FaultOf(KernelOf(64, OnEachSide({.op = Op::kBar})), std::nullopt), "");
}

TEST(Barrier, NeedsNoThreadThatHasExited) {
  const Body body = [](Assembler& a) {
    a.Exit(P(0));
    a.Emit({.op = Op::kBar});
    a.Emit({.op = Op::kWarpsync, .b = Imm(-1)});
    a.Emit({.op = Op::kBar});
  };
  EXPECT_EQ(FaultOf(KernelOf(5, body), std::nullopt), "");
}

TEST(Barrier, NamedLanesMustMeetAtOneInstruction) {
  const Body body = OnEachSide({.op = Op::kWarpsync, .b = Imm(-1)});
  ExpectFault(KernelOf(5, body), ObligationKind::kBarrier,
              R"(lanes 0x0000001f wait at 0x00.0: @P0 WARPSYNC.* \(barrier\))");
  EXPECT_EQ(FaultOf(KernelOf(32, body), std::nullopt), "");
}

TEST(Barrier, AShuffleNeedsItsSourceLane) {
  const Body body = OnEachSide({.op = Op::kShfl,
                                .d = R(4),
                                .a = R(0),
                                .b = Imm(1),
                                .c = Imm(31),
                                .shuffle = kShuffleButterfly});
  ExpectFault(KernelOf(5, body), ObligationKind::kBarrier,
              R"(lane 4 reads from lane 5, which is not there \(barrier\))");
  EXPECT_EQ(FaultOf(KernelOf(6, body), std::nullopt), "");
}

Instruction& Last(std::vector<Instruction>& code, Op op) {
  return *std::find_if(code.rbegin(), code.rend(), [&](auto& in) { return in.op == op; });
}

TEST(Control, FindsAMissingWaitOrCycle) {
  const std::vector<Instruction> right = KernelOf(5, [](Assembler& a) {
    a.Add(R(4), R(0), R(0));
    a.Add(R(5), R(4), R(4));
    a.MulAdd(R(6), R(5), R(5), kRz);
  });
  EXPECT_EQ(FaultOf(right, std::nullopt), "");
  std::vector<Instruction> code = right;
  Last(code, Op::kIsetp).control.wait_mask = 0;
  ExpectFault(code, ObligationKind::kControl, R"(ISETP.* does not wait for .*S2R.* \(control\))");
  code = right;
  --Last(code, Op::kIadd3).control.stall;
  ExpectFault(code, ObligationKind::kControl, "IMAD.* issues 4 cycles after .*IADD3.* needs 5");
}

TEST(Control, FollowsEachLanesOwnPath) {
  // Only lanes that take the branch miss the wait.
  const auto fault = [](int few) {
    std::vector<Instruction> code = KernelOf(few, [](Assembler& a) {
      a.Special(R(4), kLaneId);
      a.Emit({.op = Op::kBra, .guard = P(0), .distance = kWordBytes});
      a.Add(R(5), R(4), R(4));
      a.MulAdd(R(6), R(4), R(4), kRz);
    });
    Last(code, Op::kBra).control.wait_mask = Last(code, Op::kImad).control.wait_mask = 0;
    Last(code, Op::kIadd3).control.wait_mask = 0x3f;
    return FaultOf(code, ObligationKind::kControl);
  };
  EXPECT_EQ(fault(0), "");
  EXPECT_THAT(fault(5), ContainsRegex("IMAD.* does not wait for .*S2R R4"));
}

TEST(Faults, KeepTheirKindWhenTheirPlaceIsNamed) {
  const auto kind_of = [](const Instruction& in) -> std::optional<FaultKind> {
    Build build = BuildOf(KernelOf(5, OnEachSide(in)));
    build.manifest.verdict = Verdict::kUnknown;
    try {
      Simulator(std::move(build)).Run();
    } catch (const Fault& fault) {
      EXPECT_THAT(fault.what(), testing::StartsWith("launch 0 (custom"));
      EXPECT_THAT(std::string(fault.WithoutLaunch()), testing::StartsWith("block (0, 0, 0), warp"));
      return fault.kind();
    }
    return std::nullopt;
  };
  const auto load = [](int offset) {
    return Instruction{.op = Op::kLds, .d = R(4), .a = kRz, .offset = offset, .size = kB32};
  };
  EXPECT_EQ(kind_of(load(0)), FaultKind::kInitialized);
  EXPECT_EQ(kind_of(load(2)), FaultKind::kMisaligned);
  EXPECT_EQ(kind_of(load(1 << 20)), FaultKind::kUnmapped);
  EXPECT_EQ(kind_of({.op = Op::kSts, .a = kRz, .b = R(0), .size = kB32}), FaultKind::kRace);
  EXPECT_EQ(kind_of({.op = Op::kBar}), FaultKind::kBarrier);
  EXPECT_EQ(kind_of({.op = Op::kBpt}), FaultKind::kTrap);
}

TEST(Bounds, ASliceMustLieInItsBuffer) {
  const auto fault = [](int offset) {
    Build build = BuildOf(KernelOf(0, [](Assembler&) {}), Role::kTemp);
    build.launches.at(0).arguments.at(0).value = offset;
    return FaultOf(std::move(build), std::nullopt);
  };
  EXPECT_EQ(fault(0), "");
  for (const int offset : {-512, -4, 4}) {
    EXPECT_THAT(fault(offset), HasSubstr("its slice x lies outside x (bounds)"));
  }
}

TEST(Races, TheLoadOfAnAtomicLoopIsPartOfIt) {
  const auto kernel = [](const Operand& compared) {
    return KernelOf(1, [&](Assembler& a) {
      a.Emit({.op = Op::kSts, .guard = P(0), .a = kRz, .b = kRz, .size = kB32});
      a.Emit({.op = Op::kBar});
      a.Emit({.op = Op::kLds, .d = R(4), .a = kRz, .size = kB32});
      a.Mov(R(6), kRz);
      a.Emit({.op = Op::kAtoms,
              .d = R(5),
              .a = R(6),
              .b = compared,
              .c = R(0),
              .atomic = kAtomicCasTest});
    });
  };
  EXPECT_EQ(FaultOf(kernel(R(4)), std::nullopt), "");
  EXPECT_THAT(FaultOf(kernel(R(6)), std::nullopt), HasSubstr("(race)"));
}

TEST(Races, ACopyReadsItsSourceUntilItIsAwaited) {
  // Each thread copies its word, and after `between` stores to that word or to another thread's.
  const auto kernel = [](const std::vector<Op>& between, bool stores_own) {
    return KernelOf(0, [&](Assembler& a) {
      a.Mov(R(6), Imm(4));
      a.MulAdd(R(7), R(0), R(6), kRz);
      a.WideMulAdd(R(2), R(0), R(6), a.Parameter(0));
      a.Emit({.op = Op::kLdgsts,
              .a = WithPart(R(2), kPair),
              .b = R(7),
              .descriptor = Assembler::kDescriptor,
              .size = kB32,
              .fills_l1 = true});
      a.Emit({.op = Op::kLdgdepbar});
      for (const Op op : between) a.Emit({.op = op});
      if (!stores_own) a.Add(R(0), !R(0), Imm(63));
      a.WideMulAdd(R(4), R(0), R(6), a.Parameter(0));
      a.Store(R(0), kB32, R(4));
    });
  };
  EXPECT_EQ(FaultOf(kernel({Op::kDepbar}, true), std::nullopt), "");
  EXPECT_EQ(FaultOf(kernel({Op::kDepbar, Op::kBar}, false), std::nullopt), "");
  for (const bool stores_own : {false, true}) {
    ExpectFault(kernel({Op::kBar}, stores_own), ObligationKind::kRace,
                R"(thread 0 writes .* which a cp.async may still be reading \(race\))");
  }
}

TEST(Races, AStoreToACopysSourceNeedsABarrierAfterTheWait) {
  Monitor monitor;
  monitor.BeginLaunch({{{256, 64}, false, "x"}}, 0, {.race = true});
  monitor.BeginBlock({}, 2);
  const Monitor::Access read{{256, 8}, Touch::kRead, 0};
  const auto store = [&](uint64_t address) { monitor.Global({{address, 4}, Touch::kWrite, 1}); };
  monitor.Global(read);
  ASSERT_TRUE(monitor.BeginCopy(read));
  monitor.races()->MeetAll();
  store(264);
  EXPECT_THAT(fixtures::ErrorOf([&] { store(260); }), HasSubstr("may still be reading"));
  monitor.EndCopy(read);
  EXPECT_THAT(fixtures::ErrorOf([&] { store(260); }), HasSubstr("read with no barrier between"));
}

TEST(Races, AreFollowedInAllTheThreadsThatTheQmdGives) {
  Build build = BuildOf(KernelOf(1, [](Assembler& a) {
    a.Emit({.op = Op::kSts, .guard = P(0), .a = kRz, .b = R(0), .size = kB32});
    a.Emit({.op = Op::kWarpsync, .b = Imm(-1)});
    a.Emit({.op = Op::kLds, .d = R(4), .a = kRz, .size = kB32});
  }));
  build.launches.at(0).block = {1, 1, 1};
  EXPECT_THAT(FaultOf(std::move(build), std::nullopt),
              ContainsRegex("thread 32 reads .* which thread 0 of .* wrote"));
}

TEST(Races, AWordThatIsUsedLaterMustNotHaveBeenLoadedDuringACopy) {
  const auto run = [](std::string_view before, std::string_view after) {
    std::ofstream(testing::TempDir() + "/k.sass") << fmt::format(R"(.kernel k
        .param 8
        .shared 8
        ULDC.64 UR4, c[0x0][0x118]
        MOV R2, c[0x0][0x160]
        MOV R3, c[0x0][0x164]
        ISETP.NE.AND P0, PT, R2, RZ, PT
        STS [RZ], RZ
        LDGSTS.E [RZ], desc[UR4][R2.64]
        LDGDEPBAR
        {}
        LDS R4, [RZ]
        {}
        @P0 STS [RZ+0x4], R4
        EXIT)",
                                                                 before, after);
    const Report report = Check(ParsePlan(testing::TempDir() + "/k.plan", R"(state x : i32[1]
        kernel k(x: i32*) from "k.sass"
        k<<<1, 1>>>(x) assume race "the run decides")"));
    return fixtures::ErrorOf([&] { Simulator(Emit(report.verified.value())).Run(); });
  };
  EXPECT_EQ(run("DEPBAR.LE SB0, 0x0", ""), "no error");
  EXPECT_THAT(run("", "DEPBAR.LE SB0, 0x0"), HasSubstr("a cp.async may still be writing"));
}

TEST(Races, AWordThatIsUsedAfterAWarpSyncRacesOnlyWithOtherWarps) {
  const auto run = [](int partner) {
    std::ofstream(testing::TempDir() + "/k.sass") << fmt::format(R"(.kernel k
        .shared 256
        S2R R0, SR_TID.X
        ISETP.GE.AND P0, PT, R0, RZ, PT
        LOP3.LUT R2, R0, {:#x}, RZ, 0x3c, !PT
        STS [R0.X4], R0
        BAR.SYNC 0x0
        LDS R4, [R2.X4]
        WARPSYNC 0xffffffff
        @P0 STS [R0.X4], R4
        EXIT)",
                                                                 partner);
    const Report report =
        Check(ParsePlan(testing::TempDir() + "/k.plan", R"(kernel k() from "k.sass"
        k<<<1, 64>>>() assume race "the run decides")"));
    return fixtures::ErrorOf([&] { Simulator(Emit(report.verified.value())).Run(); });
  };
  EXPECT_EQ(run(1), "no error");
  EXPECT_THAT(run(32), HasSubstr("with no barrier between"));
}

TEST(Races, ACopyMayWriteAtAnyTimeUntilItIsAwaited) {
  Monitor monitor;
  Written written;
  written.Cover(8);
  written.Mark(0, 0xff);
  const Monitor::Access fill{{0, 4}, Touch::kWrite, 0};
  const auto read = [&](uint64_t offset, uint32_t thread) {
    return fixtures::ErrorOf([&] { monitor.Shared({{offset, 4}, Touch::kRead, thread}, written); });
  };
  monitor.BeginLaunch({}, 8, {.race = true});
  monitor.BeginBlock({}, 2);
  monitor.BeginFill(fill);
  EXPECT_EQ(read(4, 0), "no error");
  EXPECT_THAT(read(0, 0), HasSubstr("which a cp.async may still be writing (race)"));
  monitor.EndFill(fill, written);
  EXPECT_EQ(read(0, 0), "no error");
  // A barrier between the copy and its wait is too late for a read that came before the copy.
  monitor.races()->MeetAll();
  EXPECT_EQ(read(0, 1), "no error");
  EXPECT_THAT(fixtures::ErrorOf([&] { monitor.BeginFill(fill); }), HasSubstr("no barrier between"));
}

TEST(Races, OfASpareWordAreKeptOnlyOnceItIsUsed) {
  Monitor monitor;
  Written written;
  written.Cover(4);
  monitor.BeginLaunch({}, 4, {.race = true, .goes_on_after_race = true});
  monitor.BeginBlock({}, 2);
  monitor.Shared({{0, 4}, Touch::kWrite, 0}, written);
  std::optional<Fault> race;
  try {
    monitor.Shared(
        {.bytes = {0, 4}, .touch = Touch::kRead, .thread = 1, .reported = Reported::kLate},
        written);
  } catch (const Fault& fault) {
    race = fault;
  }
  EXPECT_FALSE(monitor.first_race());
  monitor.Raise(race.value());
  EXPECT_THAT(monitor.first_race().value().what(), HasSubstr("thread 1 reads"));
}

TEST(Initialized, PaddingIsToleratedOnlyBesideWrittenBytes) {
  const auto read = [](uint64_t address, bool tolerates_padding) {
    Written written;
    Monitor monitor;
    monitor.BeginLaunch(
        {{.bytes = {256, 64}, .text = "x", .buffer_base = 256, .written = &written}}, 0,
        {.tolerates_padding = tolerates_padding});
    monitor.Global({{256, 4}, Touch::kWrite, 0});
    return fixtures::ErrorOf([&] { monitor.Global({{address, 8}, Touch::kRead, 0}); });
  };
  EXPECT_EQ(read(256, true), "no error");
  EXPECT_THAT(read(256, false), HasSubstr("(initialized)"));
  EXPECT_THAT(read(264, true), HasSubstr("(initialized)"));
}

}  // namespace
}  // namespace doorbell::sim
