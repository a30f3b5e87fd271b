#pragma once

#include "base/bytes.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"

namespace doorbell::cubin {

// A cubin's constant banks and globals.
class ModuleData {
 public:
  // Throws LimitError if `kernels` copies of the globals would not fit in memory.
  ModuleData(const ElfFile& file, size_t kernels);

  // Gives the image its banks, globals and relocations. Returns what prevents that, if anything.
  std::optional<std::string> Fill(Image& image) const;
  std::map<std::string, ModuleVariable> Variables() const;

 private:
  const ElfFile& file_;
  Bytes globals_;
  std::map<size_t, uint64_t> global_offsets_;  // By section.
};

}  // namespace doorbell::cubin
