#include "tools/nvdisasm.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/diagnostic.h"
#include "base/files.h"

namespace doorbell::tools {

std::vector<std::string> Nvdisasm(ByteView code, const Target& target) {
  const std::string input =
      std::filesystem::temp_directory_path() / fmt::format("words-{}", getpid());
  WriteFiles({{input, code}});
  setenv("WORDS", input.c_str(), 1);
  setenv("SM", fmt::format("SM{}", target.sm).c_str(), 1);
  const int status =
      std::system(R"("$DOORBELL_NVDISASM" --binary "$SM" -raw "$WORDS" >"$WORDS.txt")");
  std::ifstream output(input + ".txt");
  std::filesystem::remove(input);
  std::filesystem::remove(input + ".txt");
  if (status != 0) throw Error("the program that DOORBELL_NVDISASM names failed");
  std::vector<std::string> texts;
  for (std::string line; std::getline(output, line);) {
    const size_t offset_end = line.find("*/");
    if (offset_end == std::string::npos) continue;
    const size_t start = line.find_first_not_of(' ', offset_end + 2);
    texts.push_back(line.substr(start, line.find_last_not_of(" ;") + 1 - start));
  }
  return texts;
}

}  // namespace doorbell::tools
