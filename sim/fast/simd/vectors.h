// A warp's lanes as a few vectors. The files here are compiled twice: for any CPU, and with
// DOORBELL_AVX2. Each includes this last, since whatever follows it is compiled for that CPU, and
// must therefore lie in the namespace DOORBELL_SIMD, and each ends with DOORBELL_END_SIMD. Lambdas
// capture by default, as GCC would compile the function pointer of any other for the wrong CPU.
#pragma once

#include <cfenv>
#include <cmath>
#include <cstring>

#include "sim/fast/step.h"

#if defined(DOORBELL_AVX2)
#define DOORBELL_SIMD doorbell::sim::avx2
#else
#define DOORBELL_SIMD doorbell::sim::portable
#endif

#if defined(DOORBELL_AVX2) && defined(__x86_64__)
#include <immintrin.h>
#define DOORBELL_VECTOR_BYTES 32
#else
#define DOORBELL_VECTOR_BYTES 16
#endif

#if DOORBELL_VECTOR_BYTES == 16
#define DOORBELL_END_SIMD
#elif defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,bmi,bmi2"))), apply_to = function)
#define DOORBELL_END_SIMD _Pragma("clang attribute pop")
#else
#pragma GCC target("avx2,fma,bmi,bmi2")
#define DOORBELL_END_SIMD
#endif

#define DOORBELL_INLINE [[gnu::always_inline]] inline
// Opens a StepFunction.
#define DOORBELL_STEP(name)                                             \
  [[gnu::flatten]] bool name([[maybe_unused]] const Step& step,         \
                             [[maybe_unused]] WarpRegisters& registers, \
                             [[maybe_unused]] MemoryUnit& memory, uint32_t enabled)

