#include "encoder/cubin/ptxas.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <optional>
#include <utility>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/file_cache.h"
#include "base/files.h"
#include "base/scratch_directory.h"
#include "encoder/cubin/process.h"
#include "encoder/cubin/ptx_text.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/toolkit.h"

namespace doorbell::cubin {
namespace {

constexpr std::chrono::minutes kToolTimeLimit{10};

struct ToolInput {
  std::string name;
  ByteView contents;
};

// Runs the tool in a directory that holds only its inputs, so that no path gets into the cubin.
Bytes CubinFromTool(const char* tool, std::vector<std::string> command,
                    const std::vector<ToolInput>& inputs) {
  command.insert(command.begin(), FindTool(tool));
  command.insert(command.end(), {"-o", "out.cubin"});
  std::string key = SizeAndTime(command[0]) + fmt::format("{}", fmt::join(command, "\n"));
  for (const auto& [name, contents] : inputs) {
    command.push_back(name);
    key += '\n' + Sha256(contents);
  }
  const FileCache cache(CubinCacheDirectory());
  if (std::optional<Bytes> cubin = cache.Find(key)) return *std::move(cubin);

  const ScratchDirectory scratch;
  for (const auto& [name, contents] : inputs) {
    // WriteFiles would take over the program's signals while it writes.
    std::ofstream file(scratch.path() / name, std::ios::binary);
    if (!(file << AsText(contents)).flush()) {
      throw Error(fmt::format("cannot write '{}'", (scratch.path() / name).string()), "FILE");
    }
  }
  Finished finished = RunUnnoticed(command, scratch.path(), kToolTimeLimit);
  if (!finished.succeeded) {
    absl::StripTrailingAsciiWhitespace(&finished.output);
    throw Error(fmt::format("{} failed:\n{}", tool, finished.output), "PTXAS");
  }
  Bytes cubin = ReadFile(scratch.path() / "out.cubin", kCubinLimit);
  cache.Keep(key, cubin);
  return cubin;
}

// PTX for sm_90a compiles for nothing else.
bool IsForExactly(std::string_view ptx, const Target& target) {
  const size_t directive = ptx.find("\n.target");
  if (directive == std::string_view::npos) return false;
  const std::string_view line = ptx.substr(directive, ptx.find('\n', directive + 1) - directive);
  return line.find(fmt::format("{}a", target.name)) != std::string_view::npos;
}

}  // namespace

Bytes CompilePtx(std::string_view ptx, const Target& target, const std::string& options) {
  // The options may come from a stranger's file, and must not reach outside the scratch directory.
  if (options.find('/') != std::string::npos) {
    throw Error(fmt::format("the options recorded for ptxas name a file: {}", options), "PTXAS");
  }
  std::vector<std::string> command = absl::StrSplit(options, ' ', absl::SkipEmpty());
  command.push_back(fmt::format("-arch={}{}", target.name, IsForExactly(ptx, target) ? "a" : ""));
  const std::string text = WithBreakpointsMarked(WithoutFileTimes(WithoutByteOrderMark(ptx)));
  return CubinFromTool("ptxas", std::move(command), {{"module.ptx", AsBytes(text)}});
}

Bytes LinkCubins(const std::vector<Bytes>& cubins, const Target& target) {
  std::vector<ToolInput> inputs;
  inputs.reserve(cubins.size());
  for (const Bytes& cubin : cubins) {
    inputs.push_back({fmt::format("input{}.cubin", inputs.size() + 1), cubin});
  }
  return CubinFromTool("nvlink", {fmt::format("-arch={}", target.name)}, inputs);
}

}  // namespace doorbell::cubin
