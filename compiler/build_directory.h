// A build on disk: manifest.json, and six .bin files whose digests it lists. See docs/formats.md.
#pragma once

#include <string>
#include <vector>

#include "program/build/manifest.h"

namespace doorbell {

// The paths of the files that a build in the directory has.
std::vector<std::string> BuildFiles(const std::string& directory);

// Throws Error if saving there would replace a file that is no part of an earlier build.
void ExpectRoomForBuild(const std::string& directory);

// Writes the components, the images, the launch list and manifest.json, and touches nothing else in
// the directory. If any cannot be written, or the process is killed, LoadBuild still gives the
// earlier build. Calls for one directory take turns. Throws what ExpectRoomForBuild does.
void SaveBuild(const Build& build, const std::string& directory);

// Throws Error unless the build is of format 2, and each file, the manifest too, matches its
// digest.
Build LoadBuild(const std::string& directory);

}  // namespace doorbell
