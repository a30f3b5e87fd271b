#include "encoder/cubin/host_file.h"

#include <ar.h>
#include <elf.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/fatbin.h"
#include "encoder/cubin/format.h"

namespace doorbell::cubin {
namespace {

constexpr std::string_view kRuntimePrefix = "libcudart.so";
constexpr std::string_view kOwnRuntime = "libcudart.so.13";

ByteView PartOfHostFile(ByteView bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    throw Error(fmt::format("the host file is damaged: it does not hold {}", what), "CUBIN");
  }
  return bytes.subspan(offset, size);
}

// The section table of a host file. Only what is asked for is checked.
class HostSections {
 public:
  explicit HostSections(ByteView bytes) : bytes_(bytes), header_(Load<Elf64_Ehdr>(bytes.data())) {}

  // A file with very many sections keeps their count, and the index of their names, in the first.
  uint64_t count() const {
    if (header_.e_shoff == 0) return 0;
    return header_.e_shnum != 0 ? header_.e_shnum : At(0).sh_size;
  }
  std::string_view NameOf(const Elf64_Shdr& section) const {
    return StringAt(header_.e_shstrndx != SHN_XINDEX ? header_.e_shstrndx : At(0).sh_link,
                    section.sh_name);
  }

  Elf64_Shdr At(uint64_t index) const {
    const ByteView table = PartOfHostFile(bytes_, header_.e_shoff, (index + 1) * sizeof(Elf64_Shdr),
                                          "its section headers");
    return Load<Elf64_Shdr>(&table[index * sizeof(Elf64_Shdr)]);
  }
  ByteView ContentsOf(const Elf64_Shdr& section) const {
    if (section.sh_type == SHT_NOBITS) return {};
    return PartOfHostFile(bytes_, section.sh_offset, section.sh_size, "one of its sections");
  }
  // Longer ones are cut, since only a few short names matter here.
  std::string_view StringAt(uint32_t table, uint64_t offset) const {
    constexpr size_t kLongest = 64;
    const ByteView strings = ContentsOf(At(table));
    PartOfHostFile(strings, offset, 1, "a name");
    const std::string_view text = AsText(strings).substr(offset, kLongest);
    return text.substr(0, text.find('\0'));
  }

 private:
  ByteView bytes_;
  Elf64_Ehdr header_;
};

// The first name with that prefix that a dynamic section gives under `tag`.
std::optional<std::string> LibraryNamed(const HostSections& sections, const Elf64_Shdr& dynamic,
                                        int64_t tag, std::string_view prefix) {
  const ByteView table = sections.ContentsOf(dynamic);
  for (size_t at = 0; at + sizeof(Elf64_Dyn) <= table.size(); at += sizeof(Elf64_Dyn)) {
    const auto entry = Load<Elf64_Dyn>(&table[at]);
    if (entry.d_tag != tag) continue;
    const std::string_view name = sections.StringAt(dynamic.sh_link, entry.d_un.d_val);
    if (name.starts_with(prefix)) return std::string(name);
  }
  return std::nullopt;
}

// Stripping removes the runtime's symbols, but not the pattern by which it names shared memory.
bool HasRuntimeTraces(ByteView constants) {
  // In two parts, or doorbell itself would have the trace.
  static const std::string kTrace = std::string("/cudart.") + std::string("shm.%");
  return AsText(constants).find(kTrace) != std::string_view::npos;
}

// Each .cu file adds a wrapper of version 1, which it gives to the runtime as the program starts.
bool RegistersKernels(ByteView wrappers) {
  for (size_t at = 0; at + sizeof(FatbinWrapper) <= wrappers.size(); at += sizeof(FatbinWrapper)) {
    if (Load<FatbinWrapper>(&wrappers[at]).version != kLinkedWrapper) return true;
  }
  return false;
}

}  // namespace

bool IsHostFile(ByteView bytes) {
  return bytes.size() >= sizeof(Elf64_Ehdr) && AsText(bytes).starts_with(ELFMAG) &&
         bytes[EI_CLASS] == ELFCLASS64 && bytes[EI_DATA] == ELFDATA2LSB &&
         Load<Elf64_Ehdr>(bytes.data()).e_machine != EM_CUDA;
}

HostFile ReadHostFile(ByteView bytes) {
  if (!IsHostFile(bytes)) throw Error("it is not a 64-bit ELF file for a CPU", "CUBIN");
  const HostSections sections(bytes);
  // The first of each, so that a file cannot have the same bytes read again and again.
  const auto find = [&](std::string_view name) {
    for (uint64_t index = 0; index < sections.count(); ++index) {
      if (sections.NameOf(sections.At(index)) == name) return sections.At(index);
    }
    return Elf64_Shdr{.sh_type = SHT_NOBITS};
  };
  const Elf64_Shdr dynamic = find(".dynamic");
  HostFile file{.fatbins = SplitFatbins(sections.ContentsOf(find(".nv_fatbin"))),
                .relocatable_fatbins = SplitFatbins(sections.ContentsOf(find("__nv_relfatbin"))),
                .shared_runtime = LibraryNamed(sections, dynamic, DT_NEEDED, kRuntimePrefix)};
  const bool is_runtime = LibraryNamed(sections, dynamic, DT_SONAME, kRuntimePrefix).has_value();
  // nvcc links the runtime into a Driver API program too, where nothing calls it.
  const bool uses_driver_alone = LibraryNamed(sections, dynamic, DT_NEEDED, "libcuda.so") &&
                                 !RegistersKernels(sections.ContentsOf(find(".nvFatBinSegment")));
  file.has_static_runtime =
      !file.shared_runtime && !is_runtime && !uses_driver_alone &&
      HasRuntimeTraces(sections.count() == 0 ? bytes : sections.ContentsOf(find(".rodata")));
  return file;
}

std::optional<std::vector<ByteView>> ArchiveMembers(ByteView bytes) {
  if (!AsText(bytes).starts_with(ARMAG)) return std::nullopt;
  std::vector<ByteView> members;
  for (uint64_t at = SARMAG; at < bytes.size();) {
    const auto header = Load<ar_hdr>(PartOfHostFile(bytes, at, sizeof(ar_hdr), "a header").data());
    uint64_t size = UINT64_MAX;  // Stays so if it is no number.
    std::from_chars(std::begin(header.ar_size), std::end(header.ar_size), size);
    members.push_back(PartOfHostFile(bytes, at + sizeof header, size, "one of its members"));
    at = AlignUp(at + sizeof header + size, 2);
  }
  return members;
}

std::optional<std::string> RuntimeProblem(const std::string& path) {
  HostFile file;
  try {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(path, ignored) || !FileStartsWith(path, ELFMAG)) {
      return std::nullopt;
    }
    file = ReadHostFile(ReadFile(path, kHostFileLimit));
  } catch (const Error&) {
    return std::nullopt;  // Whoever runs or loads it will say what is wrong.
  }
  if (file.has_static_runtime) {
    return fmt::format(
        "'{}' has NVIDIA's static CUDA runtime linked in, which cannot run on the simulator; link "
        "it again with `nvcc -cudart shared`, or in CMake with CMAKE_CUDA_RUNTIME_LIBRARY=Shared "
        "and CUDA::cudart for CUDA::cudart_static",
        path);
  }
  if (file.shared_runtime && *file.shared_runtime != kOwnRuntime) {
    return fmt::format("'{}' needs {}, and doorbell supplies {}; build it again with CUDA 13", path,
                       *file.shared_runtime, kOwnRuntime);
  }
  return std::nullopt;
}

}  // namespace doorbell::cubin
