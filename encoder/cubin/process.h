#pragma once

#include <chrono>
#include <string>
#include <vector>

namespace doorbell::cubin {

struct Finished {
  bool succeeded = false;
  std::string output;  // Standard output and error together; the first MiB.
};

// Runs the program at path `command[0]`, with no shell and no input. Throws Error if it cannot
// start, if it outlasts `limit`, or if this process is interrupted; then it is killed, with all
// that it started. `settings`, each NAME=VALUE, override the environment.
Finished RunProcess(const std::vector<std::string>& command, const std::string& directory,
                    std::chrono::seconds limit, const std::vector<std::string>& settings = {});

}  // namespace doorbell::cubin
