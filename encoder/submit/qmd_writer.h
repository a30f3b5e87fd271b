// Writes a launch's QMD and its constant bank 0, which holds the geometry and the parameters.
#pragma once

#include <span>

#include "base/bytes.h"
#include "encoder/submit/qmd.h"
#include "encoder/submit/qmd_layout.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::submit {

// A QMD with the image's resources. Its addresses and its site are left to fill in.
Qmd QmdFor(const Target& target, const Image& image, const Geometry& geometry,
           uint32_t dynamic_shared_bytes);

// Fills bytes that start as zeros. A value that does not fit its field throws Error.
void WriteQmd(const Target& target, const Qmd& qmd, std::span<uint8_t> bytes);
// Likewise, for the bank that the QMD places.
void WriteBank0(const Target& target, const Regions& regions, const Qmd& qmd,
                uint32_t dynamic_shared_bytes, ByteView parameters, std::span<uint8_t> bytes);

// For a copy of a QMD and its bank 0, which now lies at `bank0`: writes all that differs from one
// iteration of a launch to the next, but for the grid.
void Retarget(const Target& target, uint64_t bank0, uint64_t end_report, ByteView parameters,
              std::span<uint8_t> qmd, std::span<uint8_t> bank);

// Replaces the grid in a QMD and in its bank 0. An extent that does not fit its field throws Error.
void WriteGrid(const Target& target, const Dim3& grid, std::span<uint8_t> qmd,
               std::span<uint8_t> bank);

struct GridPlace {
  bool in_bank0;  // Otherwise in the QMD.
  uint32_t offset;
  uint32_t bytes;
};

// Every place that holds the grid's size along `axis`, as a plain unsigned number.
std::vector<GridPlace> GridPlaces(const Target& target, size_t axis);

}  // namespace doorbell::submit
