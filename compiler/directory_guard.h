// Keeps a directory's build whole while another replaces it, file by file.
#pragma once

#include <filesystem>
#include <vector>

#include "base/files.h"

namespace doorbell {

// Holds off other guards of the directory while it lasts. Readers share.
class DirectoryGuard {
 public:
  enum Use { kRead, kWrite };

  // `manifest` names the file whose replacement completes a build.
  DirectoryGuard(std::filesystem::path directory, std::string manifest, Use use);
  DirectoryGuard(const DirectoryGuard&) = delete;
  DirectoryGuard& operator=(const DirectoryGuard&) = delete;
  ~DirectoryGuard();

  // Where the last complete build is: in the directory, unless a writer was killed there.
  std::filesystem::path Whole() const;
  // The files lie in the directory, and the last is the manifest. Throws Error.
  void Replace(const std::vector<FileToWrite>& files) const;

 private:
  std::filesystem::path Kept() const { return directory_ / ".doorbell-earlier"; }
  void RemoveAbandonedFiles() const;

  std::filesystem::path directory_;
  std::string manifest_;
  int descriptor_;
};

}  // namespace doorbell
