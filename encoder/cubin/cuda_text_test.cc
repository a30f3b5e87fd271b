#include "encoder/cubin/cuda_text.h"

#include <gmock/gmock.h>

#include "encoder/cubin/ptx_text.h"

namespace doorbell::cubin {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(CudaText, ShowsTheRestrictedParametersOfADefinition) {
  constexpr std::string_view kCuda = R"(
    __attribute__((global)) void add(int* __restrict__ a, int* __restrict__ b, int* c);
    __attribute__((global)) void padd(int* a, int* b, int* c) {}
    template <class T> __attribute__((global)) void __attribute__((launch_bounds(64, 2)))
    add (Pair<T, T>* a, const T* __restrict b, T* __restrict__* c) {})";
  EXPECT_THAT(RestrictedParameters(kCuda, "add", 3), ElementsAre(1));
  EXPECT_THAT(RestrictedParameters(kCuda, "add", 2), IsEmpty());
  EXPECT_THAT(RestrictedParameters(kCuda, "padd", 3), IsEmpty());
}

TEST(CudaText, TakesOnlyWhatOverloadsAgreeOn) {
  constexpr std::string_view kCuda = R"(
    __attribute__((global)) void k(int* __restrict__ a, int* __restrict__ b) {}
    __attribute__((global)) void k(float* a, float* __restrict__ b) {})";
  EXPECT_THAT(RestrictedParameters(kCuda, "k", 2), ElementsAre(1));
}

TEST(CudaText, ShowsSharedVariablesThatMayBeFolded) {
  constexpr std::string_view kPtx = ".shared .align 4 .b8 _ZZ1kvE4tile[64];";
  EXPECT_FALSE(MayFoldShared("{ __attribute__((shared)) Pair<int, 2> tile[4][4]; }", kPtx));
  EXPECT_FALSE(MayFoldShared("{ __attribute__((shared)) union { int a[2]; int b; } tile; }", kPtx));
  EXPECT_FALSE(MayFoldShared("{ extern __attribute__((shared)) int rest[]; }", kPtx));
  EXPECT_TRUE(MayFoldShared("{ __attribute__((shared)) int tile[16], count; }", kPtx));
  EXPECT_TRUE(MayFoldShared("{ __attribute__((shared)) int gone[2]; }", kPtx));
}

TEST(PtxText, ShowsMasksThatAreNotTheWholeWarp) {
  constexpr std::string_view kPtx = R"(
    .visible .entry whole(.param .u32 p) {
      mov.u32 %r1, -1;
      shfl.sync.down.b32 %r2|%p1, %r3, 1, 31, %r1;
      bar.warp.sync -1;
    }
    .visible .entry changed(.param .u32 p) {
      mov.u32 %r1, -1;
      @%p1 mov.u32 %r1, 0xffff;
      { vote.sync.any.pred %p2, %p1, %r1; }
    })";
  EXPECT_FALSE(HasPartialMasks(kPtx, "whole"));
  EXPECT_TRUE(HasPartialMasks(kPtx, "changed"));
}

}  // namespace
}  // namespace doorbell::cubin
