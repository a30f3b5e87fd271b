#include "base/build_id.h"

#include <elf.h>
#include <link.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "base/bytes.h"

namespace doorbell {
namespace {

// Notes follow one another: a header, a name and the contents, each padded to the segment's
// alignment.
std::string BuildIdIn(ByteView notes, size_t alignment) {
  constexpr std::string_view kOwner(ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.size();) {
    const auto header = Load<ElfW(Nhdr)>(&notes[at]);
    const size_t name = at + sizeof(header);
    const size_t contents = AlignUp(name + header.n_namesz, alignment);
    if (header.n_type == NT_GNU_BUILD_ID &&
        AsText(notes.subspan(name, header.n_namesz)) == kOwner) {
      return std::string(AsText(notes.subspan(contents, header.n_descsz)));
    }
    at = AlignUp(contents + header.n_descsz, alignment);
  }
  return "";
}

int VisitLoadedObject(dl_phdr_info* object, size_t /*size*/, void* found) {
  const std::span segments(object->dlpi_phdr, object->dlpi_phnum);
  const uintptr_t own = reinterpret_cast<uintptr_t>(&VisitLoadedObject) - object->dlpi_addr;
  const auto holds_own = [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && own - segment.p_vaddr < segment.p_memsz;
  };
  if (std::ranges::none_of(segments, holds_own)) return 0;
  for (const ElfW(Phdr) & segment : segments) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers.
    const auto* notes = reinterpret_cast<const uint8_t*>(object->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(found) +=
        BuildIdIn({notes, segment.p_memsz}, std::max<size_t>(segment.p_align, 4));
  }
  return 1;
}

}  // namespace

const std::string& OwnBuildId() {
  static const std::string id = [] {
    std::string found;
    dl_iterate_phdr(VisitLoadedObject, &found);
    return found;
  }();
  return id;
}

}  // namespace doorbell
