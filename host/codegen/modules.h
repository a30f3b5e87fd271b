#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "host/codegen/c_text.h"
#include "program/build/device.h"
#include "program/build/manifest.h"

namespace doorbell::codegen {

// The text that a cubin was compiled from.
struct SourceText {
  std::string name;  // It ends in .cu or .ptx.
  std::string text;
  std::vector<std::string> flags;
};
using SourcesByCubin = std::map<Bytes, SourceText>;

// The cubins, kernels and __device__ variables of all variants, each once.
class Modules {
 public:
  // Returns the index here of each of the build's kernels. Throws Error if a cubin does not hold
  // what was proved.
  std::vector<size_t> Add(const Build& build);

  size_t ModuleOf(size_t kernel) const { return kernels_[kernel].module; }

  // C definitions of the cubins' bytes, which ModuleRows refers to by name.
  std::string Definitions() const;
  Items ModuleRows() const;
  Items KernelRows() const;
  Items GlobalRows() const;
  Items SourceRows(const SourcesByCubin& sources) const;

 private:
  struct Kernel {
    size_t module;
    std::string symbol;
    uint32_t parameter_bytes;
    uint32_t stack_bytes;
    uint32_t opt_in_shared_bytes = 0;
  };

  std::vector<Bytes> cubins_;
  std::vector<Kernel> kernels_;
  std::vector<DeviceVariable> variables_;  // Each `kernel` is an index into kernels_.
};

}  // namespace doorbell::codegen
