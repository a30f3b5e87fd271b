#pragma once

#include "schedule/tree.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/ledger.h"

namespace doorbell::verify {

// `shape`: the tree has the instances' launches, in the same repeats. `progression`: in every
// iteration its patches and deltas add up to the source's arguments.
void MatchTree(const schedule::Node& tree, const std::vector<Instance>& instances, Ledger& ledger);

}  // namespace doorbell::verify
