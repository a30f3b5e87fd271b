// The reference casts between f32 and f16: one pair of elements per thread, and no tail guard.
#pragma once

#include "encoder/kernels/call.h"
#include "encoder/kernels/image_builder.h"

namespace doorbell::kernels {

// CAST-001 to CAST-005, in the order in which to check them.
std::vector<Requirement> CastPairsRequirements(const Expr& count, const Expr& block);

// `to` is f16 or f32; the source is the other.
Contract CastPairsContract(ElementType to);
Call CastPairs(ElementType to, const Expr& count, const Expr& block);

}  // namespace doorbell::kernels
