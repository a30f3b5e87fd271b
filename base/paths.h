// Which file a path means, however it is spelt.
#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace doorbell {

// The absolute path that a write would reach, past every symbolic link, even one whose target is
// yet to be made. It stops at a descriptor's link: /dev/stdout gives /proc/PID/fd/1.
std::filesystem::path FollowLinks(const std::string& path);

// The descriptor of this process that the path stands for, as /dev/stdout stands for 1.
std::optional<int> DescriptorOf(const std::string& path);

// Equal for all paths to one file, hard links too, whether or not it exists yet.
struct FileIdentity {
  // The device and inode are the file's. If it is missing, they are those of the nearest directory
  // above it that exists.
  uint64_t device = 0;
  uint64_t inode = 0;
  std::string missing;  // The rest of the path from there.

  friend auto operator<=>(const FileIdentity&, const FileIdentity&) = default;
};

FileIdentity IdentityOf(const std::string& path);

// Whether it is /dev/null, where any number of results may go.
bool IsNullDevice(const std::string& path);

}  // namespace doorbell
