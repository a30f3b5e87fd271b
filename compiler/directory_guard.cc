// Hard links keep the earlier files until the new manifest is in place. Where a file system has no
// links or locks, the digests still refuse a mixture of two builds.
#include "compiler/directory_guard.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/diagnostic.h"

namespace doorbell {
namespace {

namespace fs = std::filesystem;

// WriteFiles stages each file as .doorbell-PID-N, and a killed process leaves them behind.
void RemoveAbandonedFiles(const fs::path& directory) {
  std::error_code error;
  for (const fs::directory_entry& file : fs::directory_iterator(directory, error)) {
    const std::vector<std::string> parts = absl::StrSplit(file.path().filename().string(), '-');
    pid_t owner = 0;
    if (parts.size() == 3 && parts[0] == ".doorbell" && absl::SimpleAtoi(parts[1], &owner) &&
        kill(owner, 0) != 0 && errno == ESRCH) {
      fs::remove(file.path(), error);
    }
  }
}

}  // namespace

DirectoryLock::DirectoryLock(const fs::path& directory, Use use)
    : descriptor_(open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  flock(descriptor_, use == kWrite ? LOCK_EX : LOCK_SH);
  if (use == kWrite) RemoveAbandonedFiles(directory);
}

DirectoryLock::~DirectoryLock() { close(descriptor_); }

DirectoryGuard::DirectoryGuard(fs::path directory, std::string manifest, DirectoryLock::Use use)
    : directory_(std::move(directory)), manifest_(std::move(manifest)), lock_(directory_, use) {}

bool DirectoryGuard::IsUnfinished() const {
  std::error_code missing;
  return fs::exists(Kept(), missing);
}

fs::path DirectoryGuard::Whole() const {
  std::error_code missing;
  return fs::equivalent(directory_ / manifest_, Kept() / manifest_, missing) ? Kept() : directory_;
}

void DirectoryGuard::Replace(const std::vector<FileToWrite>& files) const {
  const bool was_unfinished = IsUnfinished();
  std::error_code error;
  const auto kept = [&](const FileToWrite& file) {
    return Kept() / fs::path(file.path).filename();
  };
  if (Whole() != Kept()) {
    // Emptied, not removed: it must go on saying that the directory is unfinished.
    fs::create_directory(Kept(), error);
    fs::remove(Kept() / manifest_, error);
    for (const FileToWrite& file : files) fs::remove(kept(file), error);
    // The manifest's link comes last, and says that the others are there.
    for (const FileToWrite& file : files) {
      if (!fs::is_regular_file(file.path, error)) continue;
      fs::create_hard_link(fs::canonical(file.path, error), kept(file), error);
      if (error) break;
    }
  }
  const auto is_untouched = [&](const FileToWrite& file) {
    return fs::exists(kept(file), error) ? fs::equivalent(file.path, kept(file), error)
                                         : !fs::is_regular_file(file.path, error);
  };
  const auto drop_kept = [&] {
    fs::remove(Kept() / manifest_, error);
    fs::remove_all(Kept(), error);
  };
  try {
    WriteFiles(files);
  } catch (const Error&) {
    if (!was_unfinished && std::ranges::all_of(files, is_untouched)) drop_kept();
    throw;
  }
  drop_kept();
}

}  // namespace doorbell
