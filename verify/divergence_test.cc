// Verdicts on kernels whose threads do not keep in step. Each fault stands beside its repair.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "fixtures/pipeline.h"

namespace doorbell::verify {
namespace {

// One block, with its thread in R0, four times that in R7, and P0 true in the first `first`
// threads.
std::string OutcomeOf(const std::string& body, int threads = 32, int first = 16) {
  std::ofstream(testing::TempDir() + "/k.sass") << fmt::format(R"(.kernel k
      .param 8
      .shared 256
      S2R R0, SR_TID.X
      IMAD R7, R0, 0x4, RZ
      ISETP.LT.AND P0, PT, R0, {:#x}, PT
      {}
      EXIT)",
                                                               first, body);
  return fixtures::Outcome(Check(
      ParsePlan(testing::TempDir() + "/k.plan",
                fmt::format("state y : i32[1]\nkernel k(y: i32*) from \"k.sass\"\nk<<<1, {}>>>(y)",
                            threads)),
      {.searches_for_faults = false}));
}

// Goes back to `top` until R5, which starts at 0, has counted more trips than are ever unrolled.
constexpr std::string_view kRepeat = R"(
    IADD3 R5, R5, 0x1, RZ
    ISETP.LT.AND P1, PT, R5, 0x100, PT
    @P1 BRA top)";
constexpr std::string_view kPartLanes = R"(
    @P0 BRA joined
    MOV R9, RZ
    joined:)";
// Into R6, the mask of the thread's half of its warp.
constexpr std::string_view kHalfMasks = R"(
    MOV R6, 0xffff
    SEL R6, R6, 0xffff0000, P0)";
constexpr std::string_view kShuffle = "SHFL.BFLY PT, R4, R0, 0x10, 0x1f";

TEST(SkippedBarriers, PutLaterStoresAfterTheRead) {
  const auto outcome = [](std::string_view before, std::string_view after) {
    return OutcomeOf(fmt::format(R"({}
        @!P0 STS [R7+-0x80], R0
        {}
        @P0 LDS R4, [R7])",
                                 before, after),
                     64, 32);
  };
  EXPECT_EQ(outcome("", "BAR.SYNC 0x0"), "proved");
  EXPECT_EQ(outcome("@!P0 BAR.SYNC 0x0", ""), "refuted race; refuted initialized");
}

TEST(SkippedBarriers, HoldUpTheLanesThatAWarpSyncNeeds) {
  const std::string body = R"(@P0 BRA skip
      BAR.SYNC 0x0
      skip:
      WARPSYNC 0xffffffff)";
  EXPECT_EQ(OutcomeOf(body, 64, 32), "proved");
  EXPECT_EQ(OutcomeOf(body, 64, 16), "refuted barrier");
}

TEST(SkippedBarriers, AreNotPassedByLanesThatOnlyAGuardKeepsOut) {
  EXPECT_EQ(OutcomeOf("@P0 BAR.SYNC 0x0", 64, 32), "proved");
  EXPECT_EQ(OutcomeOf("@P0 BAR.SYNC 0x0", 64, 16), "refuted barrier");
}

TEST(SkippedBarriers, KeepLanesFromTheExitThatAWarpSyncAwaits) {
  // Whichever side the analysis takes first.
  for (const std::string_view body :
       {"@P0 BRA other\nBAR.SYNC 0x0\nEXIT\nother:\nWARPSYNC 0xffffffff",
        "@P0 BRA other\nWARPSYNC 0xffffffff\nEXIT\nother:\nBAR.SYNC 0x0"}) {
    EXPECT_EQ(OutcomeOf(std::string(body), 64, 32), "proved");
    EXPECT_EQ(OutcomeOf(std::string(body), 64, 16), "refuted barrier");
  }
}

