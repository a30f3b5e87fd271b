#include "encoder/cubin/elf_file.h"

#include <gelf.h>

#include <algorithm>
#include <memory>

#include "base/diagnostic.h"
#include "encoder/cubin/format.h"

namespace doorbell::cubin {
namespace {

[[noreturn]] void Reject(const std::string& problem) { throw Error(problem, "CUBIN"); }

void ExpectWithin(ByteView bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset <= bytes.size() && size <= bytes.size() - offset) return;
  Reject(fmt::format("the cubin is truncated: its {} bytes do not hold {}", bytes.size(), what));
}

Elf64_Ehdr ReadHeader(ByteView bytes) {
  constexpr std::string_view kCure =
      "compile with nvcc -cubin, or extract with cuobjdump -xelf all";
  if (bytes.size() >= 4 && Load<uint32_t>(bytes.data()) == kFatbinMagic) {
    Reject(fmt::format("it is a fatbin, not a cubin; {}", kCure));
  }
  if (!AsText(bytes).starts_with(ELFMAG)) {
    Reject(bytes.empty() ? "it is empty, not a cubin" : "it is not a cubin: it has no ELF header");
  }
  ExpectWithin(bytes, 0, sizeof(Elf64_Ehdr), "the ELF header");
  const auto header = Load<Elf64_Ehdr>(bytes.data());
  if (header.e_machine != EM_CUDA) {
    Reject(fmt::format("it is a host object or program, not a cubin; {}", kCure));
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_ident[EI_DATA] != ELFDATA2LSB) {
    Reject("it is not a 64-bit little-endian cubin");
  }
  if (header.e_type != ET_EXEC) {
    Reject("its code is not linked; compile it without -rdc or -dc, or link it with nvlink");
  }
  ExpectWithin(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr), "the section headers");
  ExpectWithin(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr), "the program headers");
  return header;
}

template <typename T>
T* Checked(T* result) {
  if (result == nullptr) RejectDamaged(elf_errmsg(-1));
  return result;
}

template <typename Entry>
std::vector<Entry> Entries(const ElfSection& section) {
  std::vector<Entry> entries;
  for (size_t at = 0; at + sizeof(Entry) <= section.contents.size(); at += sizeof(Entry)) {
    entries.push_back(Load<Entry>(&section.contents[at]));
  }
  return entries;
}

void AttachRelocations(const ElfSection& table, ElfFile& file) {
  const auto add = [&](uint64_t position, uint64_t info, std::optional<int64_t> addend) {
    if (table.header.sh_info >= file.sections.size() || ELF64_R_SYM(info) >= file.symbols.size()) {
      RejectDamaged(table.name + " names a section or symbol that is not there");
    }
    file.sections[table.header.sh_info].relocations.push_back(
        {position, static_cast<uint32_t>(ELF64_R_TYPE(info)),
         static_cast<uint32_t>(ELF64_R_SYM(info)), addend});
  };
  if (table.header.sh_type == SHT_REL) {
    for (const auto& entry : Entries<Elf64_Rel>(table)) add(entry.r_offset, entry.r_info, {});
  } else if (table.header.sh_type == SHT_RELA) {
    for (const auto& entry : Entries<Elf64_Rela>(table)) {
      add(entry.r_offset, entry.r_info, entry.r_addend);
    }
  }
}

}  // namespace

void RejectDamaged(std::string_view problem) {
  Reject(fmt::format("the cubin is damaged: {}", problem));
}

const ElfSection* ElfFile::Find(std::string_view name) const {
  const auto found = std::ranges::find(sections, name, &ElfSection::name);
  return found == sections.end() ? nullptr : &*found;
}

std::vector<size_t> ElfFile::Kernels() const {
  std::vector<size_t> kernels;
  for (size_t index = 0; index < symbols.size(); ++index) {
    const Elf64_Sym& symbol = symbols[index].entry;
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kEntrySymbol) != 0 &&
        symbol.st_shndx != SHN_UNDEF) {
      kernels.push_back(index);
    }
  }
  return kernels;
}

ElfFile ReadElf(ByteView bytes) {
  ElfFile file{bytes, ReadHeader(bytes)};
  elf_version(EV_CURRENT);
  std::string writable(AsText(bytes));
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      Checked(elf_memory(writable.data(), writable.size())), elf_end);
  const auto name = [&](size_t table, size_t offset) {
    return std::string(Checked(elf_strptr(elf.get(), table, offset)));
  };
  for (size_t index = 0; index < file.header.e_shnum; ++index) {
    ElfSection& section = file.sections.emplace_back();
    Checked(gelf_getshdr(Checked(elf_getscn(elf.get(), index)), &section.header));
    section.name = name(file.header.e_shstrndx, section.header.sh_name);
    if (section.header.sh_type == SHT_NOBITS) continue;
    ExpectWithin(bytes, section.header.sh_offset, section.header.sh_size, section.name);
    section.contents = bytes.subspan(section.header.sh_offset, section.header.sh_size);
  }
  if (const ElfSection* table = file.Find(".symtab")) {
    for (const auto& entry : Entries<Elf64_Sym>(*table)) {
      if (entry.st_shndx >= file.sections.size()) RejectDamaged("a symbol lies in no section");
      file.symbols.push_back({name(table->header.sh_link, entry.st_name), entry});
    }
  }
  for (const ElfSection& section : file.sections) AttachRelocations(section, file);
  return file;
}

}  // namespace doorbell::cubin
