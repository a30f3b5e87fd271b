#pragma once

#include <map>

#include "base/bytes.h"
#include "encoder/cubin/elf_file.h"
#include "program/target/image.h"

namespace doorbell::cubin {

// What -lineinfo records, by code section and then by byte offset.
std::map<size_t, std::map<uint32_t, SourceLine>> ReadLines(const ElfFile& file);

// The whole paths of those files, as the compiler saw them.
std::vector<std::string> FilesInLineTable(ByteView cubin);

}  // namespace doorbell::cubin
