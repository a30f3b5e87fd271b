#include "base/digest.h"

#include <gtest/gtest.h>

#include "base/bytes.h"

namespace doorbell {
namespace {

// The first example of FIPS 180-2.
TEST(Digest, IsSha256) {
  EXPECT_EQ(Sha256(AsBytes("abc")),
            "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

}  // namespace
}  // namespace doorbell
