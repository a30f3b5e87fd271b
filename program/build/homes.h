// Which of a build's buffers are variables of which kernels. program/variables.h shows where they
// lie.
#pragma once

#include <optional>
#include <vector>

#include "program/build/manifest.h"
#include "program/placement.h"

namespace doorbell {

// The kernel's constant banks that lie in the globals region, where launches may write them.
std::vector<Region> BanksAtHome(const Manifest& manifest, size_t kernel);

// The buffers that the kernel can name.
std::vector<size_t> BuffersNamedBy(const Manifest& manifest, size_t kernel);

// A kernel that can name the buffer, if the build has one.
std::optional<size_t> KernelNaming(const Manifest& manifest, const PlacedBuffer& buffer);

}  // namespace doorbell
