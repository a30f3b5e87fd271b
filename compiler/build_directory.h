#pragma once

#include <string>

#include "program/manifest.h"

namespace doorbell {

// Writes the components, the images, the launch list and manifest.json, and touches nothing else in
// the directory. If any cannot be written, or the process is killed, LoadBuild still gives the
// earlier build. Calls for one directory take turns.
void SaveBuild(const Build& build, const std::string& directory);

// Throws Error unless each file, the manifest too, matches its digest in the manifest.
Build LoadBuild(const std::string& directory);

}  // namespace doorbell
