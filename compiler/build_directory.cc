#include "compiler/build_directory.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <set>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/int.h"
#include "base/interrupts.h"
#include "compiler/directory_guard.h"
#include "encoder/submit/methods.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_reader.h"
#include "program/build/attachments.h"
#include "program/build/manifest_json.h"

namespace doorbell {
namespace {

namespace fs = std::filesystem;

constexpr const char* kManifest = "manifest.json";
constexpr uint64_t kManifestLimit = uint64_t{256} << 20;
constexpr uint64_t kComponentLimit = uint64_t{32} << 30;

std::string ManifestPath(const std::string& directory) { return fs::path(directory) / kManifest; }
std::string ComponentPath(const std::string& directory, std::string_view name) {
  return fs::path(directory) / fmt::format("{}.bin", name);
}

// Patches and entries are checked against the sizes in the manifest, so the files must have those.
void ExpectPartsToFit(const Build& build) {
  const Manifest& manifest = build.manifest;
  bool fit = manifest.regions.qmd.bytes == build.qmd.size() &&
             manifest.regions.pushbuffer.bytes == build.pushbuffer.size();
  for (const BuiltEntry& entry : manifest.entries) {
    fit &= Int(entry.first_submission) + entry.submissions <=
           build.gpfifo.size() / submit::kEntryBytes;
  }
  if (!fit) throw Error("bad manifest: it gives the components other sizes", "BUILD");
}

// A profile takes each launch's end time from its QMD's release. All QMDs of a build are written
// alike, so the first speaks for the rest.
void ExpectEndTimestamps(const Build& build) {
  const submit::QmdLayout& layout = submit::QmdLayoutOf(*build.manifest.target);
  if (!build.manifest.profiled || build.qmd.size() < layout.bytes) return;
  if (submit::ReadField(build.qmd, layout.releases) != 0) return;
  throw Error(
      "the build is profiled, but its QMDs have no release to time a launch's end; build again",
      "BUILD");
}

// The paths of the directory's manifest and of the files that it lists; none if doorbell did not
// write that manifest. Neither format nor digests are checked, since a build that LoadBuild refuses
// must be replaceable.
std::set<std::string> ListedFiles(const std::string& directory) {
  const std::string path = ManifestPath(directory);
  if (!HoldsData(path)) return {};
  const Bytes text = ReadFile(path, kManifestLimit);
  const auto manifest = nlohmann::json::parse(AsText(text), nullptr, /*allow_exceptions=*/false);
  if (!manifest.contains("compute_class") || !manifest.contains("sha256")) return {};
  std::set<std::string> files = {path};
  for (const auto& digest : manifest["sha256"].items()) {
    files.insert(ComponentPath(directory, digest.key()));
  }
  return files;
}

void ExpectRoom(const std::string& directory, const DirectoryGuard& guard) {
  const std::set<std::string> listed = ListedFiles(directory);
  for (const std::string& path : BuildFiles(directory)) {
    const bool may_be_unlisted = guard.IsUnfinished() && path != ManifestPath(directory);
    if (!HoldsData(path) || listed.contains(path) || may_be_unlisted) continue;
    throw Error(
        fmt::format("'{}' is no part of a doorbell build, so it is not replaced; remove it, "
                    "or build in another directory",
                    path),
        "FILE");
  }
}

}  // namespace

std::vector<std::string> BuildFiles(const std::string& directory) {
  std::vector<std::string> paths = {ManifestPath(directory), ComponentPath(directory, "images"),
                                    ComponentPath(directory, "launches")};
  for (const Component& component : kComponents) {
    paths.push_back(ComponentPath(directory, component.name));
  }
  return paths;
}

void ExpectRoomForBuild(const std::string& directory) {
  ExpectRoom(directory, DirectoryGuard(directory, kManifest, DirectoryLock::kRead));
}

void SaveBuild(const Build& build, const std::string& directory) {
  std::error_code error;
  const bool is_new = fs::create_directories(directory, error);
  if (error) {
    throw Error(fmt::format("cannot make directory '{}': {}", directory, error.message()), "FILE");
  }
  Manifest saved = build.manifest;
  const std::map<std::string, Bytes> attachments = {{"images", EncodeImages(build.images)},
                                                    {"launches", EncodeLaunches(build.launches)}};
  std::vector<FileToWrite> files;
  for (const auto& [name, bytes] : attachments) {
    saved.sha256[name] = Sha256(bytes);
    files.push_back({ComponentPath(directory, name), bytes});
  }
  const std::string manifest = ManifestToJson(saved);
  for (const Component& component : kComponents) {
    files.push_back({ComponentPath(directory, component.name), build.*component.bytes});
  }
  files.push_back({ManifestPath(directory), AsBytes(manifest)});
  const DirectoryGuard guard(directory, kManifest, DirectoryLock::kWrite);
  ExpectRoom(directory, guard);
  const InterruptGuard interrupts;
  try {
    guard.Replace(files);
  } catch (const Error&) {
    if (is_new) fs::remove(directory, error);
    throw;
  }
}

Build LoadBuild(const std::string& directory) {
  const DirectoryGuard guard(directory, kManifest, DirectoryLock::kRead);
  const std::string whole = guard.Whole();
  const std::string manifest_path = ManifestPath(whole);
  const Bytes manifest = ReadFile(manifest_path, kManifestLimit);
  Build build{
      At(Location::OfFile(manifest_path), [&] { return ManifestFromJson(AsText(manifest)); })};
  const auto read = [&](std::string_view name) {
    const std::string path = ComponentPath(whole, name);
    Bytes bytes = ReadFile(path, kComponentLimit);
    if (Sha256(bytes) != build.manifest.sha256[std::string(name)]) {
      throw Error(fmt::format("'{}' does not match its SHA-256 in the manifest, so it is not what "
                              "was proved; build again",
                              path),
                  "BUILD");
    }
    return bytes;
  };
  for (const Component& component : kComponents) build.*component.bytes = read(component.name);
  const Bytes images = read("images");
  const Bytes launches = read("launches");
  At(Location::OfFile(manifest_path), [&] {
    ExpectPartsToFit(build);
    DecodeAttachments(images, launches, build);
    ExpectEndTimestamps(build);
  });
  return build;
}

}  // namespace doorbell
