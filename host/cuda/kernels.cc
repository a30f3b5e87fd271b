#include "host/cuda/kernels.h"

#include <map>

namespace doorbell::cuda {
namespace {

void OptInToSharedMemory(const Build& build, const std::vector<CUfunction>& functions) {
  std::map<CUfunction, const ListedLaunch*> largest;
  for (const ListedLaunch& launch : build.launches.value()) {
    const ListedLaunch*& most = largest.emplace(functions[launch.kernel], &launch).first->second;
    if (launch.dynamic_shared_bytes > most->dynamic_shared_bytes) most = &launch;
  }
  for (const auto& [function, launch] : largest) {
    const Image& image = build.images[launch->kernel];
    if (image.shared_bytes + launch->dynamic_shared_bytes <= kDefaultSharedLimit) continue;
    TheDriver().cuFuncSetAttribute("raising the shared memory of kernel " + image.name, function,
                                   CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                   static_cast<int>(launch->dynamic_shared_bytes));
  }
}

}  // namespace

std::vector<CUfunction> LoadKernels(const Build& build, const std::vector<ProvedModule>& modules,
                                    Context& context) {
  std::vector<CUfunction> functions(build.images.size());
  for (const auto& [cubin, kernels] : modules) {
    const std::string& first = build.images[kernels[0]].name;
    CUmodule module = nullptr;
    TheDriver().cuModuleLoadData("loading kernel " + first, &module, cubin.data());
    context.OnClose([=] { TheDriver().cuModuleUnload("unloading kernel " + first, module); });
    for (const size_t kernel : kernels) {
      const std::string& name = build.images[kernel].name;
      TheDriver().cuModuleGetFunction("loading kernel " + name, &functions[kernel], module,
                                      name.c_str());
    }
  }
  OptInToSharedMemory(build, functions);
  return functions;
}

}  // namespace doorbell::cuda