TEST(BlockBarriers, NeedEachWarpToArriveInOneGroup) {
  const auto outcome = [](std::string_view gather, int first) {
    const std::string once =
        OutcomeOf(fmt::format("{}\n{}\nBAR.SYNC 0x0", kPartLanes, gather), 64, first);
    const std::string in_the_next_trip = OutcomeOf(
        fmt::format("MOV R5, RZ\ntop:\n{}\nBAR.SYNC 0x0{}{}", gather, kPartLanes, kRepeat), 64,
        first);
    return once + ", " + in_the_next_trip;
  };
  EXPECT_EQ(outcome("", 32), "proved, proved");
  EXPECT_EQ(outcome("WARPSYNC 0xffffffff", 16), "proved, proved");
  EXPECT_EQ(outcome("", 16), "unknown barrier, unknown barrier");
}

TEST(BranchIfDiverged, MayBeTakenWhileLanesAreOnTheirWayToAnExit) {
  const auto outcome = [](std::string_view leave) {
    return OutcomeOf(fmt::format(R"({}
        test:
        BRA.DIV apart
        EXIT
        apart:
        STS [R7+0x1000], R0)",
                                 leave));
  };
  EXPECT_EQ(outcome("@P0 EXIT"), "proved");
  EXPECT_EQ(outcome("@!P0 BRA test\nEXIT"), "unknown bounds");
}

TEST(BranchIfDiverged, VouchesOnlyForTheLanesThatItNames) {
  const auto outcome = [](std::string_view mask) {
    return OutcomeOf(fmt::format(R"({}
        {}
        BRA.DIV UR8, apart
        {}
        apart:)",
                                 kPartLanes, mask, kShuffle));
  };
  EXPECT_EQ(outcome("UMOV UR8, 0xffffffff"), "proved");
  EXPECT_EQ(outcome("VOTEU.ANY UR8, UPT, PT"), "unknown barrier");
}

TEST(Masks, FromABallotNameTheLanesThatVotedYes) {
  const auto outcome = [](std::string_view leave, std::string_view sync) {
    return OutcomeOf(fmt::format("VOTE.ANY R6, PT, P0\nR2UR UR8, R6\n{}\n{}\nend:", leave, sync));
  };
  for (const std::string_view sync : {"WARPSYNC R6", "BRA.DIV UR8, end"}) {
    EXPECT_EQ(outcome("@!P0 EXIT", sync), "proved");
    EXPECT_EQ(outcome("@!P0 BRA end", sync), "proved");
    EXPECT_EQ(outcome("", sync), "refuted barrier");
  }
}

TEST(BranchIfDiverged, MayBeTakenWhereItsGuardFails) {
  EXPECT_EQ(OutcomeOf("R2UR P1, URZ, R0\n@!P1 BRA.DIV apart\nEXIT\napart:\nSTS [R7+0x1000], R0"),
            "unknown bounds");
}

TEST(BlockBarriers, AreReachedApartAfterABranchOnAnAtomicsResult) {
  const auto outcome = [](std::string_view gather) {
    return OutcomeOf(fmt::format(R"(STS [R7], RZ
        ATOMS.ADD R4, [R7], R0
        ISETP.EQ.AND P0, PT, R4, RZ, PT
        {}
        {}
        BAR.SYNC 0x0)",
                                 kPartLanes, gather));
  };
  EXPECT_EQ(outcome("WARPSYNC 0xffffffff"), "proved");
  EXPECT_EQ(outcome(""), "unknown barrier");
}

TEST(Exits, OrderNothingBeforeAWarpSync) {
  const auto outcome = [](std::string_view before, std::string_view after) {
    return OutcomeOf(fmt::format(R"(@!P0 STS [R7+-0x40], R0
        {}
        WARPSYNC 0xffffffff
        {}
        LDS R4, [R7])",
                                 before, after));
  };
  EXPECT_EQ(outcome("", "@!P0 EXIT"), "proved");
  EXPECT_EQ(outcome("@!P0 EXIT", ""), "refuted race");
}

