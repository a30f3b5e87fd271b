// The bounds on which division.h and wide_division.h rest, for random divisors of every length.
#include <bit>
#include <cstdint>
#include <limits>

#include "encoder/sass/instruction.h"
#include "fixtures/property.h"
#include "verify/exec/float_math.h"

namespace doorbell::verify {
namespace {

using Wide = unsigned __int128;

template <typename Word>
void ExpectCloseMultipliers(int refinements) {
  constexpr int kBits = std::numeric_limits<Word>::digits;
  const Word random = *rc::gen::resize(rc::kNominalSize, rc::gen::arbitrary<Word>());
  const Word d = random >> fixtures::PickInt(0, kBits - 1);
  RC_PRE(d != 0U);
  const auto reciprocal = 1 / static_cast<float>(Precision{false, sass::kUp}.Rounded(d));
  for (const int error : {-1, 0, 1}) {
    const int32_t scaled = std::bit_cast<int32_t>(reciprocal) + error + (kBits << 23) - 2;
    auto m = static_cast<Word>(std::bit_cast<float>(scaled));
    for (int i = 0; i < refinements; ++i) m += Wide{m} * static_cast<Word>(-m * d) >> kBits;
    const bool is_close = (Wide{1} << kBits) - Wide{m} * d <= 2 * Wide{d};
    RC_ASSERT(is_close);
  }
}

RC_GTEST_PROP(Division, OfWordsIsAtMostTwoShort, ()) { ExpectCloseMultipliers<uint32_t>(1); }
RC_GTEST_PROP(Division, OfPairsIsAtMostTwoShort, ()) { ExpectCloseMultipliers<uint64_t>(2); }

}  // namespace
}  // namespace doorbell::verify
