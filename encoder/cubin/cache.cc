#include "encoder/cubin/cache.h"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/digest.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;

// An entry is the SHA-256 of its contents in hexadecimal, then the contents.
constexpr size_t kDigestBytes = 64;

// Empty if there is nowhere to keep it.
fs::path EntryPath(const std::string& key) {
  for (const auto& [variable, below] : {std::pair{"DOORBELL_CACHE", ""},
                                        {"XDG_CACHE_HOME", "doorbell/cubins"},
                                        {"HOME", ".cache/doorbell/cubins"}}) {
    const char* root = std::getenv(variable);
    if (root != nullptr && *root != 0) return fs::path(root) / below / Sha256(AsBytes(key));
  }
  return {};
}

}  // namespace

bool HasCache() { return !EntryPath("").empty(); }

std::optional<Bytes> FindCached(const std::string& key) {
  std::ostringstream stream;
  stream << std::ifstream(EntryPath(key), std::ios::binary).rdbuf();
  const std::string entry = stream.str();
  if (entry.size() < kDigestBytes) return std::nullopt;
  const ByteView contents = AsBytes(entry).subspan(kDigestBytes);
  if (!entry.starts_with(Sha256(contents))) return std::nullopt;
  return Bytes(contents.begin(), contents.end());
}

void Cache(const std::string& key, ByteView contents) {
  const fs::path path = EntryPath(key);
  if (path.empty()) return;
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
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

}  // namespace doorbell::cubin
