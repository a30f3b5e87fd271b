#pragma once

#include "base/int.h"
#include "schedule/tree.h"

namespace doorbell::schedule {

// CountLaunches, less the iterations in which a grid is empty whatever the params are. A template
// whose grid empties and fills again too often to follow counts in full.
Int CountSentLaunches(const Node& tree);

}  // namespace doorbell::schedule
