#pragma once

#include "cli/arguments.h"

namespace doorbell::cli {

// Writes to standard output unless `arguments.new_plan` names a file, which must hold nothing.
ExitStatus InitCommand(const Arguments& arguments);

}  // namespace doorbell::cli
