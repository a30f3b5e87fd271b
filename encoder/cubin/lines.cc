#include "encoder/cubin/lines.h"

#include <elfutils/libdw.h>

#include <memory>

#include "base/bytes.h"

namespace doorbell::cubin {
namespace {

// Every section is at address 0, so each is moved to its index times 2^32.
Bytes WithSectionsApart(const ElfFile& file, const ElfSection& table) {
  Bytes bytes(file.bytes.begin(), file.bytes.end());
  for (const ElfRelocation& relocation : table.relocations) {
    if (table.contents.size() < 8 || relocation.position > table.contents.size() - 8) {
      RejectDamaged("a relocation lies outside .debug_line");
    }
    const Elf64_Sym& symbol = file.symbols[relocation.symbol].entry;
    uint8_t* place = &bytes[table.header.sh_offset + relocation.position];
    Store<uint64_t>(place, (uint64_t{symbol.st_shndx} << 32) + symbol.st_value +
                               relocation.addend.value_or(Load<int64_t>(place)));
  }
  return bytes;
}

SourceLine SourceOf(Dwarf_Line* row) {
  const char* path = dwarf_linesrc(row, nullptr, nullptr);
  SourceLine source{path == nullptr ? "" : path};
  source.file.erase(0, source.file.rfind('/') + 1);
  dwarf_lineno(row, &source.line);
  return source;
}

SourceLine InlinedInto(SourceLine caller, const SourceLine& callee) {
  // A damaged table could otherwise make chains as long as itself.
  constexpr size_t kDeepest = 32;
  if (caller.calls.empty()) caller.calls.emplace_back(caller.file, caller.line);
  if (caller.calls.size() == kDeepest) caller.calls.pop_back();
  caller.calls.emplace_back(callee.file, callee.line);
  if (callee.file == caller.file) caller.line = callee.line;
  return caller;
}

// A row may be inlined into an earlier row of its sequence.
void ReadRows(Dwarf_Lines* rows, size_t count,
              std::map<size_t, std::map<uint32_t, SourceLine>>& lines) {
  std::map<Dwarf_Line*, size_t> indices;
  std::vector<SourceLine> sequence;
  for (size_t i = 0; i < count; ++i) {
    Dwarf_Line* row = dwarf_onesrcline(rows, i);
    indices[row] = i;
    bool ends = false;
    dwarf_lineendsequence(row, &ends);
    if (ends) {
      sequence.clear();
      continue;
    }
    SourceLine source = SourceOf(row);
    // ptxas numbers the calling row within its sequence, and libdw within the whole table.
    const auto caller = indices.find(dwarf_linecontext(rows, row));
    if (caller != indices.end() && caller->second < sequence.size()) {
      source = InlinedInto(sequence[caller->second], source);
    }
    sequence.push_back(source);
    Dwarf_Addr address = 0;
    dwarf_lineaddr(row, &address);
    lines[address >> 32][static_cast<uint32_t>(address)] = source;
  }
}

}  // namespace

std::map<size_t, std::map<uint32_t, SourceLine>> ReadLines(const ElfFile& file) {
  const ElfSection* table = file.Find(".debug_line");
  if (table == nullptr) return {};
  Bytes bytes = WithSectionsApart(file, *table);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_memory(reinterpret_cast<char*>(bytes.data()), bytes.size()), elf_end);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);

  // Lines only help a message, so a table that libdw cannot read is as good as none.
  std::map<size_t, std::map<uint32_t, SourceLine>> lines;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* rows = nullptr;
  size_t count = 0;
  for (Dwarf_Off at = 0;
       dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr, &rows, &count) == 0;) {
    ReadRows(rows, count, lines);
  }
  return lines;
}

std::vector<std::string> FilesInLineTable(ByteView cubin) {
  Bytes bytes(cubin.begin(), cubin.end());
  elf_version(EV_CURRENT);
  const std::unique_ptr<Elf, decltype(&elf_end)> elf(
      elf_memory(reinterpret_cast<char*>(bytes.data()), bytes.size()), elf_end);
  const std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf(
      dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr), dwarf_end);
  std::vector<std::string> paths;
  Dwarf_CU* unit = nullptr;
  Dwarf_Files* files = nullptr;
  size_t count = 0;
  for (Dwarf_Off at = 0;
       dwarf_next_lines(dwarf.get(), at, &at, &unit, &files, &count, nullptr, nullptr) == 0;) {
    for (size_t i = 0; i < count; ++i) {
      if (const char* path = dwarf_filesrc(files, i, nullptr, nullptr)) paths.emplace_back(path);
    }
  }
  return paths;
}

}  // namespace doorbell::cubin
