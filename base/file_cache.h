#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace doorbell {

// Files by key, in one directory that any number of processes may share. A cache that is damaged,
// or cannot be read or written, only misses.
class FileCache {
 public:
  // With an empty path it keeps nothing.
  explicit FileCache(std::filesystem::path directory) : directory_(std::move(directory)) {}

  bool is_on() const { return !directory_.empty(); }

  std::optional<Bytes> Find(const std::string& key) const;
  void Keep(const std::string& key, ByteView contents) const;

 private:
  std::filesystem::path directory_;
};

// Where compiled cubins and the results of proofs are kept: under $DOORBELL_CACHE, or else in the
// XDG cache directory. Empty if the environment names no place.
std::filesystem::path CubinCacheDirectory();
std::filesystem::path ProofCacheDirectory();

}  // namespace doorbell
