#include "base/paths.h"

#include <absl/strings/numbers.h>
#include <sys/stat.h>

namespace doorbell {
namespace {

namespace fs = std::filesystem;

constexpr int kLinkLimit = 40;  // Linux's own.

bool IsDescriptorLink(const fs::path& path) {
  std::error_code missing;
  return fs::equivalent(path.parent_path(), "/proc/self/fd", missing);
}

}  // namespace

fs::path FollowLinks(const std::string& path) {
  std::error_code error;
  fs::path reached = fs::absolute(path, error);
  for (int links = 0; links < kLinkLimit; ++links) {
    const fs::path directory = fs::weakly_canonical(reached.parent_path(), error);
    if (error) break;
    reached = directory / reached.filename();
    const fs::path target = fs::read_symlink(reached, error);
    if (error || IsDescriptorLink(reached)) break;
    reached = directory / target;
  }
  return reached;
}

std::optional<int> DescriptorOf(const std::string& path) {
  const fs::path link = FollowLinks(path);
  int descriptor = 0;
  if (IsDescriptorLink(link) && absl::SimpleAtoi(link.filename().string(), &descriptor)) {
    return descriptor;
  }
  return std::nullopt;
}

FileIdentity IdentityOf(const std::string& path) {
  const fs::path whole = FollowLinks(path);
  fs::path existing = whole;
  struct stat status {};
  while (stat(existing.c_str(), &status) != 0 && existing.has_relative_path()) {
    existing = existing.parent_path();
  }
  return {status.st_dev, status.st_ino, whole.string().substr(existing.string().size())};
}

bool IsNullDevice(const std::string& path) { return IdentityOf(path) == IdentityOf("/dev/null"); }

}  // namespace doorbell