TEST(Loops, ThatCannotBeLeftProveNothing) {
  const auto outcome = [](std::string_view value) {
    return OutcomeOf(fmt::format(R"(top:
        MOV R4, {}
        ISETP.NE.AND P1, PT, R4, RZ, PT
        @P1 BRA top)",
                                 value));
  };
  EXPECT_EQ(outcome("0x0"), "proved");
  EXPECT_EQ(outcome("0x1"), "unknown bounds");
}

TEST(ConvergenceBarriers, GatherNothingOnceCleared) {
  const auto outcome = [](std::string_view clear) {
    return OutcomeOf(fmt::format("BSSY B0, met\nBMOV.32{} R10, B0{}\nBSYNC B0\nmet:\n{}", clear,
                                 kPartLanes, kShuffle));
  };
  EXPECT_EQ(outcome(""), "proved");
  EXPECT_EQ(outcome(".CLEAR"), "unknown barrier");
}

TEST(ConvergenceBarriers, DoNotWaitForLanesThatYield) {
  const auto outcome = [](std::string_view step) {
    return OutcomeOf(fmt::format(R"(BSSY B0, met
        @P0 BRA join
        {}
        join:
        BSYNC B0
        met:
        {})",
                                 step, kShuffle));
  };
  EXPECT_EQ(outcome("MOV R9, RZ"), "proved");
  EXPECT_EQ(outcome("YIELD"), "unknown barrier");
}

TEST(Nop, DoesNotWaitForLanesOnTheirWayToAnExit) {
  const auto outcome = [](std::string_view in_step, std::string_view branched_off) {
    return OutcomeOf(fmt::format(R"(LOP3.LUT R7, R7, 0x3c, RZ, 0xc0, !PT
        {}
        @!P0 BRA read
        {}
        EXIT
        read:
        NOP
        LDS R4, [R7])",
                                 in_step, branched_off));
  };
  EXPECT_EQ(outcome("@P0 STS [R7], R0\nNOP", ""), "proved");
  EXPECT_EQ(outcome("@P0 STS [R7], R0", ""), "refuted race");
  EXPECT_EQ(outcome("", "STS [R7], R0"), "unknown race");
}

TEST(WarpSync, GathersOnlyTheLanesThatItNames) {
  const auto outcome = [](std::string_view mask) {
    return OutcomeOf(fmt::format("{}\nWARPSYNC {}\n{}", kPartLanes, mask, kShuffle));
  };
  EXPECT_EQ(outcome("0xffffffff"), "proved");
  EXPECT_EQ(outcome("0xffff"), "refuted barrier");
}

TEST(WarpSync, NeedsEachLaneToNameItselfAndThoseWithItsMask) {
  const auto outcome = [](std::string_view low, std::string_view high) {
    return OutcomeOf(fmt::format("MOV R6, {}\nSEL R6, R6, {}, P0\nWARPSYNC R6", low, high));
  };
  EXPECT_EQ(outcome("0xffff", "0xffff0000"), "proved");
  EXPECT_EQ(outcome("0xffffffff", "0xffff0000"), "unknown barrier");
  EXPECT_EQ(outcome("0xffff", "0xffff"), "refuted barrier");
}

TEST(WarpSync, PartsLanesWhoseMasksDifferEvenUnderAGuard) {
  const auto outcome = [](std::string_view mask) {
    return OutcomeOf(fmt::format(R"({}
        ISETP.NE.AND P1, PT, RZ, c[0x0][0x160], PT
        @P1 WARPSYNC {}
        {})",
                                 kHalfMasks, mask, kShuffle));
  };
  EXPECT_EQ(outcome("0xffffffff"), "proved");
  EXPECT_EQ(outcome("R6"), "unknown barrier");
}

