#pragma once

#include <fmt/core.h>

#include <cstdint>

#include "program/expr/expr.h"

namespace doorbell::verify {

// Where a GPU has the instruction at this offset of a linked image. Nothing is known of the number,
// nor of how far it is from another. See StandIns.
inline Variable ReturnAddressOf(int64_t offset) {
  return {fmt::format("address of {:#x}", offset), {0, UINT64_MAX}};
}

}  // namespace doorbell::verify
