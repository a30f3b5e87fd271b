#include "base/files.h"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <list>
#include <memory>

#include "base/diagnostic.h"

namespace doorbell {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<FILE, CloseFile>;

[[noreturn]] void Fail(std::string_view action, const std::string& path, int reason = errno) {
  throw Error(fmt::format("cannot {} '{}': {}", action, path, std::strerror(reason)), "FILE");
}

void Write(FILE* file, const FileToWrite& request) {
  const ByteView contents = request.contents;
  if (file == nullptr ||
      (!contents.empty() && std::fwrite(contents.data(), contents.size(), 1, file) != 1) ||
      std::fflush(file) != 0) {
    Fail("write", request.path);
  }
}

// A file under a temporary name, removed unless it is published.
class StagedFile {
 public:
  explicit StagedFile(fs::path destination) : destination_(std::move(destination)) {}
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() {
    if (!path_.empty()) unlink(path_.c_str());
  }

  // Takes the first name that is free: threads share a process id, and so may containers.
  void Fill(const FileToWrite& request) {
    File file;
    for (size_t ordinal = 0; !file; ++ordinal) {
      const fs::path path =
          destination_.parent_path() / fmt::format(".doorbell-{}-{}", getpid(), ordinal);
      file.reset(std::fopen(path.c_str(), "wbx"));
      if (!file && errno != EEXIST) Fail("write", request.path);
      if (file) path_ = path;
    }
    Write(file.get(), request);
    if (fsync(fileno(file.get())) != 0) Fail("write", request.path);
  }
  void Publish() {
    if (std::rename(path_.c_str(), destination_.c_str()) != 0) Fail("replace", destination_);
    path_.clear();
  }

 private:
  fs::path destination_;
  fs::path path_;  // Empty unless the file is there.
};

}  // namespace

Bytes ReadFile(const std::string& path, uint64_t max_bytes) {
  const File file(std::fopen(path.c_str(), "rb"));
  if (!file) Fail("read", path);
  std::error_code no_size;
  const uint64_t file_size = fs::file_size(path, no_size);
  const uint64_t expected = no_size ? 0 : file_size;
  constexpr size_t kChunk = 1 << 16;
  Bytes contents;
  while (std::feof(file.get()) == 0) {
    const size_t filled = contents.size();
    if (expected <= max_bytes) {
      contents.resize(std::max(filled, expected) + kChunk);
      contents.resize(filled +
                      std::fread(&contents[filled], 1, contents.size() - filled, file.get()));
    }
    if (std::ferror(file.get()) != 0) Fail("read", path);
    if (std::max(expected, contents.size()) > max_bytes) {
      throw LimitError(fmt::format("'{}' is larger than the limit of {} bytes", path, max_bytes));
    }
  }
  return contents;
}

void ExpectDirectoryOf(const std::string& path) {
  if (access((fs::path(path).parent_path() / ".").c_str(), F_OK) != 0) Fail("write", path);
}

void WriteFiles(const std::vector<FileToWrite>& files) {
  std::list<StagedFile> staged;
  for (const FileToWrite& file : files) {
    std::error_code error;
    const fs::file_status status = fs::status(file.path, error);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      Write(File(std::fopen(file.path.c_str(), "wb")).get(), file);
      continue;
    }
    // Replace what a link points to, not the link.
    const fs::path destination = fs::weakly_canonical(file.path, error);
    if (error) Fail("write", file.path, error.value());
    staged.emplace_back(destination).Fill(file);
  }
  for (StagedFile& file : staged) file.Publish();
}

}  // namespace doorbell
