// Starts the user's command so that it, and all that it starts, use the simulator.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/spawning.h"
#include "program/target/target.h"

namespace doorbell::supervisor {

// What to change in the environment. Throws Error if the simulator's libraries are missing.
EnvironmentSettings SettingsFor(const Target& target,
                                const std::filesystem::path& supervisor_directory);

// The file that a shell would run. Throws Error if there is none.
std::filesystem::path FindProgram(const std::string& name);

// Waits for the command, and returns its status as a shell gives it. Meanwhile a signal that asks
// this process to end is passed on to it. Throws Error if it cannot start.
int RunCommand(const std::filesystem::path& program, std::vector<std::string> arguments,
               const EnvironmentSettings& settings);

}  // namespace doorbell::supervisor
