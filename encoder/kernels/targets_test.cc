// Every table that differs between targets is chosen by the target's record, and by nothing else.
#include <gmock/gmock.h>

#include "encoder/cubin/dialect.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/dependence.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/parser.h"
#include "encoder/sass/table.h"
#include "encoder/submit/qmd_layout.h"
#include "fixtures/errors.h"
#include "program/target/target.h"

namespace doorbell {
namespace {

using fixtures::ErrorOf;
using testing::HasSubstr;

Target Renamed(Target target) {
  target.name = "sm_99";
  target.sm = 99;
  return target;
}

TEST(Targets, AreRefusedWhereTheRecordNamesNoTable) {
  const Target blank = Renamed({});
  EXPECT_THAT(ErrorOf([&] { sass::EncodingsOf(blank); }), HasSubstr("'sm_99' has no SASS dialect"));
  EXPECT_THAT(ErrorOf([&] { const sass::Timed nop({}, blank); }),
              HasSubstr("has no latency table"));
  EXPECT_THAT(ErrorOf([&] { cubin::DialectOf(blank); }), HasSubstr("has no cubin dialect"));
  EXPECT_THAT(ErrorOf([&] { submit::MakeQmdLayout(blank); }), HasSubstr("has no QMD version"));
  EXPECT_THAT(ErrorOf([] { submit::QmdLayoutOf(Renamed(kSm86)); }),
              HasSubstr("no entry in kTargets"));
}

TEST(Targets, GetTheTablesThatTheirRecordsName) {
  for (const Target* original : kTargets) {
    const Target twin = Renamed(*original);
    EXPECT_EQ(sass::EncodingsOf(twin).data(), sass::EncodingsOf(*original).data());
    EXPECT_EQ(&cubin::DialectOf(twin), &cubin::DialectOf(*original));
    EXPECT_EQ(submit::MakeQmdLayout(twin).bytes, submit::QmdLayoutOf(*original).bytes);
  }
}

TEST(Targets, TakeTheirTimingAndBankOffsetsFromTheRecord) {
  Target target = Renamed(kSm86);
  target.timing.after_exit = 9;
  target.timing.doubles_are_fixed = true;
  target.bank.reserved_shared_place = 0x130;
  const auto parsed = [&](std::string_view text) { return sass::Parse(text, 0, target); };
  EXPECT_EQ(sass::LeastDistance({parsed("EXIT"), target}, {parsed("NOP"), target}), 9);
  EXPECT_FALSE(sass::Timed(parsed("DADD R0, R2, R4"), target).HasVariableLatency());
  EXPECT_FALSE(sass::IsModelled(parsed("MOV R0, c[0x0][0x130]"), target));
  EXPECT_TRUE(sass::IsModelled(parsed("MOV R0, c[0x0][0x120]"), target));
}

TEST(Targets, OfferTheSharedMemorySizesThatAnSmHolds) {
  EXPECT_THAT(submit::QmdLayoutOf(kSm86).shared_configs, testing::ElementsAre(1, 3, 5, 9, 17, 26));
  EXPECT_THAT(submit::QmdLayoutOf(kSm90).shared_configs,
              testing::ElementsAre(1, 3, 5, 9, 17, 26, 34, 42, 50, 58));
  Target odd = Renamed(kSm86);
  odd.max_shared_bytes = 120 * 1024;
  EXPECT_THAT(ErrorOf([&] { submit::MakeQmdLayout(odd); }), HasSubstr("no known size of shared"));
}

}  // namespace
}  // namespace doorbell
