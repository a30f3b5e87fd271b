#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "base/spawning.h"

namespace doorbell::cubin {

struct Finished {
  bool succeeded = false;
  std::string output;  // Standard output and error together; the first MiB.
};

// Runs the program at path `command[0]`, with no shell and no input. Throws Error if it cannot
// start, if it outlasts `limit`, or if this process is interrupted; then it is killed, with all
// that it started. `settings` override the environment.
Finished RunProcess(const std::vector<std::string>& command, const std::string& directory,
                    std::chrono::seconds limit, const EnvironmentSettings& settings = {});

// RunProcess for code that lives in someone else's program. It changes no signal's handler, sends
// the program no SIGCHLD, and makes no child that the program's own wait() could find. The command
// stays in the program's process group, so Ctrl-C reaches it. Its output passes through a file in
// `directory`. Throws Error if it cannot start or outlasts `limit`.
Finished RunUnnoticed(const std::vector<std::string>& command, const std::string& directory,
                      std::chrono::seconds limit);

}  // namespace doorbell::cubin
