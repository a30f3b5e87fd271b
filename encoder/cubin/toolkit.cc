#include "encoder/cubin/toolkit.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <vector>

#include "base/diagnostic.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// `directories` are as in PATH. Gives an empty path if none has it.
fs::path FindProgram(const char* name, const std::string& directories) {
  for (const absl::string_view directory : absl::StrSplit(directories, ':', absl::SkipEmpty())) {
    fs::path program = fs::absolute(std::string(directory)) / name;
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  return {};
}

std::string WithoutSourcePath(std::string command) {
  constexpr std::string_view kFlag = "--orig_src_path_name \"";
  const size_t start = command.find(kFlag);
  if (start == std::string::npos) return command;
  return command.erase(start, command.find('"', start + kFlag.size()) - start);
}

}  // namespace

std::string FindTool(const char* name) {
  const std::string home = Environment("CUDA_HOME");
  const std::string directories = (home.empty() ? "" : home + "/bin:") + Environment("PATH");
  // nvcc's own ptxas comes first, since another may be too old for the PTX that nvcc writes. The
  // nvcc on PATH may be a link into its toolkit.
  std::error_code no_nvcc;
  const fs::path toolkit = fs::canonical(FindProgram("nvcc", directories), no_nvcc).parent_path();
  const bool is_nvcc = std::string_view(name) == "nvcc";
  const fs::path tool = FindProgram(name, (is_nvcc ? "" : toolkit.string() + ':') + directories);
  if (!tool.empty()) return tool;
  throw Error(fmt::format("it needs {}, which is neither in $CUDA_HOME/bin nor on PATH", name),
              "NVCC");
}

std::string SizeAndTime(const fs::path& file) {
  std::error_code missing;
  return fmt::format("{} {} {}\n", file.string(), fs::file_size(file, missing),
                     fs::last_write_time(file, missing).time_since_epoch().count());
}

std::string DescribeSteps(const std::string& dry_run) {
  std::map<std::string, std::string> settings;
  std::string steps;
  for (absl::string_view line : absl::StrSplit(dry_run, '\n')) {
    if (!absl::ConsumePrefix(&line, "#$ ")) continue;
    const size_t equals = line.find('=');
    if (equals < line.find(' ')) {
      settings[std::string(line.substr(0, equals))] = std::string(line.substr(equals + 1));
    } else {
      steps += WithoutSourcePath(std::string(line)) + '\n';
    }
  }
  return steps + SizeAndTime(FindProgram("cicc", settings["CICC_PATH"] + ':' + settings["PATH"])) +
         SizeAndTime(FindProgram("ptxas", settings["PATH"])) +
         SizeAndTime(fs::path(settings["NVVMIR_LIBRARY_DIR"]) / "libdevice.10.bc");
}

}  // namespace doorbell::cubin
