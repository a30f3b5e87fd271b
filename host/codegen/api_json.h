#pragma once

#include <string>

#include "host/codegen/interface.h"
#include "program/build/manifest.h"

namespace doorbell::codegen {

// A library's functions, as Futhark's manifest describes them. Its schema has no room for weights
// and states, so each entry names the functions for those in its `doc`.
std::string ApiJson(const Interface& interface, const Build& first, const std::string& prefix);

}  // namespace doorbell::codegen
