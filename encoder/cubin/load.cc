#include "encoder/cubin/load.h"

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/assemble.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/symbols.h"
#include "encoder/cubin/writer.h"

namespace doorbell::cubin {
namespace {

bool NeedsNvcc(const KernelSource& source) {
  return source.path.ends_with(".cu") || source.path.ends_with(".ptx");
}

Bytes CubinOf(const KernelSource& source, const Target& target) {
  if (NeedsNvcc(source)) {
    return CompileWithNvcc(source.path, source.flags.empty() ? "-O3" : source.flags, target);
  }
  const bool is_text = source.path.ends_with(".sass");
  if (!is_text && !source.path.ends_with(".cubin")) {
    throw Error("a kernel comes from a .cubin, .sass, .ptx or .cu file", "CUBIN");
  }
  if (!source.flags.empty()) throw Error("flags are for nvcc, and it is compiled already", "CUBIN");
  return is_text ? WriteCubin(AssembleFile(source.path, &target))
                 : ReadFile(source.path, kCubinLimit);
}

}  // namespace

Image LoadKernel(const KernelSource& source, const Target& target) {
  try {
    Bytes cubin = CubinOf(source, target);
    const Module module = ReadCubin(cubin);
    if (module.target->sm != target.sm) {
      throw Error(fmt::format("it is compiled for {}, and the target is {}", module.target->name,
                              target.name),
                  "TARGET");
    }
    Image image = FindKernel(module, source.symbol);
    image.cubin = std::move(cubin);
    image.is_from_ptxas = NeedsNvcc(source);
    return image;
  } catch (const Error& error) {
    if (error.code() == "FILE" || error.location().file) throw;
    throw Error(fmt::format("'{}': {}", source.path, error.what()), error.code());
  }
}

}  // namespace doorbell::cubin
