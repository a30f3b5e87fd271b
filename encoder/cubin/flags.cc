#include "encoder/cubin/flags.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr uint64_t kOptionsFileLimit = 64 << 20;

// Leaves in `quote` the one that is still open at the end, or 0.
Words SplitQuoted(std::string_view text, char& quote) {
  Words words(1);
  quote = 0;
  for (const char c : text) {
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && absl::ascii_isspace(c)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  std::erase(words, "");
  return words;
}

Words WordsOf(std::string_view text) {
  char open_quote = 0;
  return SplitQuoted(text, open_quote);
}

// A space may belong to a name, or may part the flags that -Xcompiler passes on: both are tried.
Words PossibleNames(const std::string& flag) {
  Words names = {flag};
  for (const std::string& part : Words(absl::StrSplit(flag, absl::ByAnyChar("=,@")))) {
    names.push_back(part);
    for (const std::string& word : WordsOf(part)) names.push_back(word);
  }
  return names;
}

bool AsksForOptionsFile(const std::string& flag) {
  return absl::StrContains(flag, '@') || absl::StrContains(flag, "-optf") ||
         absl::StrContains(flag, "-options-file");
}

void AddNamedFiles(const Words& flags, const fs::path& directory, std::set<std::string>& files) {
  bool follows_request = false;
  for (const std::string& flag : flags) {
    const bool holds_options = follows_request || AsksForOptionsFile(flag);
    follows_request = flag.ends_with("-optf") || flag.ends_with("-options-file") ||
                      (follows_request && flag.starts_with('-'));  // As after -Xptxas.
    if (flag.starts_with("-D") && !holds_options) continue;
    for (const std::string& name : PossibleNames(flag)) {
      const fs::path path = directory / name;
      std::error_code missing;
      if (!fs::is_regular_file(path, missing) || !files.insert(path).second) continue;
      if (!holds_options) continue;
      AddNamedFiles(WordsOf(AsText(ReadFile(path, kOptionsFileLimit))), directory, files);
    }
  }
}

}  // namespace

Words SplitFlags(const std::string& flags) {
  char open_quote = 0;
  Words words = SplitQuoted(flags, open_quote);
  if (open_quote != 0) throw Error("its flags leave a quote open", "NVCC");
  return words;
}

std::set<std::string> FlagsFromEnvironment() {
  std::set<std::string> settings;
  for (char** setting = environ; *setting != nullptr; ++setting) {
    for (const char* prefix :
         {"NVCC_", "CUDAFE_", "NVVM", "NV_NVVM", "LIBNVVM", "PTXAS_", "OCG_"}) {
      if (absl::StartsWith(*setting, prefix)) settings.insert(*setting);
    }
  }
  return settings;
}

std::set<std::string> FilesNamedBy(Words flags, const fs::path& directory) {
  for (const std::string& setting : FlagsFromEnvironment()) {
    for (const std::string& word : WordsOf(setting.substr(setting.find('=') + 1))) {
      flags.push_back(word);
    }
  }
  std::set<std::string> files;
  AddNamedFiles(flags, directory, files);
  return files;
}

}  // namespace doorbell::cubin
