// `doorbell exec`: runs a command on the simulator, and proves the launches of all its processes.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "program/target/target.h"
#include "supervisor/run_report.h"

namespace doorbell::supervisor {

struct Request {
  std::vector<std::string> command;
  const Target* target = &kSm86;
  bool is_strict = false;
  std::string cache_directory;   // For proofs. Empty for none.
  std::string record_directory;  // Empty for no recording.
  // Told of each finding as it comes, by one thread at a time.
  std::function<void(const RunReport&, const Reported&)> on_finding;
};

// Throws Error if the command cannot be started.
RunReport Supervise(const Request& request);

}  // namespace doorbell::supervisor
