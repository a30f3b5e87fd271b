#pragma once

#include "cli/arguments.h"

namespace doorbell::cli {

// Gives the build its tensors, runs it, and saves and compares the results.
ExitStatus RunBuild(Build build, const Arguments& arguments);

}  // namespace doorbell::cli
