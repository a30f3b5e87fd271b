#include "tools/nvdisasm.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/diagnostic.h"
#include "base/files.h"

namespace doorbell::tools {

std::vector<std::string> RunNvdisasm(std::string_view options, ByteView file) {
  const std::string input =
      std::filesystem::temp_directory_path() / fmt::format("words-{}", getpid());
  WriteFiles({{input, file}});
  setenv("WORDS", input.c_str(), 1);
  const int status = std::system(
      fmt::format(R"("$DOORBELL_NVDISASM" {} "$WORDS" >"$WORDS.txt")", options).c_str());
  std::ifstream output(input + ".txt");
  std::filesystem::remove(input);
  std::filesystem::remove(input + ".txt");
  if (status != 0) throw Error("the program that DOORBELL_NVDISASM names failed");
  std::vector<std::string> lines;
  for (std::string line; std::getline(output, line);) lines.push_back(line);
  return lines;
}

std::vector<std::string> Nvdisasm(ByteView code, const Target& target) {
  std::vector<std::string> texts;
  for (const std::string& line : RunNvdisasm(fmt::format("--binary SM{} -raw", target.sm), code)) {
    const size_t offset_end = line.find("*/");
    if (offset_end == std::string::npos) continue;
    const size_t start = line.find_first_not_of(' ', offset_end + 2);
    texts.push_back(line.substr(start, line.find_last_not_of(" ;") + 1 - start));
  }
  return texts;
}

}  // namespace doorbell::tools
