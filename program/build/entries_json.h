// The part of manifest.json that says how to run a build: entries, params, tunables and patches.
#pragma once

#include "base/element_type.h"
#include "program/build/expr_json.h"
#include "program/build/manifest.h"

namespace doorbell {

void WriteEntries(const Manifest& manifest, Json& json);
// Needs `manifest.regions`, against which it checks the patches.
void ReadEntries(const Json& json, Manifest& manifest);

ElementType ElementTypeFrom(const Json& json);

}  // namespace doorbell