namespace DOORBELL_SIMD {

using sass::Instruction;
using sass::Op;

using Words = uint32_t __attribute__((vector_size(DOORBELL_VECTOR_BYTES)));
using Ints = int32_t __attribute__((vector_size(DOORBELL_VECTOR_BYTES)));
using Floats = float __attribute__((vector_size(DOORBELL_VECTOR_BYTES)));

inline constexpr int kWidth = DOORBELL_VECTOR_BYTES / 4;
inline constexpr int kParts = kWarpSize / kWidth;  // Vectors in a row.
inline constexpr uint32_t kSignBit = 0x80000000;
inline constexpr uint32_t kExponentBits = 0x7f800000;

// A comparison gives Ints that are all ones where it holds.
DOORBELL_INLINE Words Bits(Ints x) { return reinterpret_cast<Words>(x); }
DOORBELL_INLINE Words Bits(Floats x) { return reinterpret_cast<Words>(x); }
DOORBELL_INLINE Ints Signed(Words x) { return reinterpret_cast<Ints>(x); }
DOORBELL_INLINE Floats AsFloats(Words x) { return reinterpret_cast<Floats>(x); }
DOORBELL_INLINE Words Splat(uint32_t x) { return Words{} + x; }
DOORBELL_INLINE uint32_t AllIf(bool condition) { return condition ? ~0U : 0; }

DOORBELL_INLINE Words LaneNumbers(int part) {
  Words numbers{};
#pragma GCC unroll 8
  for (int i = 0; i < kWidth; ++i) numbers[i] = part * kWidth + i;
  return numbers;
}

DOORBELL_INLINE Ints Among(uint32_t lanes, int part) {
  const Words bits = 1U << LaneNumbers(part);
  return (lanes & bits) == bits;
}

// Part p of word w is at w * kParts + p.
DOORBELL_INLINE const Words* Source(const WarpRegisters& registers, RowOffset place) {
  return reinterpret_cast<const Words*>(registers.RowAt(place));
}

template <typename Visit>
DOORBELL_INLINE void ForEachPart(Visit visit) {
#pragma GCC unroll 8
  for (int part = 0; part < kParts; ++part) visit(part);
}

DOORBELL_INLINE void Put(WarpRegisters& registers, RowOffset place, uint32_t enabled,
                         const Words* values) {
  auto* to = reinterpret_cast<Words*>(registers.OwnRowAt(place));
  if (enabled == kAllLanes) [[likely]] {
    ForEachPart([&](int part) { to[part] = values[part]; });
  } else {
    ForEachPart([&](int part) { to[part] = Among(enabled, part) ? values[part] : to[part]; });
  }
}

// Sets d to `compute` of each part of a, b and c.
template <typename Compute>
DOORBELL_INLINE bool Map(const Step& step, WarpRegisters& registers, uint32_t enabled,
                         Compute compute) {
  const Words* a = Source(registers, step.a);
  const Words* b = Source(registers, step.b);
  const Words* c = Source(registers, step.c);
  Words results[kParts];
  ForEachPart([&](int part) { results[part] = compute(a[part], b[part], c[part], part); });
  Put(registers, step.d, enabled, results);
  return true;
}

struct Product {
  Words low;
  Words high;
};

#if DOORBELL_VECTOR_BYTES == 32

// The lanes in which the comparison that `test` makes of each part holds.
template <typename Test>
DOORBELL_INLINE uint32_t LanesOf(Test test) {
  const auto pack = [&](int part) {
    return _mm256_packs_epi32(reinterpret_cast<__m256i>(test(part)),
                              reinterpret_cast<__m256i>(test(part + 1)));
  };
  return _mm256_movemask_epi8(_mm256_permutevar8x32_epi32(
      _mm256_packs_epi16(pack(0), pack(2)), _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

DOORBELL_INLINE bool IsZero(Words x) {
  return _mm256_testz_si256(reinterpret_cast<__m256i>(x), reinterpret_cast<__m256i>(x)) != 0;
}

DOORBELL_INLINE Floats Fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }

template <bool kSigned>
DOORBELL_INLINE Product Multiply(Words a, Words b) {
  const auto evens = [&](__m256i x, __m256i y) {
    return kSigned ? _mm256_mul_epi32(x, y) : _mm256_mul_epu32(x, y);
  };
  const auto swapped = [&](__m256i x) { return _mm256_shuffle_epi32(x, 0xb1); };
  const auto x = reinterpret_cast<__m256i>(a);
  const auto y = reinterpret_cast<__m256i>(b);
  const __m256i even = evens(x, y);
  const __m256i odd = evens(swapped(x), swapped(y));
  return {reinterpret_cast<Words>(_mm256_blend_epi32(even, swapped(odd), 0xaa)),
          reinterpret_cast<Words>(_mm256_blend_epi32(swapped(even), odd, 0xaa))};
}

#else

template <typename Test>
DOORBELL_INLINE uint32_t LanesOf(Test test) {
  Words lanes{};
  ForEachPart([&](int part) { lanes |= Bits(test(part)) & 1U << LaneNumbers(part); });
  return lanes[0] | lanes[1] | lanes[2] | lanes[3];
}

DOORBELL_INLINE bool IsZero(Words x) { return (x[0] | x[1] | x[2] | x[3]) == 0; }

DOORBELL_INLINE Floats Fma(Floats a, Floats b, Floats c) {
  for (int i = 0; i < kWidth; ++i) c[i] = std::fma(a[i], b[i], c[i]);
  return c;
}

template <bool kSigned>
DOORBELL_INLINE Product Multiply(Words a, Words b) {
  Words high{};
  for (int i = 0; i < kWidth; ++i) high[i] = uint64_t{a[i]} * b[i] >> 32;
  if (kSigned) high -= (Bits(Signed(a) >> 31) & b) + (Bits(Signed(b) >> 31) & a);
  return {a * b, high};
}

#endif

// Of the low 16 bits, if they are finite.
DOORBELL_INLINE Floats FromHalves(Words halves) {
  const Ints magnitude = Signed(halves & 0x7fff);
  const Floats subnormal = __builtin_convertvector(magnitude, Floats) * 0x1p-24F;
  const Words normal = Bits(magnitude << 13) + ((127 - 15) << 23);
  return AsFloats((magnitude < 0x400 ? Bits(subnormal) : normal) | (halves << 16 & kSignBit));
}

// ISETP and FSETP. `terms` says which outcomes make it true, and how it joins the predicate in.
inline void PrepareComparison(const Instruction& in, Step& step) {
  for (int outcome = 0; outcome < 4; ++outcome) {
    step.terms[outcome] = AllIf((in.compare >> outcome & 1) != 0);
  }
  // p & q, p ^ q ^ (p & q) or p ^ q.
  step.terms[4] = AllIf(in.combine == sass::kAnd || in.combine == sass::kOr);
  step.terms[5] = AllIf(in.combine != sass::kAnd);
}

DOORBELL_INLINE bool FinishComparison(const Step& step, WarpRegisters& registers, uint32_t enabled,
                                      uint32_t holds) {
  const uint32_t also = registers.Mask(step.in);
  const auto combined = [&](uint32_t p) {
    return (p & also & step.terms[4]) ^ ((p ^ also) & step.terms[5]);
  };
  registers.SetMask(step.out, combined(holds), enabled);
  if (step.out2 != kNoPredicate) registers.SetMask(step.out2, combined(~holds), enabled);
  return true;
}

}  // namespace DOORBELL_SIMD
