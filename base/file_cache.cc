#include "base/file_cache.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "base/digest.h"

namespace doorbell {
namespace {

// An entry is the SHA-256 of its contents in hexadecimal, then the contents.
constexpr size_t kSealBytes = 64;

std::filesystem::path CacheDirectory(const char* below_own, const char* below_xdg) {
  const std::filesystem::path xdg = std::filesystem::path("doorbell") / below_xdg;
  for (const auto& [variable, below] :
       {std::pair<const char*, std::filesystem::path>{"DOORBELL_CACHE", below_own},
        {"XDG_CACHE_HOME", xdg},
        {"HOME", ".cache" / xdg}}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != 0) return root / below;
  }
  return {};
}

}  // namespace

std::filesystem::path CubinCacheDirectory() { return CacheDirectory("", "cubins"); }
std::filesystem::path ProofCacheDirectory() { return CacheDirectory("proofs", "proofs"); }

std::optional<Bytes> FileCache::Find(const std::string& key) const {
  const std::filesystem::path path = directory_ / Sha256(AsBytes(key));
  std::error_code ignored;
  if (!is_on() || !std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ostringstream stream;
  stream << std::ifstream(path, std::ios::binary).rdbuf();
  const std::string entry = stream.str();
  if (entry.size() < kSealBytes) return std::nullopt;
  const ByteView contents = AsBytes(entry).subspan(kSealBytes);
  if (!entry.starts_with(Sha256(contents))) return std::nullopt;
  return Bytes(contents.begin(), contents.end());
}

void FileCache::Keep(const std::string& key, ByteView contents) const {
  if (!is_on()) return;
  const std::filesystem::path path = directory_ / Sha256(AsBytes(key));
  std::error_code ignored;
  std::filesystem::create_directories(directory_, ignored);
  // Not named by process id, which sandboxes that share a cache repeat.
  std::string staged = path.string() + ".XXXXXX";
  const int file = mkstemp(staged.data());
  if (file < 0) return;
  const std::string entry = Sha256(contents).append(AsText(contents));
  const bool written = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !written || rename(staged.c_str(), path.c_str()) != 0) {
    unlink(staged.c_str());
  }
}

}  // namespace doorbell