TEST(Loops, LeaveLanesApartForTheNextTrip) {
  const auto outcome = [](std::string_view gather) {
    return OutcomeOf(fmt::format(R"(MOV R5, RZ
        top:
        BRA.DIV apart
        {}
        {}
        {}
        EXIT
        apart:
        STS [R7+0x1000], R0)",
                                 kPartLanes, gather, kRepeat));
  };
  EXPECT_EQ(outcome("WARPSYNC 0xffffffff"), "proved");
  EXPECT_EQ(outcome(""), "unknown bounds");
}

TEST(Loops, RememberABreakInAnEarlierTrip) {
  const auto outcome = [](std::string_view step) {
    return OutcomeOf(fmt::format(R"(MOV R5, RZ
        BSSY B0, gathered
        top:
        ISETP.GE.AND P1, PT, R5, 0x100, PT
        @P1 BRA done
        {}
        IADD3 R5, R5, 0x1, RZ
        BRA top
        done:
        {}
        BSYNC B0
        gathered:
        {})",
                                 step, kPartLanes, kShuffle));
  };
  EXPECT_EQ(outcome(""), "proved");
  EXPECT_EQ(outcome("@P0 BREAK B0"), "unknown barrier");
}

TEST(UniformRegisters, MayBeOverwrittenByLanesThatWentTheOtherWay) {
  const auto outcome = [](std::string_view value) {
    return OutcomeOf(fmt::format(R"(UMOV UR8, 0x0
        @P0 BRA store
        UMOV UR8, {}
        EXIT
        store:
        STS [R7+UR8], R0)",
                                 value));
  };
  EXPECT_EQ(outcome("0x0"), "proved");
  EXPECT_EQ(outcome("0x1000"), "unknown bounds");
}

TEST(UniformRegisters, MayBeOverwrittenPastABsyncThatNeedNotWait) {
  const auto outcome = [](std::string_view step) {
    return OutcomeOf(fmt::format(R"(UMOV UR8, 0x0
        BSSY B0, met
        @P0 BRA join
        {}
        MOV R5, UR8
        LDC R4, c[0x0][R5]
        join:
        BSYNC B0
        met:
        UMOV UR8, 0x1000)",
                                 step));
  };
  EXPECT_EQ(outcome(""), "proved");
  EXPECT_EQ(outcome("YIELD"), "unknown bounds");
  EXPECT_EQ(outcome("BREAK B0"), "unknown bounds");
}

TEST(UniformRegisters, MayBeOverwrittenByLanesThatLeaveAWarpSyncFirst) {
  const auto outcome = [](std::string_view mask) {
    return OutcomeOf(fmt::format(R"({}
        UMOV UR8, 0x0
        WARPSYNC {}
        MOV R5, UR8
        LDC R4, c[0x0][R5]
        UMOV UR8, 0x1000)",
                                 kHalfMasks, mask));
  };
  EXPECT_EQ(outcome("0xffffffff"), "proved");
  EXPECT_EQ(outcome("R6"), "unknown bounds");
}

TEST(UniformRegisters, MayBeOverwrittenDuringAWaitForLanesThatThenExit) {
  for (const std::string_view wait : {"BSYNC B0", "WARPSYNC 0xffffffff"}) {
    const auto outcome = [&](std::string_view before, std::string_view after) {
      return OutcomeOf(fmt::format(R"(BSSY B0, after
          @P0 BRA other
          {}
          BRA join
          other:
          UMOV UR8, 0x1000
          EXIT
          join:
          {}
          after:
          {}
          STS [R7+UR8], R0)",
                                   before, wait, after));
    };
    EXPECT_EQ(outcome("", "UMOV UR8, 0x0"), "proved") << wait;
    EXPECT_THAT(outcome("UMOV UR8, 0x0", ""), testing::StartsWith("unknown bounds")) << wait;
  }
}

