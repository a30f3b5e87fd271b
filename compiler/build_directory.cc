#include "compiler/build_directory.h"

#include <filesystem>

#include "base/digest.h"
#include "base/files.h"

namespace doorbell {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kManifestLimit = uint64_t{256} << 20;
constexpr uint64_t kComponentLimit = uint64_t{32} << 30;

std::string ManifestPath(const std::string& directory) {
  return fs::path(directory) / "manifest.json";
}
std::string ComponentPath(const std::string& directory, std::string_view name) {
  return fs::path(directory) / fmt::format("{}.bin", name);
}

}  // namespace

void SaveBuild(const Build& build, const std::string& directory) {
  std::error_code error;
  const bool is_new = fs::create_directories(directory, error);
  if (error) {
    throw Error(fmt::format("cannot make directory '{}': {}", directory, error.message()), "FILE");
  }
  const std::string manifest = ManifestToJson(build.manifest);
  std::vector<FileToWrite> files;
  files.reserve(kComponents.size() + 1);
  for (const Component& component : kComponents) {
    files.push_back({ComponentPath(directory, component.name), build.*component.bytes});
  }
  files.push_back({ManifestPath(directory), AsBytes(manifest)});
  try {
    WriteFiles(files);
  } catch (const Error&) {
    if (is_new) fs::remove(directory, error);
    throw;
  }
}

Build LoadBuild(const std::string& directory) {
  const std::string manifest_path = ManifestPath(directory);
  const Bytes manifest = ReadFile(manifest_path, kManifestLimit);
  Build build{
      At(Location::OfFile(manifest_path), [&] { return ManifestFromJson(AsText(manifest)); })};
  for (const Component& component : kComponents) {
    const std::string path = ComponentPath(directory, component.name);
    build.*component.bytes = ReadFile(path, kComponentLimit);
    if (Sha256(build.*component.bytes) != build.manifest.sha256[std::string(component.name)]) {
      throw Error(fmt::format("'{}' does not match its SHA-256 in the manifest, so it is not what "
                              "was proved; build again",
                              path),
                  "BUILD");
    }
  }
  return build;
}

}  // namespace doorbell
