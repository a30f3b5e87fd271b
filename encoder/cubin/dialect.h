// How the cubins of ptxas 13.0 differ between the targets.
#pragma once

#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/format.h"
#include "program/target/target.h"

namespace doorbell::cubin {

struct Dialect {
  std::vector<AttributeId> attribute_order;  // In .nv.info.KERNEL.
  uint16_t mercury_version;
  bool registers_in_section_header;
  bool always_rela;
  // Constants, code and bank 0 each get a segment, and only the code's is executable.
  bool separate_segments;
  Bytes compatibility;       // Of .nv.compat, if there is one.
  Bytes relocation_actions;  // Of .nv.rel.action, likewise.
};

const Dialect& DialectOf(const Target& target);

}  // namespace doorbell::cubin
