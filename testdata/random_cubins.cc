#include "testdata/random_cubins.h"

#include <fmt/core.h>

#include <random>

#include "base/files.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/writer.h"

namespace doorbell::testdata {

std::vector<RandomCubin> CompileRandomKernels(const std::string& directory, uint64_t seed,
                                              int count) {
  std::mt19937_64 random(seed);
  const Pick pick = [&](int least, int most) {
    return least + static_cast<int>(random() % (most - least + 1));
  };
  std::vector<RandomCubin> cubins;
  for (const Target* target : {&kSm86, &kSm90}) {
    // One file, since nvcc takes longer to start than to compile one of them.
    std::map<std::string, RandomKernel> kernels;
    std::string source;
    for (int i = 0; i < count / 2; ++i) {
      const std::string name = fmt::format("{}_{}", target->name, i);
      source += (kernels[name] = MakeRandomKernel(name, pick)).source;
    }
    const std::string path = directory + "/random.cu";
    WriteFiles({{path, AsBytes(source)}});
    for (Image& image : cubin::ReadCubin(cubin::CompileWithNvcc(path, "", *target)).kernels) {
      const RandomCubin& made = cubins.emplace_back(
          RandomCubin{kernels.at(image.name), fmt::format("{}/{}.cubin", directory, image.name),
                      std::string(target->name)});
      image.name = std::string("k");
      WriteFiles({{made.path, cubin::WriteCubin({target, {image}})}});
    }
  }
  return cubins;
}

}  // namespace doorbell::testdata
