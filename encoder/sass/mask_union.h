// Where lanes may give different masks to a `_sync` intrinsic, ptxas writes two ways to do it:
//
//     REDUX.OR UR6, R4          All the lanes that the masks in R4 name.
//     @!P0 BRA.DIV UR6, slow    P0 says that the masks do not fit together.
//     SHFL                      Those lanes are all here, so the masks are not needed.
//     ...
//     slow:  WARPSYNC R4;  SHFL
//
// Only the slow way holds the code to its masks, and it is right for lanes that are converged too.
// So such a test counts as one that may find divergence at any time.
#pragma once

#include <cstddef>

#include "encoder/sass/flow.h"

namespace doorbell::sass {

// Whether the BRA.DIV or BRA.CONV at `at` is such a test.
bool TestsUnionOfMasks(const Code& code, size_t at);

}  // namespace doorbell::sass