TEST(UniformRegisters, MayBeOverwrittenDuringAJumpOverLanesThatThenExit) {
  const auto outcome = [](int stray) {
    return OutcomeOf(fmt::format(R"(@P0 BRA other
        UMOV UR8, 0x0
        BRA after
        other:
        UMOV UR8, {:#x}
        EXIT
        after:
        STS [R7+UR8], R0)",
                                 stray));
  };
  EXPECT_EQ(outcome(0), "proved");
  EXPECT_THAT(outcome(0x1000), testing::StartsWith("unknown bounds"));
}

TEST(UniformRegisters, MayBeOverwrittenDuringAWaitInTheNextTrip) {
  const auto outcome = [](int stray) {
    return OutcomeOf(fmt::format(R"(MOV R5, RZ
        top:
        UMOV UR8, 0x0
        WARPSYNC 0xffffffff
        STS [R7+UR8], R0
        @!P0 BRA stay
        UMOV UR8, {:#x}
        EXIT
        stay:{})",
                                 stray, kRepeat));
  };
  EXPECT_THAT(outcome(0), testing::Not(testing::HasSubstr("bounds")));
  EXPECT_THAT(outcome(0x1000), testing::StartsWith("unknown bounds"));
}

TEST(WarpSync, ExcusesLanesThatExitOnEitherSideOfABranch) {
  const auto outcome = [](std::string_view fall_through, std::string_view taken) {
    return OutcomeOf(fmt::format("@P0 BRA other\n{}\nEXIT\nother:\n{}", fall_through, taken));
  };
  constexpr std::string_view kSync = "WARPSYNC 0xffffffff";
  EXPECT_EQ(outcome("STS [R7], R0", kSync), "proved");
  EXPECT_EQ(outcome(kSync, "STS [R7], R0"), "proved");
  EXPECT_EQ(outcome(kSync, kSync), "refuted barrier");
}

TEST(ConvergenceBarriers, KeepLanesFromTheExitThatAWaitExcuses) {
  for (const std::string_view wait : {"WARPSYNC 0xffffffff", "BAR.SYNC 0x0"}) {
    const auto outcome = [&](std::string_view leave) {
      return OutcomeOf(fmt::format(R"(BSSY B0, after
          @P0 BRA other
          BSYNC B0
          after:
          EXIT
          other:
          {}
          {})",
                                   leave, wait));
    };
    EXPECT_EQ(outcome("BREAK B0"), "proved") << wait;
    EXPECT_EQ(outcome(""), "refuted barrier") << wait;
  }
}

TEST(WarpSync, PartsTheLanesThatItsGuardKeepsOut) {
  const auto outcome = [](std::string_view gather) {
    return OutcomeOf(fmt::format("@P0 WARPSYNC 0xffff\n{}\n{}", gather, kShuffle));
  };
  EXPECT_EQ(outcome("WARPSYNC 0xffffffff"), "proved");
  EXPECT_EQ(outcome(""), "unknown barrier");
}

TEST(UniformRegisters, DoNotGiveAReplayedLaneItsOwnValue) {
  // The warp gets one lane's value, which may be the 0 of its first.
  const auto outcome = [](std::string_view copy) {
    return OutcomeOf(
        fmt::format("{}\nISETP.NE.AND P1, PT, R5, RZ, PT\n@P1 STS [R7+0x1000], R0", copy));
  };
  EXPECT_EQ(outcome("MOV R5, R0"), "refuted bounds");
  EXPECT_EQ(outcome("R2UR UR6, R0\nMOV R5, UR6"), "unknown bounds");
}

TEST(UniformRegisters, HoldAnotherValueForEachGroupOfLanes) {
  // The store is out of bounds if the halves of the warp have different sums.
  const auto outcome = [](std::string_view mask) {
    return OutcomeOf(fmt::format(R"({}
        WARPSYNC {}
        REDUX.SUM UR8, R0
        MOV R5, UR8
        WARPSYNC 0xffffffff
        SHFL.BFLY PT, R4, R5, 0x10, 0x1f
        ISETP.NE.AND P1, PT, R4, R5, PT
        @P1 STS [R7+0x1000], R0)",
                                 kHalfMasks, mask));
  };
  EXPECT_EQ(outcome("0xffffffff"), "proved");
  EXPECT_EQ(outcome("R6"), "unknown bounds");
}

