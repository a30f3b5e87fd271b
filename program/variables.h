// Where the buffers that are kernels' variables lie. For a cubin with
//
//   __device__ int calls, table[8];   __constant__ float gain, taps[17];
//
// and a plan that makes buffers of `table` and `taps`, Regions::globals starts with two *homes*:
//
//   home of the globals   | calls | table |      Every kernel of the cubin has these as its
//   globals, home of bank 3        | gain | taps |        and binds this as its bank 3.
//
// So a buffer's address is its home's plus its VariableSlot::offset, and to write the buffer is to
// write the variable. A bank in which no buffer lies stays in the program component.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "program/buffer.h"
#include "program/target/image.h"

namespace doorbell {

// For each image, the buffers that are variables of its cubin.
std::vector<std::vector<size_t>> VariablesByImage(const std::vector<Image>& images,
                                                  const std::vector<Buffer>& buffers);

// The size of one of the image's banks, or without a bank of its globals.
uint64_t DataBytes(const Image& image, std::optional<uint32_t> bank);

}  // namespace doorbell
