#include "recorder/directory.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_split.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <vector>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/interrupts.h"

namespace doorbell::recorder {
namespace {

namespace fs = std::filesystem;

// In the format of sha256sum.
constexpr char kListFile[] = ".recorded";
constexpr uint64_t kRecordedFileLimit = uint64_t{17} << 30;

bool IsPresent(const fs::path& path) {
  std::error_code missing;
  return fs::exists(fs::symlink_status(path, missing));
}

[[noreturn]] void RefuseToReplace(const fs::path& path, std::string_view which) {
  throw Error(fmt::format("recording would lose '{}', which {}; move it, or record elsewhere",
                          path.string(), which),
              "USAGE");
}

// The files of the earlier recording that are still there. Throws Error if one has been changed.
std::set<std::string> EarlierFiles(const fs::path& directory) {
  if (!IsPresent(directory / kListFile)) return {};
  const Bytes list = ReadFile(directory / kListFile, kRecordedFileLimit);
  std::set<std::string> files = {kListFile};
  const std::vector<std::string> lines =
      absl::StrSplit(std::string(AsText(list)), '\n', absl::SkipEmpty());
  for (const std::string& line : lines) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(line, "  ");
    const auto& [digest, name] = parts;
    if (name.empty() || name.starts_with('/') || name.find("..") != std::string::npos) {
      RefuseToReplace(directory / kListFile, "doorbell did not write");
    }
    if (!IsPresent(directory / name)) continue;
    if (Sha256(ReadFile(directory / name, kRecordedFileLimit)) != digest) {
      RefuseToReplace(directory / name, "has been changed since it was recorded");
    }
    files.insert(name);
  }
  return files;
}

void ExpectNoUsersFile(const fs::path& directory, const std::string& name,
                       const std::set<std::string>& earlier) {
  if (IsPresent(directory / name) && !earlier.contains(name)) {
    RefuseToReplace(directory / name, "is no part of an earlier recording");
  }
}

// Adds those that it makes to `made`, outermost first.
void MakeDirectories(const fs::path& directory, std::vector<fs::path>& made) {
  if (IsPresent(directory)) return;
  MakeDirectories(directory.parent_path(), made);
  std::error_code error;
  if (fs::create_directory(directory, error)) made.push_back(directory);
  if (error) {
    throw Error(fmt::format("cannot make '{}': {}", directory.string(), error.message()), "FILE");
  }
}

}  // namespace

void ExpectRoomForRecording(const fs::path& directory) {
  if (directory.empty()) throw Error("--record takes a directory", "USAGE");
  fs::path nearest = fs::absolute(directory);
  while (!IsPresent(nearest)) nearest = nearest.parent_path();
  std::error_code unreadable;
  if (!fs::is_directory(nearest, unreadable) || access(nearest.c_str(), W_OK | X_OK) != 0) {
    throw Error(fmt::format("cannot record in '{}': '{}' is not a directory that can be written",
                            directory.string(), nearest.string()),
                "FILE");
  }
  const std::set<std::string> earlier = EarlierFiles(directory);
  for (const char* name : {kPlanFile, kReplayFile}) ExpectNoUsersFile(directory, name, earlier);
}

void WriteRecording(const fs::path& directory, const std::map<std::string, Bytes>& files) {
  const InterruptGuard guard;
  const std::set<std::string> earlier = EarlierFiles(directory);
  std::vector<fs::path> made;
  std::error_code ignored;
  absl::Cleanup unmake = [&] {
    std::for_each(made.rbegin(), made.rend(), [&](auto& path) { fs::remove(path, ignored); });
  };
  std::string list;
  std::vector<FileToWrite> writes;
  for (const auto& [name, contents] : files) {
    ExpectNoUsersFile(directory, name, earlier);
    MakeDirectories(fs::absolute(directory / name).parent_path(), made);
    list += fmt::format("{}  {}\n", Sha256(contents), name);
    writes.push_back({directory / name, contents});
  }
  writes.push_back({directory / kListFile, AsBytes(list)});
  WriteFiles(writes);
  std::move(unmake).Cancel();

  for (const auto& [name, contents] : files) {
    if (fs::path(name).filename() != kReplayFile) continue;
    using enum fs::perms;
    fs::permissions(directory / name, owner_exec | group_exec | others_exec, fs::perm_options::add,
                    ignored);
  }
  for (const std::string& name : earlier) {
    if (name == kListFile || files.contains(name)) continue;
    fs::remove(directory / name, ignored);
    // A process's subdirectory goes with its last file.
    if (fs::path(name).has_parent_path()) rmdir((directory / name).parent_path().c_str());
  }
}

}  // namespace doorbell::recorder
