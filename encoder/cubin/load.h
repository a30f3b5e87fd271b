#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/kernel_source.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "program/target/kernel_text.h"
#include "program/target/target.h"

namespace doorbell::cubin {

struct LoadedVariable {
  Bytes cubin;
  std::string symbol;  // As the cubin spells it.
  ModuleVariable place;
};

// Compiles or reads each file once, for as many kernels as are taken from it.
class KernelLoader {
 public:
  // Throws Error, which names the file.
  Image Load(const KernelSource& source, const Target& target);
  // Of a kernel that Load has given. Nothing unless it is from a .cu or .ptx file.
  std::optional<KernelText> TextOf(const KernelSource& source, const Target& target);
  // As Load, for a __device__ or __constant__ variable.
  LoadedVariable LoadVariable(const KernelSource& source, const Target& target);

  // What nvcc compiled each cubin from. The symbol is that of the first kernel that was asked for.
  std::map<Bytes, KernelSource> CompiledSources() const;
  // Sources, headers and files of options. A file that failed to load may have read more.
  const std::set<std::string>& files_read() const { return files_read_; }

 private:
  struct File;

  // Returns what `find` makes of the File and the symbol. Any Error names the file.
  template <typename Find>
  auto FromFile(const KernelSource& source, const Target& target, const Find& find);

  // By path, flags and target.
  std::map<std::tuple<std::string, std::string, std::string>, std::shared_ptr<const File>> files_;
  std::set<std::string> files_read_;
};

// All the kernels and variables of any file that a kernel may come from; the symbol is ignored. A
// host program has a module for each translation unit, with its cubin in `data`. Throws Error,
// which names the file.
std::vector<Module> LoadModules(const KernelSource& source, const Target& target);

// For a caller that takes only one kernel.
Image LoadKernel(const KernelSource& source, const Target& target);

}  // namespace doorbell::cubin
