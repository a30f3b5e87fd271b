#include "plan/includes.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "plan/lexer.h"
#include "plan/parser.h"

namespace doorbell::plan {
namespace {

namespace fs = std::filesystem;

class Includer {
 public:
  Includer(uint64_t max_bytes, Mistakes& mistakes, std::set<std::string>& files_read)
      : max_bytes_(max_bytes), mistakes_(mistakes), files_read_(files_read) {}

  void Add(const std::string& name, const std::string& included_as, std::string_view text) {
    bytes_ += text.size();
    if (!open_.empty() && bytes_ > max_bytes_) {
      throw LimitError(fmt::format("a plan and its includes hold at most {} bytes", max_bytes_));
    }
    seen_.insert(open_.emplace_back(Identity(name)));
    for (Sentence& sentence : ParseSentences(MakeSource(name, text, included_as), mistakes_)) {
      if (sentence.kind == Sentence::Kind::kInclude) {
        Include(sentence.parts[0]);
      } else {
        sentences.push_back(std::move(sentence));
      }
    }
    open_.pop_back();
  }

  std::vector<Sentence> sentences;

 private:
  static fs::path Identity(const std::string& path) {
    std::error_code missing;
    const fs::path real = fs::canonical(path, missing);
    return missing ? fs::path(path) : real;
  }

  // A file that cannot be included ends the search for errors, since every name that it declares
  // would be reported as undeclared.
  void Include(const Expression& string) {
    try {
      At(string.start, [&] { AddFile(string); });
    } catch (const Error& error) {
      mistakes_.Add(error);
      mistakes_.ThrowAny();
    }
  }

  void AddFile(const Expression& string) {
    const std::string path = PathOf(string);
    if (std::ranges::count(open_, Identity(path)) > 0) {
      throw Error(fmt::format("'{}' includes itself", path), "INCLUDE");
    }
    if (seen_.contains(Identity(path))) return;
    if (open_.size() > kIncludeDepthLimit) {
      throw LimitError(fmt::format("includes nest at most {} deep", kIncludeDepthLimit));
    }
    files_read_.insert(path);
    Add(path, Unquoted(string.token), AsText(ReadFile(path, max_bytes_)));
  }

  uint64_t max_bytes_;
  Mistakes& mistakes_;
  std::set<std::string>& files_read_;
  uint64_t bytes_ = 0;
  std::vector<fs::path> open_;
  std::set<fs::path> seen_;
};

}  // namespace

std::vector<Sentence> ParseWithIncludes(const std::string& name, std::string_view text,
                                        uint64_t max_bytes, Mistakes& mistakes,
                                        std::set<std::string>& files_read) {
  Includer includer(max_bytes, mistakes, files_read);
  includer.Add(name, "", text);
  return std::move(includer.sentences);
}

std::string PathOf(const Expression& string) {
  return fs::path(string.start.file->name).parent_path() / Unquoted(string.token);
}

}  // namespace doorbell::plan
