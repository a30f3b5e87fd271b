// The bundle's generated programs, run with its own C library.
#pragma once

#include <string>

#include "program/build/device.h"

namespace doorbell {

// A device that is really the generated program at `path`, for a build with one entry. `form` is
// "executable" or "server".
OpenDevice OpenHostProgram(const std::string& bundle, const std::string& path,
                           const std::string& form);

// Runs each scenario of the program that uses a generated library. Throws Error if one fails.
void RunLibraryClient(const std::string& bundle, const std::string& path);

}  // namespace doorbell
