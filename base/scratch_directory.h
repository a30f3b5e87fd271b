#pragma once

#include <filesystem>

namespace doorbell {

// A new private directory under $TMPDIR, which goes with all that it holds when this is destroyed.
class ScratchDirectory {
 public:
  ScratchDirectory();  // Throws Error.
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace doorbell
