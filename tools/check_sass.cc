// Holds doorbell's instruction tables, and `control`, against code that ptxas wrote. It exits with
// 1 if nvdisasm or that code contradicts them.
#include <absl/strings/numbers.h>

#include <cstdio>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "program/target/target.h"
#include "tools/cubin_finder.h"
#include "tools/sass_survey.h"

namespace doorbell::tools {
namespace {

constexpr const char* kUsage = "usage: check_sass [--every N] (CUBIN | FOLDER | LIBRARY)...";

// Returns whether nothing contradicts doorbell.
bool Report(const SassSurvey::OfTarget& found) {
  fmt::print("{}", found.Summary());
  for (const auto& [name, gap] : found.forms.Gaps()) {
    fmt::print("  not {}: {} like {}\n", gap.decodes ? "modelled" : "decoded", gap.instructions,
               gap.example);
  }
  const std::vector<std::string> contradictions = found.Contradictions();
  for (const std::string& line : contradictions) fmt::print("  WRONG: {}\n", line);
  return contradictions.empty();
}

int Run(std::vector<std::string> paths) {
  size_t every = 1;
  if (paths.size() >= 2 && paths[0] == "--every") {
    if (!absl::SimpleAtoi(paths[1], &every) || every == 0) throw Error(kUsage);
    paths.erase(paths.begin(), paths.begin() + 2);
  }
  if (paths.empty()) throw Error(kUsage);
  SassSurvey survey({});
  for (const std::string& path : paths) {
    ForEachCubin(path, every,
                 [&](ByteView cubin, const std::string& origin) { survey.Add(cubin, origin); });
  }
  for (const std::string& line : survey.unreadable()) fmt::print("skipped: {}\n", line);
  if (survey.by_target().empty()) throw Error("there is no kernel for " + TargetNames());
  bool agrees = true;
  for (const auto& [target, found] : survey.by_target()) agrees &= Report(found);
  return agrees ? 0 : 1;
}

}  // namespace
}  // namespace doorbell::tools

int main(int argc, char** argv) {
  try {
    return doorbell::tools::Run({argv + 1, argv + argc});
  } catch (const doorbell::Error& error) {
    std::fputs(error.Render().c_str(), stderr);
    return 2;
  }
}
