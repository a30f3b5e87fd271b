#include "encoder/cubin/nvcc.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/files.h"
#include "encoder/cubin/cache.h"
#include "encoder/cubin/process.h"
#include "encoder/cubin/reader.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::chrono::seconds kTimeLimit{600};

std::string Environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

std::string ReadText(const fs::path& path) {
  return std::string(AsText(ReadFile(path, kCubinLimit)));
}

std::string FindNvcc() {
  Words directories = absl::StrSplit(Environment("PATH"), ':', absl::SkipEmpty());
  if (const std::string home = Environment("CUDA_HOME"); !home.empty()) {
    directories.insert(directories.begin(), home + "/bin");
  }
  for (const std::string& directory : directories) {
    const fs::path program = fs::absolute(directory) / "nvcc";
    if (access(program.c_str(), X_OK) == 0) return program;
  }
  throw Error("it needs nvcc, which is neither in $CUDA_HOME/bin nor on PATH", "NVCC");
}

// nvcc -MD writes a make rule: "TARGET : SOURCE \", then one header on each line.
Words ParseDependencies(const std::string& rule) {
  Words files;
  for (absl::string_view line : absl::StrSplit(rule.substr(rule.find(" : ") + 3), '\n')) {
    absl::ConsumeSuffix(&line, "\\");
    line = absl::StripAsciiWhitespace(line);
    if (!line.empty()) files.push_back(absl::StrReplaceAll(line, {{"\\ ", " "}}));
  }
  return files;
}

// Directories reach PTX in .file lines, and as a hash in the names of what has internal linkage.
std::string WithoutDirectories(const std::string& ptx) {
  std::string result;
  for (std::string line : Words(absl::StrSplit(ptx, '\n'))) {
    const size_t quote = line.find('"');
    if (line.starts_with("\t.file\t") && quote != std::string::npos) {
      const std::string path = line.substr(quote + 1, line.rfind('"') - quote - 1);
      // Unless it is given a time and a size other than 0, ptxas records the file's own.
      line.replace(quote + 1, std::string::npos, fs::path(path).filename().string() + "\", 1, 1");
    }
    for (const std::string_view prefix : {"_INTERNAL_", "_GLOBAL__N__"}) {
      for (size_t at = 0; (at = line.find(prefix, at)) != std::string::npos;) {
        at += prefix.size();
        if (line.find_first_not_of("0123456789abcdef", at) == at + 8) line.replace(at, 8, 8, '0');
      }
    }
    result += line + '\n';
  }
  return result;
}

class ScratchDirectory {
 public:
  ScratchDirectory() {
    const std::string root = Environment("TMPDIR");
    std::string name = fs::absolute(root.empty() ? "/tmp" : root) / "doorbell-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) {
      throw Error(fmt::format("cannot make '{}': {}", name, std::strerror(errno)), "FILE");
    }
    path_ = name;
  }
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

class Compilation {
 public:
  Compilation(const fs::path& path, const std::string& flags, const Target& target)
      : directory_(fs::absolute(path).parent_path()),
        name_(path.filename()),
        source_(ReadText(path)),
        command_(SplitFlags(flags)) {
    command_.insert(command_.begin(), {FindNvcc(), fmt::format("-arch={}", target.name)});
  }

  // As in ccache, one entry lists the files that the source read last time, and their contents
  // lead to a second, which holds the cubin.
  Bytes Result() {
    const std::string key = Key();
    Words files;
    // nvcc does not list a file of options among what it read.
    if (key.find("-options-file") != key.npos || key.find("-optf") != key.npos) {
      return Compile(files);
    }
    if (const auto listed = FindCached(key)) {
      const Words last = absl::StrSplit(std::string(AsText(*listed)), '\n', absl::SkipEmpty());
      if (auto cubin = FindCached(key + Contents(last))) return *std::move(cubin);
    }
    const auto start = fs::file_time_type::clock::now();
    Bytes cubin = Compile(files);
    const std::string contents = Contents(files);
    if (!EditedSince(start, files)) {
      Cache(key + contents, cubin);
      Cache(key, AsBytes(fmt::format("{}", fmt::join(files, "\n"))));
    }
    return cubin;
  }

