// Gives a pattern new digits, in which its offset has plain strides. A transpose that stores at
//
//     rows * (i % n) + i / n
//
// gets the digits q and r, with n * q + r in the place of i. It then stores at rows * r + q.
//
// This is a proof step and no guess. The new guard says that 0 <= r < n, so that q is the quotient,
// and that n * q + r is a value which i may take. So each byte of the result is one of the
// original.
#pragma once

#include <vector>

#include "verify/solve/pattern.h"

namespace doorbell::verify {

// A choice between two offsets makes two patterns. An offset may stay bent.
std::vector<Pattern> Straightened(const Pattern& pattern);

}  // namespace doorbell::verify
