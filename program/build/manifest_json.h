// A build's manifest.json. docs/formats.md lists its keys.
#pragma once

#include <string>
#include <string_view>

#include "program/build/manifest.h"

namespace doorbell {

std::string ManifestToJson(const Manifest& manifest);
// Throws Error for another format, or if the manifest's own digest is missing or wrong.
Manifest ManifestFromJson(std::string_view text);

}  // namespace doorbell
