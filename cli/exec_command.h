#pragma once

#include "cli/arguments.h"

namespace doorbell::cli {

// Unless doorbell has found something, the status is the command's own.
ExitStatus ExecCommand(const Arguments& arguments);

}  // namespace doorbell::cli
