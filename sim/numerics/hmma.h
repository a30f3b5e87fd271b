// How a tensor core rounds, which is not as a chain of IEEE FMAs does.
//
// Products are summed a block at a time, each with the result so far. Within a block, every exact
// term is cut to so many fraction bits below the largest exponent, the terms are added exactly,
// and the sum is truncated to f32 or rounded to f16 (Khattak and Mikaitis, arXiv:2512.07004;
// MMA-Sim). The Target has the size of a block and the bits kept.
#pragma once

#include <span>

#include "encoder/sass/instruction.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"

namespace doorbell::sim {

struct TensorTypes {
  uint8_t input = sass::kMmaF16;
  uint8_t result = sass::kF32;
};

// One element of the result, from and to bits: slow, and plainly as described above.
uint32_t TensorDot(const Target& target, TensorTypes types, std::span<const uint32_t> a,
                   std::span<const uint32_t> b, uint32_t c);

}  // namespace doorbell::sim
