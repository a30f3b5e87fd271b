#include "encoder/cubin/elf_builder.h"

#include <algorithm>

#include "base/diagnostic.h"

namespace doorbell::cubin {

void AppendString(Bytes& bytes, std::string_view text) {
  bytes.insert(bytes.end(), text.begin(), text.end());
  bytes.push_back(0);
}

ElfBuilder::ElfBuilder() {
  AddSection("", SHT_NULL, 0, 0);
  AddSection(".shstrtab", SHT_STRTAB, 0, 1);
  AddSection(".strtab", SHT_STRTAB, 0, 1);
  Elf64_Shdr& symbols = AddSection(".symtab", SHT_SYMTAB, 0, 8).header;
  symbols.sh_link = SectionIndex(".strtab");
  symbols.sh_entsize = sizeof(Elf64_Sym);
  AddSymbol("", "", {});
}

ElfBuilder::Section& ElfBuilder::AddSection(const std::string& name, uint32_t type, uint64_t flags,
                                            uint64_t alignment, Bytes contents, uint32_t segment) {
  if (sections_.size() >= SHN_LORESERVE) throw LimitError("a cubin cannot hold so many kernels");
  if (!section_indices_.emplace(name, sections_.size()).second) {
    throw Error(fmt::format("a cubin cannot hold {} twice", name), "CUBIN");
  }
  segments_.push_back(segment);
  return sections_.emplace_back(Section{
      name, {.sh_type = type, .sh_flags = flags, .sh_addralign = alignment}, std::move(contents)});
}

uint32_t ElfBuilder::AddSymbol(const std::string& name, const std::string& section,
                               Elf64_Sym entry) {
  Bytes& names = At(".strtab").contents;
  Section& table = At(".symtab");
  entry.st_name = names.size();
  entry.st_shndx = SectionIndex(section);
  AppendString(names, name);
  AppendBytes(table.contents, entry);
  const uint32_t count = table.contents.size() / sizeof entry;
  if (ELF64_ST_BIND(entry.st_info) == STB_LOCAL) table.header.sh_info = count;
  return count - 1;
}

Bytes ElfBuilder::Finish(Elf64_Ehdr header, uint32_t table_flags, bool table_load_is_first) {
  Bytes& names = At(".shstrtab").contents;
  for (Section& section : sections_) {
    section.header.sh_name = names.size();
    AppendString(names, section.name);
  }

  Bytes file(sizeof header);
  std::vector<Elf64_Phdr> segments;
  for (size_t i = 1; i < sections_.size(); ++i) {
    auto& [name, section, contents] = sections_[i];
    const bool starts_segment = segments_[i] != 0 && segments_[i] != segments_[i - 1];
    const uint64_t alignment = std::max<uint64_t>(section.sh_addralign, starts_segment ? 8 : 1);
    file.resize(section.sh_offset = AlignUp(file.size(), alignment));
    file.insert(file.end(), contents.begin(), contents.end());
    if (section.sh_type != SHT_NOBITS) section.sh_size = contents.size();
    if (starts_segment) {
      segments.push_back({.p_type = PT_LOAD,
                          .p_flags = segments_[i],
                          .p_offset = section.sh_offset,
                          .p_align = 8});
    }
    if (segments_[i] == 0) continue;
    Elf64_Phdr& segment = segments.back();
    segment.p_memsz =
        std::max(segment.p_memsz, section.sh_offset - segment.p_offset) + section.sh_size;
    segment.p_filesz = file.size() - segment.p_offset;
  }

  file.resize(header.e_shoff = AlignUp(file.size(), 8));
  for (const Section& section : sections_) AppendBytes(file, section.header);
  header.e_phoff = file.size();
  header.e_phnum = segments.size() + 2;
  const uint64_t table_bytes = header.e_phnum * sizeof(Elf64_Phdr);
  Elf64_Phdr table{PT_LOAD, table_flags, header.e_phoff, 0, 0, table_bytes, table_bytes, 8};
  segments.insert(table_load_is_first ? segments.begin() : segments.end(), table);
  table.p_type = PT_PHDR;
  AppendBytes(file, table);
  for (const Elf64_Phdr& segment : segments) AppendBytes(file, segment);

  header.e_ehsize = sizeof header;
  header.e_phentsize = sizeof(Elf64_Phdr);
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = sections_.size();
  header.e_shstrndx = SectionIndex(".shstrtab");
  Store(file.data(), header);
  return file;
}

}  // namespace doorbell::cubin