TEST(UniformRegisters, KeepTheRangeThatAGroupOfLanesGivesThem) {
  const auto outcome = [](std::string_view bits) {
    return OutcomeOf(fmt::format(R"({}
        WARPSYNC R6
        REDUX.SUM UR8, R0
        ULOP3.LUT UR8, UR8, {}, URZ, 0xc0, !UPT
        MOV R5, UR8
        LDC R4, c[0x0][R5])",
                                 kHalfMasks, bits));
  };
  EXPECT_EQ(outcome("0xfc"), "proved");
  EXPECT_EQ(outcome("0xffc"), "unknown bounds");
}

TEST(UniformRegisters, GiveNoLaneAStepOfItsOwn) {
  // R8 goes up by the thread's number in each trip, and the store takes that off again.
  const auto outcome = [](std::string_view step) {
    return OutcomeOf(fmt::format(R"(MOV R5, RZ
        MOV R8, R7
        top:
        IMAD R10, R5, R0, RZ
        IADD3 R10, R8, -R10, RZ
        STS [R10], R0
        {}
        {})",
                                 step, kRepeat));
  };
  EXPECT_EQ(outcome("IADD3 R8, R8, R0, RZ"), "proved");
  EXPECT_EQ(outcome("R2UR UR8, R0\nIADD3 R8, R8, UR8, RZ"), "unknown bounds");
}

TEST(AtomicLoops, MayStartFromAnotherValueInEachThread) {
  const auto outcome = [](std::string_view atomic) {
    return OutcomeOf(fmt::format(R"(@P0 STS [RZ], RZ
        BAR.SYNC 0x0
        MOV R5, 0x1
        LDS R4, [RZ]
        {}
        ISETP.EQ.AND P1, PT, R4, RZ, PT
        @P1 BRA other
        BAR.SYNC 0x0
        EXIT
        other:
        BAR.SYNC 0x1)",
                                 atomic),
                     64, 1);
  };
  EXPECT_EQ(outcome(""), "proved");
  EXPECT_EQ(outcome("ATOMS.CAST.SPIN R9, [RZ], R4, R5"), "unknown barrier");
}

TEST(AtomicLoops, MaySwapAWordOfWhichOnlyHalfIsWritten) {
  const auto outcome = [](std::string_view store) {
    return OutcomeOf(fmt::format("{}\nLDS R4, [R7]\nATOMS.CAS R5, [R7], R4, R0", store));
  };
  EXPECT_EQ(outcome("STS [R7], RZ"), "proved");
  EXPECT_EQ(outcome("STS.U16 [R7], RZ"), "unknown initialized");
  EXPECT_EQ(outcome(""), "refuted initialized");
}

TEST(AtomicLoops, MaySetTheirAddressAfterTheLoad) {
  // A shared float sum, as ptxas writes it for sm_90.
  const auto outcome = [](std::string_view set_address) {
    return OutcomeOf(fmt::format(R"(STS [R7], RZ
        BAR.SYNC 0x0
        UMOV UR8, 0x4
        MOV R6, 0x8
        again:
        LDS R4, [UR8]
        {}
        FADD R5, R4, R0
        ATOMS.CAST.SPIN R5, [R6], R4, R5
        ISETP.NE.AND P1, PT, R5, 0x1, PT
        @P1 BRA again)",
                                 set_address));
  };
  EXPECT_EQ(outcome("MOV R6, UR8"), "proved");
  EXPECT_EQ(outcome("MOV R9, UR8\nIADD3 R6, R9, RZ, RZ"), "proved");
  EXPECT_EQ(outcome("MOV R6, UR8\n@P0 IADD3 R6, R6, 0x4, RZ"), "unknown race");
}

}  // namespace
}  // namespace doorbell::verify
