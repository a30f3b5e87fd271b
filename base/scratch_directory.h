#pragma once

#include <filesystem>

#include "base/interrupts.h"

namespace doorbell {

// A new private directory under $TMPDIR. It is removed with this object, before any Ctrl-C that has
// come meanwhile takes effect.
class ScratchDirectory {
 public:
  ScratchDirectory();  // Throws Error.
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  InterruptGuard guard_;
  std::filesystem::path path_;
};

}  // namespace doorbell
