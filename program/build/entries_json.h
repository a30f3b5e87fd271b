// The part of a manifest that format 2 added: entries, params, tunables and the patch table.
#pragma once

#include "base/element_type.h"
#include "program/build/expr_json.h"
#include "program/build/manifest.h"

namespace doorbell {

void WriteEntries(const Manifest& manifest, Json& json);
// The rest of `manifest` must have been read.
void ReadEntries(const Json& json, Manifest& manifest);

ElementType ElementTypeFrom(const Json& json);

}  // namespace doorbell
