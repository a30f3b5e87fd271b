#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace doorbell {

// Throws Error, with the system's reason, or LimitError past `max_bytes`.
Bytes ReadFile(const std::string& path, uint64_t max_bytes);

// Throws what WriteFiles would if the file's directory is missing, before any work is spent on it.
void ExpectDirectoryOf(const std::string& path);

struct FileToWrite {
  std::string path;
  ByteView contents;
};

// Writes every file in full under another name before it renames any, so a failure to write leaves
// all of them as they were. Devices and pipes are written directly.
void WriteFiles(const std::vector<FileToWrite>& files);

}  // namespace doorbell