 private:
  std::string Key() const {
    Words parts = command_;
    parts.insert(parts.end(),
                 {RunProcess({command_[0], "--version"}, directory_, kTimeLimit).output, name_,
                  Sha256(AsBytes(source_))});
    for (const char* variable :
         {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH", "CPLUS_INCLUDE_PATH"}) {
      parts.push_back(Environment(variable));
    }
    return fmt::format("{}", fmt::join(parts, std::string(1, '\0')));
  }

  // A new file beside the source would hide a header of its name that was found elsewhere.
  std::string Contents(const Words& files) const {
    std::string digests = "contents";
    for (const fs::path file : files) {
      for (const fs::path& path : {directory_ / file, directory_ / file.filename()}) {
        const bool readable = access(path.c_str(), R_OK) == 0 && fs::is_regular_file(path);
        digests += fmt::format("\n{} {}", file.string(),
                               readable ? Sha256(ReadFile(path, kCubinLimit)) : "absent");
      }
    }
    return digests;
  }

  bool EditedSince(fs::file_time_type start, const Words& files) const {
    for (const std::string& file : files) {
      std::error_code missing;
      const auto edited = fs::last_write_time(directory_ / file, missing);
      if (missing || (start < edited && edited <= fs::file_time_type::clock::now())) return true;
    }
    return false;
  }

  Bytes Compile(Words& files_read) const {
    const ScratchDirectory scratch;
    const fs::path ptx_file = scratch.path() / fs::path(name_).replace_extension(".ptx");
    std::string ptx(WithoutByteOrderMark(source_));
    if (name_.ends_with(".cu")) {
      const fs::path rule = scratch.path() / "dependencies";
      Nvcc({"-ptx", "-o", ptx_file, "-MD", "-MF", rule, AsArgument(name_)});
      files_read = ParseDependencies(ReadText(rule));
      ptx = WithoutDirectories(ReadText(ptx_file));
    }
    WriteFiles({{ptx_file, AsBytes(ptx)}});
    const fs::path cubin_file = scratch.path() / "kernels.cubin";
    Nvcc({"-cubin", "-o", cubin_file, ptx_file}, scratch.path().string() + '/');
    return ReadFile(cubin_file, kCubinLimit);
  }

  static std::string AsArgument(const std::string& name) {
    return name.starts_with('-') ? "./" + name : name;
  }

  void Nvcc(const Words& arguments, const std::string& hidden = "") const {
    Words command = command_;
    command.insert(command.end(), arguments.begin(), arguments.end());
    const Finished finished = RunProcess(command, directory_, kTimeLimit);
    if (finished.succeeded) return;
    std::string output = absl::StrReplaceAll(finished.output, {{hidden, ""}});
    absl::StripTrailingAsciiWhitespace(&output);
    throw Error("nvcc failed:\n" + output, "NVCC");
  }

  fs::path directory_;
  std::string name_;
  std::string source_;
  Words command_;
};

}  // namespace

Words SplitFlags(const std::string& flags) {
  Words words(1);
  char quote = 0;
  for (const char c : flags) {
    if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote == 0 && absl::ascii_isspace(c)) {
      words.emplace_back();
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) throw Error("its flags leave a quote open", "NVCC");
  std::erase(words, "");
  return words;
}

Bytes CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target) {
  // nvcc hands file names to a shell of its own, inside double quotes.
  if (fs::path(path).filename().string().find_first_of("\"$`\\\n") != std::string::npos) {
    throw Error("nvcc cannot take a file whose name holds \", $, ` or \\", "NVCC");
  }
  return Compilation(path, flags, target).Result();
}

}  // namespace doorbell::cubin
