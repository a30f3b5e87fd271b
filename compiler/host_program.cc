#include "compiler/host_program.h"

#include <filesystem>

#include "base/files.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"

namespace doorbell {
namespace {

codegen::SourcesByCubin SourcesOf(const LoadedKernels& kernels) {
  codegen::SourcesByCubin sources;
  for (const auto& [key, image] : kernels) {
    const auto& [path, symbol, flags] = key;
    if (!path.ends_with(".cu") && !path.ends_with(".ptx")) continue;
    const std::string text(WithoutByteOrderMark(AsText(ReadFile(path, cubin::kCubinLimit))));
    sources[image.cubin] = {std::filesystem::path(path).filename(), text, cubin::SplitFlags(flags)};
  }
  return sources;
}

}  // namespace

void WriteHostProgram(const std::vector<VerifiedProgram>& variants, const LoadedKernels& kernels,
                      codegen::Request request, const std::string& stem) {
  for (const VerifiedProgram& variant : variants) {
    Build& build = request.variants.emplace_back(Emit(variant));
    // The driver takes none of them, and they grow with the trip counts.
    for (const Component& component : kComponents) build.*component.bytes = Bytes();
  }
  request.sources = SourcesOf(kernels);
  const std::map<std::string, std::string> texts = codegen::Generate(request);
  std::vector<FileToWrite> files;
  files.reserve(texts.size());
  for (const auto& [extension, text] : texts) files.push_back({stem + extension, AsBytes(text)});
  WriteFiles(files);
}

}  // namespace doorbell
