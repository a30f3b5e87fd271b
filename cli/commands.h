// What each command does, once its arguments are parsed.
#pragma once

#include "cli/arguments.h"

namespace doorbell::cli {

using Command = ExitStatus (*)(const Arguments&);

ExitStatus CheckCommand(const Arguments& arguments);
ExitStatus BuildCommand(const Arguments& arguments);
ExitStatus RunCommand(const Arguments& arguments);
ExitStatus HostCommand(const Arguments& arguments);
ExitStatus DisasmCommand(const Arguments& arguments);
ExitStatus AsmCommand(const Arguments& arguments);
ExitStatus CubinCommand(const Arguments& arguments);

// Runs it, and turns whatever it throws into a message and a status.
ExitStatus Execute(Command command, const Arguments& arguments);

}  // namespace doorbell::cli
