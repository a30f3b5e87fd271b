// A kernel can name each variable of its file. So that every proof covers those that are buffers, a
// launch gets one more pointer argument for each, with Bound::named set:
//
//     fir<<<4, 256>>>(y, x)   is proved as   fir<<<4, 256>>>(y, x, taps)
//
// If the plan passes `taps` too, that is then just two pointers into one buffer.
#pragma once

#include <vector>

#include "program/program.h"
#include "verify/ledger/instance.h"

namespace doorbell::verify {

void AddNamedVariables(const Program& program, std::vector<Instance>& launches);
// Leaves the arguments that are really passed, which the audit compares with a build.
void RemoveNamedVariables(std::vector<Instance>& launches);

}  // namespace doorbell::verify
