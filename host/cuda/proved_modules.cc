#include "host/cuda/proved_modules.h"

#include <algorithm>
#include <map>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/writer.h"
#include "program/target/image.h"

namespace doorbell::cuda {
namespace {

// Whether the module has the proved image. Source lines and is_from_ptxas are not compared, since
// they do not affect what runs.
bool Holds(const Module& module, Image proved) {
  const auto found = std::ranges::find(module.kernels, proved.name, &Image::name);
  if (found == module.kernels.end()) return false;
  proved.cubin.clear();
  proved.lines = found->lines;
  proved.is_from_ptxas = found->is_from_ptxas;
  return proved == *found;
}

}  // namespace

std::vector<ProvedModule> ProvedModules(const Build& build) {
  const auto expect_proved = [&](bool condition, size_t kernel) {
    if (condition) return;
    throw Error(fmt::format("the cubin of kernel {} does not hold what was proved; build again",
                            build.images[kernel].name),
                "BUILD");
  };
  std::vector<ProvedModule> modules;
  // Kernels of one file share a module, and so their globals.
  std::map<Bytes, std::vector<size_t>> files;
  for (size_t kernel = 0; kernel < build.images.size(); ++kernel) {
    const Image& image = build.images[kernel];
    expect_proved(Sha256(image.code) == build.manifest.kernels[kernel].sha256, kernel);
    if (image.cubin.empty()) {
      modules.push_back({cubin::WriteCubin({build.manifest.target, {image}}), {kernel}});
    } else {
      files[image.cubin].push_back(kernel);
    }
  }
  for (const auto& [file, kernels] : files) {
    const Module module = cubin::ReadCubin(file);
    for (const size_t kernel : kernels) {
      expect_proved(
          module.target->sm == build.manifest.target->sm && Holds(module, build.images[kernel]),
          kernel);
    }
    modules.push_back({file, kernels});
  }
  return modules;
}

}  // namespace doorbell::cuda
