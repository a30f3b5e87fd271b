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

File Write(const fs::path& to, const FileToWrite& request) {
  File file(std::fopen(to.c_str(), "wb"));
  const ByteView contents = request.contents;
  if (!file ||
      (!contents.empty() && std::fwrite(contents.data(), contents.size(), 1, file.get()) != 1) ||
      std::fflush(file.get()) != 0) {
    Fail("write", request.path);
  }
  return file;
}

// A file under a temporary name, removed unless it is published.
class StagedFile {
 public:
  StagedFile(fs::path destination, size_t ordinal)
      : destination_(std::move(destination)),
        path_(destination_.parent_path() / fmt::format(".doorbell-{}-{}", getpid(), ordinal)) {}
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() { unlink(path_.c_str()); }

  void Fill(const FileToWrite& request) const {
    if (fsync(fileno(Write(path_, request).get())) != 0) Fail("write", request.path);
  }
  void Publish() const {
    if (std::rename(path_.c_str(), destination_.c_str()) != 0) Fail("replace", destination_);
  }

 private:
  fs::path destination_;
  fs::path path_;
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

void WriteFiles(const std::vector<FileToWrite>& files) {
  std::list<StagedFile> staged;
  for (const FileToWrite& file : files) {
    std::error_code error;
    const fs::file_status status = fs::status(file.path, error);
    if (fs::exists(status) && !fs::is_regular_file(status)) {
      Write(file.path, file);
      continue;
    }
    // Replace what a link points to, not the link.
    const fs::path destination = fs::weakly_canonical(file.path, error);
    if (error) Fail("write", file.path, error.value());
    staged.emplace_back(destination, staged.size()).Fill(file);
  }
  for (const StagedFile& file : staged) file.Publish();
}

}  // namespace doorbell
