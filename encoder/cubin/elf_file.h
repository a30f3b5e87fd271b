// An ELF file for the GPU as plain tables, with every index in them checked.
#pragma once

#include <elf.h>

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/format.h"

namespace doorbell::cubin {

struct ElfRelocation {
  uint64_t position;
  uint32_t type;
  uint32_t symbol;
  std::optional<int64_t> addend;  // Without one, it is what the place holds.
};

struct ElfSection {
  std::string name;
  Elf64_Shdr header;
  ByteView contents;  // Empty for NOBITS.
  std::vector<ElfRelocation> relocations;
};

struct ElfSymbol {
  std::string name;
  Elf64_Sym entry;

  bool IsFunction() const { return ELF64_ST_TYPE(entry.st_info) == STT_FUNC; }
  bool IsUndefinedFunction() const { return IsFunction() && entry.st_shndx == SHN_UNDEF; }
  // A __device__ function that has a section of its own.
  bool StartsFunction() const {
    return IsFunction() && entry.st_shndx != SHN_UNDEF && entry.st_value == 0 &&
           (entry.st_other & kEntrySymbol) == 0;
  }
};

// Points into the bytes that it was read from.
struct ElfFile {
  ByteView bytes;
  Elf64_Ehdr header;
  std::vector<ElfSection> sections;
  std::vector<ElfSymbol> symbols;

  const ElfSection* Find(std::string_view name) const;
  std::vector<size_t> Kernels() const;  // Their symbols.
};

// Throws Error, which says what the file is if it is not a cubin.
ElfFile ReadElf(ByteView bytes);

[[noreturn]] void RejectDamaged(std::string_view problem);

}  // namespace doorbell::cubin
