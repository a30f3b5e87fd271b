// Converts elements that lie packed in registers.
#pragma once

#include "base/element_type.h"
#include "encoder/kernels/assembler.h"

namespace doorbell::kernels {

// `count` elements, from the registers at `source` to those at `result`. Uses two at `scratch`.
void ConvertElements(Assembler& a, ElementType to, int result, ElementType from, int source,
                     int count, int scratch);

}  // namespace doorbell::kernels
