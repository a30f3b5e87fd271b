// Reads a launch back from a QMD's bytes.
#pragma once

#include "base/bytes.h"
#include "encoder/submit/qmd.h"
#include "encoder/submit/qmd_layout.h"
#include "program/placement.h"
#include "program/target/target.h"

namespace doorbell::submit {

// In these three functions, `bytes` is a whole QMD, of QmdLayout::bytes.
inline uint32_t ReadField(ByteView bytes, const QmdField& field) {
  const auto low = static_cast<size_t>(field.low);
  return Load<uint32_t>(&bytes[low / 32 * 4]) >> low % 32 & field.mask();
}

// Where constant bank 0 lies, with no look at the other fields.
Region ReadBank0(const Target& target, ByteView bytes);

// Throws Error for a QMD that is malformed, or that sets any field not in its layout.
Qmd ReadQmd(const Target& target, ByteView bytes);

}  // namespace doorbell::submit
