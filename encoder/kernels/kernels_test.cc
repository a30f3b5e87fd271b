#include <gmock/gmock.h>

#include "base/bytes.h"
#include "base/element_type.h"
#include "encoder/kernels/cast_pairs.h"
#include "encoder/kernels/gemm_tile32.h"
#include "encoder/kernels/image_builder.h"
#include "encoder/kernels/telemetry.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "fixtures/errors.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::kernels {
namespace {

using enum sass::Op;
using fixtures::ErrorOf;
using testing::HasSubstr;

std::vector<sass::Op> OpsOf(const Image& image) {
  std::vector<sass::Op> ops;
  for (const auto& instruction : sass::DecodeAll(image.code, kSm86)) {
    if (instruction.value().op != kNop && instruction->op != kLdc && instruction->op != kBra) {
      ops.push_back(instruction->op);
    }
  }
  return ops;
}

TEST(CastPairs, AreTheReferenceSequences) {
  const Image narrow = CastPairs(ElementType::kF16, 512, 256).build_image(kSm86);
  const Image widen = CastPairs(ElementType::kF32, 512, 256).build_image(kSm86);
  EXPECT_EQ(OpsOf(narrow), (std::vector{kMov, kS2r, kMov, kS2r, kImad, kImad, kImadWide, kLdg, kLdg,
                                        kF2fp, kImadWide, kStg, kExit}));
  EXPECT_EQ(OpsOf(widen), (std::vector{kMov, kS2r, kMov, kS2r, kImad, kImad, kImadWide, kLdg,
                                       kHadd2, kHadd2, kImadWide, kStg, kStg, kExit}));
  EXPECT_EQ(narrow.registers, 14);
  const Telemetry counts = CountTelemetry(widen.code, kSm86);
  EXPECT_EQ(std::tie(counts.instructions, counts.support_instructions, counts.loads, counts.stores,
                     counts.conversions),
            std::tuple(14, 10, 1, 2, 2));
}

TEST(GemmTile32, KeepsWithinItsBudgetForEveryDepth) {
  for (uint32_t stages = 1; stages <= kMaxUnrolledStages + 1; ++stages) {
    const Image image = GemmTile32(32, 32, 32 * stages).build_image(kSm86);
    const Telemetry counts = CountTelemetry(image.code, kSm86);
    const bool loops = stages > kMaxUnrolledStages;
    EXPECT_EQ(counts.instructions, loops ? 77 : 56 + 14 * stages);
    EXPECT_EQ(counts.hmmas, loops ? 4 : 4 * stages);
    EXPECT_EQ(image.registers, 32);
    EXPECT_EQ(image.shared_bytes, 5120);
  }
}

struct Forgery {
  std::function<void(Image&)> change;
  const char* cast_code;
  const char* gemm_code;
};

TEST(Contracts, GiveEachFaultItsCode) {
  const std::vector<Forgery> forgeries = {
      {[](Image& image) { Store(image.code.data(), sass::Encode({}, kSm86)); }, "CAST-006",
       "HMMA-RT-002"},
      {[](Image& image) { image.code[3 * 16 + 15] ^= 0x80; },
       "instruction 3 does not decode [CAST-007]", "HMMA-RT-004"},
      {[](Image& image) { image.code.pop_back(); }, "CAST-008", "HMMA-RT-003"},
      {[](Image& image) { image.code[2] ^= 2; }, "CAST-009", "HMMA-RT-005"},
      {[](Image& image) { image.registers = 33; }, "CAST-006", "HMMA-RT-007"},
  };
  for (const Forgery& forgery : forgeries) {
    Image cast = CastPairs(ElementType::kF16, 512, 256).build_image(kSm86);
    Image gemm = GemmTile32(32, 32, 64).build_image(kSm86);
    forgery.change(cast);
    forgery.change(gemm);
    EXPECT_THAT(ErrorOf([&] { CheckImage(cast, kSm86, CastPairsContract(ElementType::kF16)); }),
                HasSubstr(forgery.cast_code));
    EXPECT_THAT(ErrorOf([&] { CheckImage(gemm, kSm86, GemmTile32Contract(2)); }),
                HasSubstr(forgery.gemm_code));
  }
  const std::vector<sass::Instruction> code = {{}, {.op = kMov}};
  EXPECT_THAT(ErrorOf([&] { BuildImage({}, code, kSm86, CastPairsContract(ElementType::kF16)); }),
              testing::ContainsRegex("instruction 1: .*CAST-007"));
}

}  // namespace
}  // namespace doorbell::kernels
