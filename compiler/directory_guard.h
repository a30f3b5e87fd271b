// Keeps a directory's build whole while another replaces it, file by file.
#pragma once

#include <filesystem>
#include <vector>

#include "base/files.h"

namespace doorbell {

// Holds off other locks of the directory while it lasts. Readers share. A writer first removes
// what killed writers had staged there.
class DirectoryLock {
 public:
  enum Use { kRead, kWrite };

  DirectoryLock(const std::filesystem::path& directory, Use use);
  DirectoryLock(const DirectoryLock&) = delete;
  DirectoryLock& operator=(const DirectoryLock&) = delete;
  ~DirectoryLock();

 private:
  int descriptor_;
};

class DirectoryGuard {
 public:
  // `manifest` names the file whose replacement completes a build.
  DirectoryGuard(std::filesystem::path directory, std::string manifest, DirectoryLock::Use use);

  // Whether a writer was killed there, and so may have left files that no manifest lists.
  bool IsUnfinished() const;
  // Where the last complete build is: in the directory, unless a writer was killed there.
  std::filesystem::path Whole() const;
  // The files lie in the directory, and the last is the manifest. Throws Error.
  void Replace(const std::vector<FileToWrite>& files) const;

 private:
  std::filesystem::path Kept() const { return directory_ / ".doorbell-earlier"; }

  std::filesystem::path directory_;
  std::string manifest_;
  DirectoryLock lock_;
};

}  // namespace doorbell
