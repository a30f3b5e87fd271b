#include "compiler/host_program.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "compiler/directory_guard.h"
#include "encoder/cubin/flags.h"
#include "encoder/cubin/reader.h"
#include "host/codegen/modules.h"
#include "program/build/manifest.h"

namespace doorbell {
namespace {

constexpr uint64_t kApiJsonLimit = 64 << 20;

// By the marks that codegen::Generate leaves.
bool IsGenerated(const std::string& path) {
  if (!path.ends_with(".json")) return FileStartsWith(path, "// Written by `doorbell host`");
  const Bytes text = ReadFile(path, kApiJsonLimit);
  const auto api = nlohmann::json::parse(AsText(text), nullptr, /*allow_exceptions=*/false);
  return api.contains("entry_points") && api.contains("version") && api["version"] == "doorbell";
}

codegen::SourcesByCubin SourcesOf(const cubin::KernelLoader& kernels) {
  codegen::SourcesByCubin sources;
  for (const auto& [cubin, source] : kernels.CompiledSources()) {
    const auto& [path, symbol, flags] = source;
    const std::string text(WithoutByteOrderMark(AsText(ReadFile(path, cubin::kCubinLimit))));
    sources[cubin] = {std::filesystem::path(path).filename(), text, cubin::SplitFlags(flags)};
  }
  return sources;
}

}  // namespace

std::vector<std::string> HostFiles(const std::string& stem, codegen::Form form) {
  if (form != codegen::Form::kLibrary) return {stem + ".c"};
  return {stem + ".c", stem + ".h", stem + ".json"};
}

void ExpectRoomForHostProgram(const std::string& stem, codegen::Form form) {
  for (const std::string& path : HostFiles(stem, form)) {
    if (!HoldsData(path) || IsGenerated(path)) continue;
    throw Error(fmt::format("'{}' was not written by `doorbell host`, so it is not replaced; "
                            "remove it, or give -o another name",
                            path),
                "FILE");
  }
}

void WriteHostProgram(const std::vector<VerifiedProgram>& variants,
                      const cubin::KernelLoader& kernels, codegen::Request request,
                      const std::string& stem) {
  for (const VerifiedProgram& variant : variants) {
    Build& build = request.variants.emplace_back(Emit(variant));
    // The driver takes none of them, and they grow with the trip counts.
    for (const Component& component : kComponents) build.*component.bytes = Bytes();
  }
  if (request.embeds_source) request.sources = SourcesOf(kernels);
  const std::map<std::string, std::string> texts = codegen::Generate(request);
  std::vector<FileToWrite> files;
  files.reserve(texts.size());
  for (const auto& [extension, text] : texts) files.push_back({stem + extension, AsBytes(text)});
  const DirectoryLock lock(std::filesystem::path(stem).parent_path() / ".", DirectoryLock::kWrite);
  ExpectRoomForHostProgram(stem, request.form);
  WriteMatchingFiles(files);
}

}  // namespace doorbell
