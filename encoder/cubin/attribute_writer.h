#pragma once

#include <vector>

#include "base/bytes.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// A kernel's part of .nv.info.
Bytes ModuleAttributes(const Image& image, uint32_t kernel_symbol);
// Its .nv.info.KERNEL. An image that lists no parameters gets one, of all its parameter bytes.
Bytes KernelAttributes(const Image& image, const Target& target, uint32_t bank0_symbol);
// `externs` are the symbols of the system functions that the kernel calls.
Bytes SystemCallAttributes(const Image& image, const std::vector<uint32_t>& externs);

}  // namespace doorbell::cubin
