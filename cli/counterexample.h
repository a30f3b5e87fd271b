// `check --counterexample`: the data of a run that refutes a plan, and the command that replays it.
#pragma once

#include <string>

#include "cli/arguments.h"
#include "compiler/report.h"

namespace doorbell::cli {

// Writes the file, if a run was found, and returns the note that says so or why not. Throws Error.
std::string SaveCounterexample(const Arguments& arguments, const CheckedFile& checked);

}  // namespace doorbell::cli
