#pragma once

#include "cli/arguments.h"
#include "cli/result_files.h"
#include "program/build/manifest.h"

namespace doorbell::cli {

// Gives the build its tensors, runs it, and saves and compares the results.
ExitStatus RunBuild(Build build, const Arguments& arguments, const ResultFiles& results);

}  // namespace doorbell::cli
