// What each command does, once its arguments are parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace doorbell::cli {

enum ExitStatus { kSuccess = 0, kRefuted = 1, kBadInput = 2, kUnknown = 3, kRunFailed = 4 };

struct Arguments {
  std::vector<std::string> paths;
  std::vector<std::string> defines;  // NAME=VALUE, as `inputs` and `outputs` are NAME=FILE.
  std::string target;
  std::string json;
  std::string directory;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::optional<uint64_t> seed;
  bool profile = false;
};

using Command = ExitStatus (*)(const Arguments&);

ExitStatus CheckCommand(const Arguments& arguments);
ExitStatus BuildCommand(const Arguments& arguments);
ExitStatus RunCommand(const Arguments& arguments);
ExitStatus DisasmCommand(const Arguments& arguments);

// Runs it, and turns whatever it throws into a message and a status.
ExitStatus Execute(Command command, const Arguments& arguments);

}  // namespace doorbell::cli
