// printf, assert, malloc and free, which a driver would supply as code.
#pragma once

#include <functional>
#include <string_view>

#include "program/target/system_function.h"
#include "sim/exec/memory_ops.h"
#include "sim/exec/registers.h"

namespace doorbell::sim {

// Runs the function for one lane, on the arguments in its registers, and leaves the result there.
// `print` is as in Options. Throws Fault.
void CallSystemFunction(SystemFunction function, int lane, WarpRegisters& registers,
                        MemoryUnit& memory, const std::function<void(std::string_view)>& print);

}  // namespace doorbell::sim
