// Lays out an ELF file whose sections and symbols refer to each other by name.
#pragma once

#include <elf.h>

#include <deque>
#include <map>
#include <string>

#include "base/bytes.h"

namespace doorbell::cubin {

class ElfBuilder {
 public:
  struct Section {
    std::string name;
    Elf64_Shdr header;  // The size counts for NOBITS only. Name and offset are filled in.
    Bytes contents;
  };

  // Starts with the null section, both string tables and the symbols.
  ElfBuilder();

  // Sections stay where they are. Neighbours of one `segment` kind, PF_*, share a LOAD.
  Section& AddSection(const std::string& name, uint32_t type, uint64_t flags, uint64_t alignment,
                      Bytes contents = {}, uint32_t segment = 0);
  Section& At(const std::string& section) { return sections_[SectionIndex(section)]; }
  uint32_t SectionIndex(const std::string& name) const { return section_indices_.at(name); }
  // Local ones come first. An empty `section` leaves it undefined. Returns its index.
  uint32_t AddSymbol(const std::string& name, const std::string& section, Elf64_Sym entry);

  // `header` lacks all that follows from the layout. `table_flags` are those of the segments that
  // hold the program headers.
  Bytes Finish(Elf64_Ehdr header, uint32_t table_flags, bool table_load_is_first);

 private:
  std::deque<Section> sections_;
  std::vector<uint32_t> segments_;
  std::map<std::string, uint32_t> section_indices_;
};

void AppendString(Bytes& bytes, std::string_view text);

}  // namespace doorbell::cubin
