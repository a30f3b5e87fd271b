// HMMA.16816.F32 with Ampere's rounding, which is not that of a chain of IEEE FMAs.
//
// Products are summed in two blocks of eight, each with the result so far. Within a block, every
// exact term is cut to 24 fraction bits below the largest exponent, the terms are added exactly,
// and the sum is truncated to f32 (Khattak and Mikaitis, arXiv:2512.07004; MMA-Sim).
#pragma once

#include <array>
#include <cstdint>

namespace doorbell::sim {

using Register = std::array<uint32_t, 32>;  // A word for each lane.
using Halves = std::array<uint16_t, 16>;

// One element of the result, as f32 bits: slow, and plainly as described above.
uint32_t TensorDot(const Halves& a, const Halves& b, uint32_t c);

// The whole instruction, on fragments laid out as PTX's mma.m16n8k16 has them.
std::array<Register, 4> Hmma(const std::array<Register, 4>& a, const std::array<Register, 2>& b,
                             const std::array<Register, 4>& c);

}  // namespace doorbell::sim
