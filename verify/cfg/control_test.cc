// Each rule that lets ptxas's code pass, beside the least changes to that code which it must catch.
#include "verify/cfg/control.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/bytes.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/parser.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {
namespace {

using Lines = std::vector<std::string>;

// Each line is a control code, a space and an instruction. An EXIT is added.
std::optional<ControlFinding> Check(const Target& target, Lines lines, bool is_from_ptxas = false) {
  Image image{.name = "k", .is_from_ptxas = is_from_ptxas};
  lines.emplace_back("[B------:R-:W-:-:S05] EXIT");
  for (const std::string& line : lines) {
    const size_t space = line.find(' ');
    sass::Instruction in = sass::Parse(line.substr(space + 1), image.code.size(), target);
    const uint8_t reuse = in.control.reuse;
    in.control = sass::ParseControl(line.substr(0, space));
    in.control.reuse = reuse;
    AppendBytes(image.code, sass::Encode(in, target));
  }
  return CheckControl(Kernel(image, target));
}

std::string VerdictOn(const Target& target, const Lines& lines) {
  const std::optional<ControlFinding> finding = Check(target, lines);
  return !finding ? "proved" : finding->refutes ? "refuted" : "unknown";
}

// With no scoreboards.
std::string Stalled(int cycles, const std::string& text) {
  return fmt::format("[B------:R-:W-:{}:S{:02}] {}", cycles > 11 ? 'Y' : '-', cycles, text);
}

void ExpectLeast(const Target& target, const std::string& first, const std::string& second,
                 int cycles, const std::string& if_sooner) {
  SCOPED_TRACE(first + "; " + second);
  EXPECT_EQ(VerdictOn(target, {Stalled(cycles, first), Stalled(5, second)}), "proved");
  EXPECT_EQ(VerdictOn(target, {Stalled(cycles - 1, first), Stalled(5, second)}), if_sooner);
}

constexpr const char* kHalfOfADouble = "HFMA2.MMA R2, -RZ, RZ, 1.625, 0";

TEST(Control, APublishedFigureRefutes) {
  ExpectLeast(kSm86, "MOV R0, RZ", "MOV R1, R0", 4, "refuted");
  ExpectLeast(kSm86, "CS2R.32 R0, SR_CLOCKLO", "MOV R1, R0", 4, "refuted");
  ExpectLeast(kSm86, "CS2R R0, SR_CLOCKLO", "MOV R2, R0", 6, "refuted");
  ExpectLeast(kSm86, "VOTEU.ANY UR4, UPT, PT", "MOV R2, UR4", 2, "refuted");
  EXPECT_EQ(
      VerdictOn(kSm86, {Stalled(1, "VOTEU.ANY UP0, PT"), Stalled(1, "USEL UR4, URZ, 0x1, UP0")}),
      "proved");
}

TEST(Control, AnInferredFigureLeavesItUnknown) {
  ExpectLeast(kSm86, "MOV R0, RZ", "S2R R0, SR_TID.X", 6, "unknown");
  ExpectLeast(kSm86, "@P0 EXIT", "NOP", 5, "unknown");
  ExpectLeast(kSm90, "MOV R0, RZ", "MOV R1, R0", 4, "unknown");
  ExpectLeast(kSm90, kHalfOfADouble, "DADD R4, R2, R2", 8, "unknown");
  ExpectLeast(kSm90, kHalfOfADouble, "HFMA2.MMA R4, R2, R2, R2", 8, "unknown");
  ExpectLeast(kSm90, kHalfOfADouble, "MOV R4, R2", 10, "unknown");
  ExpectLeast(kSm90, kHalfOfADouble, "@P0 HADD2.F32 R2, -RZ, R4.H0_H0", 5, "unknown");
  ExpectLeast(kSm90, "DMUL R2, R4, R4", "@P0 CS2R R2, SRZ", 4, "unknown");
  ExpectLeast(kSm90, "R2UR UR4, R0", "@UP0 UIADD3 UR4, UR5, URZ, URZ", 9, "unknown");
  ExpectLeast(kSm90, "R2UR UR4, R0", "@UP0 UMOV UR4, UR5", 11, "unknown");
}

TEST(Control, ACertainHazardIsReportedBeforeAnEarlierDoubt) {
  const auto finding = Check(kSm90, {Stalled(1, "MOV R0, RZ"), Stalled(9, "MOV R1, R0"),
                                     Stalled(9, "S2R R2, SR_TID.X"), Stalled(1, "MOV R3, R2")});
  EXPECT_TRUE(finding.value().refutes);
  EXPECT_EQ(finding->message,
            "0x0030: MOV R3, R2 in k does not wait for 0x0020: S2R R2, SR_TID.X in k");
}

TEST(Control, CodeThatDoorbellHadCompiledIsNeverRefuted) {
  const auto finding =
      Check(kSm86, {Stalled(9, "S2R R2, SR_TID.X"), Stalled(1, "MOV R3, R2")}, true);
  EXPECT_FALSE(finding.value().refutes);
  EXPECT_THAT(finding->message, testing::HasSubstr("latency table may be at fault"));
}

TEST(Control, OnlyABlockingBarrierFreesSourcesAndNoneDeliversAResult) {
  const auto across = [](const std::string& access, const std::string& barrier) {
    return VerdictOn(kSm86, {Stalled(4, access), Stalled(6, barrier), Stalled(1, "MOV R2, RZ")});
  };
  EXPECT_EQ(across("STS [R0], R2", "BAR.SYNC 0x0"), "proved");
  EXPECT_EQ(across("LDS R0, [R2]", "BAR.SYNC 0x0"), "proved");
  EXPECT_EQ(across("STS [R0], R2", "BAR.SYNC.DEFER_BLOCKING 0x0"), "refuted");
  EXPECT_EQ(across("STS [R0], R2", "BAR.ARV 0x1, 0x40"), "refuted");
  EXPECT_EQ(across("STS [R0], R2", "@P0 BAR.SYNC 0x0"), "refuted");
  EXPECT_EQ(across("LDS R2, [R0]", "BAR.SYNC 0x0"), "refuted");
  EXPECT_EQ(across("MUFU.RCP R0, R2", "BAR.SYNC 0x0"), "refuted");
}

TEST(Control, ALaterInstructionOfTheSameQueueStandsInForAScoreboard) {
  const std::string check = Stalled(2, "FCHK P0, R0, R1");
  const std::string reciprocal = "[B------:R-:W0:-:S02] MUFU.RCP R2, R0";
  const std::string exit = "[B0-----:R-:W-:-:S05] @P0 EXIT";
  for (const Target* target : kTargets) {
    EXPECT_EQ(VerdictOn(*target, {check, reciprocal, exit}), "proved");
    EXPECT_EQ(VerdictOn(*target, {reciprocal, check, exit}), "refuted");
    EXPECT_EQ(VerdictOn(*target, {check, "[B------:R-:W0:-:S02] LDS R2, [R0]", exit}), "refuted");
    // That these two do not keep their order is only inferred.
    EXPECT_EQ(VerdictOn(*target, {check, "[B------:R-:W0:-:S02] S2R R2, SR_TID.X", exit}),
              "unknown");
  }
}

TEST(Control, GlobalLoadsReturnInAnyOrder) {
  EXPECT_EQ(VerdictOn(kSm86, {"[B------:R-:W0:-:S02] LDG.E R0, desc[UR4][R2.64]",
                              "[B------:R-:W1:-:S02] LDG.E R1, desc[UR4][R2.64+0x4]",
                              "[B-1----:R-:W-:-:S01] MOV R4, R0"}),
            "refuted");
}

TEST(Control, ACountedWaitCoversWhatCameBeforeTheOldestThatItLetsFinish) {
  const auto leaving = [](const std::string& count) {
    return VerdictOn(kSm90, {Stalled(2, "DMMA.8x8x4 R8, R0, R2, RZ"),
                             "[B------:R-:W5:-:S02] DMMA.8x8x4 R12, R0, R2, RZ",
                             "[B------:R-:W5:-:S02] DMMA.8x8x4 R16, R0, R2, RZ",
                             Stalled(4, "DEPBAR.LE " + count), Stalled(1, "MOV R4, R8")});
  };
  EXPECT_EQ(leaving("SB5, 0x1"), "proved");
  EXPECT_EQ(leaving("SB5, 0x2"), "refuted");
  EXPECT_EQ(leaving("SB4, 0x1"), "refuted");
}

TEST(Control, OnSm90ADmmaHasLandedLongAfterItHasReadItsSources) {
  const auto after = [](const Target& target, const std::string& wait, int last_stall) {
    Lines lines = {"[B------:R1:W5:-:S02] DMMA" + std::string(target.sm == 90 ? ".8x8x4" : ".884") +
                       " R8, R0, R2, RZ",
                   "[B" + wait + ":R-:W-:-:S10] NOP"};
    lines.insert(lines.end(), 22, Stalled(10, "NOP"));
    lines.insert(lines.end(), {Stalled(last_stall, "NOP"), Stalled(1, "MOV R4, R8")});
    return VerdictOn(target, lines);
  };
  EXPECT_EQ(after(kSm90, "-1----", 8), "proved");
  EXPECT_EQ(after(kSm90, "-1----", 7), "unknown");
  EXPECT_EQ(after(kSm90, "------", 8), "refuted");
  EXPECT_EQ(after(kSm86, "-1----", 8), "refuted");
}

TEST(Control, AnMmasSourceIsFreeOnceALoadHasReplacedIt) {
  const auto after = [](const std::string& load) {
    return VerdictOn(kSm86, {Stalled(1, "HMMA.16816.F32 R8, R4, R2, RZ"),
                             "[B------:R-:W0:-:S02] " + load, "[B0-----:R-:W-:-:S01] MOV R3, RZ"});
  };
  EXPECT_EQ(after("S2R R3, SR_TID.X"), "proved");
  EXPECT_EQ(after("S2R R2, SR_TID.X"), "refuted");
  EXPECT_EQ(after("@P0 S2R R3, SR_TID.X"), "refuted");
}

TEST(Control, AReusedOperandMustReachItsReaderUnchanged) {
  const auto between = [](const std::string& keeper, const std::string& middle) {
    return VerdictOn(kSm86,
                     {Stalled(6, keeper), Stalled(6, middle), Stalled(6, "FMUL R3, R0, R4")});
  };
  const std::string keeper = "FMUL R2, R0.reuse, R1";
  EXPECT_EQ(between(keeper, "NOP"), "proved");
  EXPECT_EQ(between(keeper, "FMUL R0, R0, R1"), "proved");
  EXPECT_EQ(between(keeper, "FMUL R0, R1, R0"), "unknown");
  EXPECT_EQ(between(keeper, "MOV R0, R5"), "unknown");
  EXPECT_EQ(between(keeper, "@P0 BRA 0x20"), "unknown");
  EXPECT_EQ(between(keeper, "BSYNC B0"), "unknown");
  EXPECT_EQ(between("FMUL R0, R0.reuse, R1", "NOP"), "unknown");
}

TEST(Control, AReusedOperandMustHaveLandedInEveryLane) {
  const auto after_load = [](const std::string& operand) {
    return VerdictOn(kSm86, {"[B------:R-:W0:-:S02] @P0 LDS R0, [RZ]",
                             Stalled(1, "@!P0 FMUL R2, " + operand + ", R1"),
                             "[B0-----:R-:W-:-:S01] FMUL R3, R0, R4"});
  };
  EXPECT_EQ(after_load("R0"), "proved");
  EXPECT_EQ(after_load("R0.reuse"), "unknown");
}

}  // namespace
}  // namespace doorbell::verify
