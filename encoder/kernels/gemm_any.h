// C = A * B^T on HMMA for any sizes and alignment. Each warp loads its fragments straight from
// global memory, an element at a time, with zeros past the edges.
#pragma once

#include "encoder/kernels/call.h"

namespace doorbell::kernels {

Call GemmAny(const Expr& m, const Expr& n, const Expr& k);

}  // namespace doorbell::kernels
