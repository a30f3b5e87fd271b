// A cp.async with a source size has its count of zeros in the low bits of its address:
//
//     IADD3    R4, -R0, 0x10, RZ           R0 is the size
//     LOP3.LUT R5, R4, 0xf, RZ, 0xc0       the count of zeros
//     IADD3    R4, P1, R2, R5, RZ          R2 is the source
//     LDGSTS.E.128.ZFILL [R7], [R4.64]
//
// A source that is misaligned would pass for a larger count, so the count is traced to where the
// code adds it.
#pragma once

#include <map>

#include "verify/cfg/graph.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

struct Padding {
  int counter = FlowGraph::kNone;  // The node that works out the count, if one does on every path.
  int64_t constant = 0;            // Otherwise what the code's own numbers add to the address.
};

// By the node of each padded copy.
std::map<int, Padding> FindPaddings(const FlowGraph& graph, const Kernel& kernel);

}  // namespace doorbell::verify
