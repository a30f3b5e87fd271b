#include "encoder/cubin/device_code.h"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <utility>

#include "base/diagnostic.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/fatbin.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/host_file.h"
#include "encoder/cubin/ptxas.h"
#include "encoder/cubin/reader.h"
#include "program/target/image.h"

namespace doorbell::cubin {
namespace {

bool IsRelocatable(ByteView cubin) {
  if (cubin.size() < sizeof(Elf64_Ehdr) || !AsText(cubin).starts_with(ELFMAG)) return false;
  const auto header = Load<Elf64_Ehdr>(cubin.data());
  return header.e_machine == EM_CUDA && header.e_type == ET_REL;
}

std::string WhyNothingSuits(const std::vector<FatbinEntry>& entries, const Target& target) {
  return fmt::format("it has code for {}, and none of that suits {}; compile it with -arch={}",
                     DescribeEntries(entries), target.name, target.name);
}

// Takes cubins out of what holds them, within one limit for them all.
class Extractor {
 public:
  explicit Extractor(const Target& target) : target_(target) {}

  // `bytes` are a cubin, a fatbin or PTX. The result may be relocatable, and PTX is compiled so if
  // it is `for_linking`.
  DeviceCode Extract(ByteView bytes, bool for_linking) {
    if (IsPtx(bytes)) return Compiled(AsText(bytes), "", for_linking);
    if (!IsFatbin(bytes)) return {Bytes(bytes.begin(), bytes.end())};
    const std::vector<FatbinEntry> entries = ReadFatbin(bytes);
    const FatbinEntry* entry = ChooseEntry(entries, target_);
    if (entry == nullptr) throw Error(WhyNothingSuits(entries, target_), "TARGET");
    Bytes contents = Unpacked(*entry);
    if (entry->kind == FatbinEntry::Kind::kPtx) {
      return Compiled(AsText(contents), entry->ptxas_options, for_linking);
    }
    return {.cubin = std::move(contents), .is_from_ptxas = true};
  }

  // Judges by any one of its cubins, since all come from the same source.
  bool MayHaveKernels(const std::vector<FatbinEntry>& entries) {
    const auto cubin = std::ranges::find(entries, FatbinEntry::Kind::kCubin, &FatbinEntry::kind);
    if (cubin == entries.end()) return !entries.empty();
    const Bytes bytes = Unpacked(*cubin);
    return IsRelocatable(bytes) || !ReadElf(bytes).Kernels().empty();
  }

 private:
  Bytes Unpacked(const FatbinEntry& entry) {
    Bytes bytes = Unpack(entry);
    unpacked_ += entry.unpacked_bytes;
    if (unpacked_ > kUnpackedTotalLimit) {
      throw LimitError(fmt::format("its fatbins unpack to more than {} bytes, which is the limit",
                                   kUnpackedTotalLimit));
    }
    return bytes;
  }

  DeviceCode Compiled(std::string_view ptx, std::string options, bool for_linking) const {
    if (for_linking && options.find("--compile-only") == std::string::npos) {
      options += " --compile-only";
    }
    return {.cubin = CompilePtx(ptx.substr(0, ptx.find('\0')), target_, options),
            .compiled_ptx = true,
            .is_from_ptxas = true};
  }

  const Target& target_;
  uint64_t unpacked_ = 0;
};

DeviceCode Linked(std::vector<DeviceCode> parts, const Target& target) {
  DeviceCode code{.is_from_ptxas = true};
  std::vector<Bytes> cubins;
  for (DeviceCode& part : parts) {
    code.compiled_ptx |= part.compiled_ptx;
    code.is_from_ptxas &= part.is_from_ptxas;
    cubins.push_back(std::move(part.cubin));
  }
  code.cubin = LinkCubins(cubins, target);
  return code;
}

// The fatbins of a host file, or of all the objects in a static library.
std::optional<HostFile> FatbinsInHostCode(ByteView bytes) {
  if (IsHostFile(bytes)) return ReadHostFile(bytes);
  const std::optional<std::vector<ByteView>> members = ArchiveMembers(bytes);
  if (!members) return std::nullopt;
  HostFile all;
  for (const ByteView member : *members) {
    if (!IsHostFile(member)) continue;
    const HostFile file = ReadHostFile(member);
    std::ranges::copy(file.fatbins, std::back_inserter(all.fatbins));
    std::ranges::copy(file.relocatable_fatbins, std::back_inserter(all.relocatable_fatbins));
  }
  return all;
}

// The low 9 bits of an opcode are the same in all of an instruction's forms.
bool UsesTextures(ByteView code) {
  for (size_t at = 0; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
    const int opcode = Load<uint16_t>(&code[at]) & 0x1ff;
    if (std::ranges::count(kTextureOpcodes, opcode) != 0) return true;
  }
  return false;
}

}  // namespace

DeviceCode Loadable(DeviceCode code, const Target& target) {
  if (!IsRelocatable(code.cubin)) return code;
  return Linked({std::move(code)}, target);
}

bool IsPtx(ByteView bytes) {
  const std::string_view text = AsText(bytes);
  return !text.starts_with(ELFMAG) && !IsFatbin(bytes) &&
         text.substr(0, text.find('\0')).find(".version") != std::string_view::npos;
}

DeviceCode DeviceCodeOf(ByteView bytes, const Target& target) {
  return Loadable(Extractor(target).Extract(bytes, /*for_linking=*/false), target);
}

DeviceCode DeviceCodeAt(const void* image, const Target& target) {
  // What nvlink wrote has no PTX beside it, so for another GPU a driver links its inputs anew.
  const FatbinInMemory fatbin = FatbinAt(image);
  if (!fatbin.link_inputs.empty() && ChooseEntry(ReadFatbin(fatbin.container), target) == nullptr) {
    return LinkDeviceCode(fatbin.link_inputs, target);
  }
  return DeviceCodeOf(ImageAt(image), target);
}

ByteView ImageAt(const void* image) {
  if (const ByteView container = FatbinAt(image).container; !container.empty()) return container;
  const auto* text = static_cast<const char*>(image);
  if (std::strncmp(text, ELFMAG, SELFMAG) != 0) return AsBytes(text);
  // A cubin ends with its tables of headers.
  const auto* bytes = static_cast<const uint8_t*>(image);
  const auto header = Load<Elf64_Ehdr>(bytes);
  const uint64_t size =
      std::max({sizeof header, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)});
  if (size > kCubinLimit) {
    throw LimitError(fmt::format("the cubin has {} bytes; the limit is {}", size, kCubinLimit));
  }
  return {bytes, size};
}

DeviceCode LinkDeviceCode(const std::vector<ByteView>& inputs, const Target& target) {
  Extractor extractor(target);
  std::vector<DeviceCode> parts;
  for (const ByteView input : inputs) {
    const std::optional<HostFile> host = FatbinsInHostCode(input);
    for (const ByteView part : host ? host->relocatable_fatbins : std::vector{input}) {
      parts.push_back(extractor.Extract(part, /*for_linking=*/true));
    }
  }
  if (parts.empty()) throw Error("there is no relocatable device code to link", "CUBIN");
  if (parts.size() == 1) return Loadable(std::move(parts[0]), target);
  return Linked(std::move(parts), target);
}

bool HoldsFatbins(ByteView bytes) {
  return IsFatbin(bytes) || IsHostFile(bytes) || ArchiveMembers(bytes).has_value();
}

CodeInFile CodeInFatbins(ByteView bytes, const Target& target) {
  const HostFile file = IsFatbin(bytes) ? HostFile{.fatbins = SplitFatbins(bytes)}
                                        : FatbinsInHostCode(bytes).value_or(HostFile());
  Extractor extractor(target);
  CodeInFile found;
  // What was linked from the relocatable fatbins is among the others, unless this is an object.
  const bool is_object = !IsHostFile(bytes) || Load<Elf64_Ehdr>(bytes.data()).e_type == ET_REL;
  bool must_link = is_object && !file.relocatable_fatbins.empty();
  for (const ByteView container : file.fatbins) {
    const std::vector<FatbinEntry> entries = ReadFatbin(container);
    if (ChooseEntry(entries, target) != nullptr) {
      found.units.push_back(Loadable(extractor.Extract(container, /*for_linking=*/false), target));
    } else if (extractor.MayHaveKernels(entries)) {
      found.left_out = WhyNothingSuits(entries, target);
      must_link |= !file.relocatable_fatbins.empty();
    }
  }
  if (must_link) {
    found.units.push_back(LinkDeviceCode(file.relocatable_fatbins, target));
    found.left_out.reset();
  }
  if (found.units.empty() && found.left_out) throw Error(*found.left_out, "TARGET");
  if (found.units.empty()) throw Error("it holds no GPU code", "CUBIN");
  return found;
}

Module ReadModule(const DeviceCode& code) {
  Module module = ReadCubin(code.cubin);
  for (Image& image : std::exchange(module.kernels, {})) {
    image.is_from_ptxas = code.is_from_ptxas;
    if (UsesTextures(image.code)) {
      module.unsupported[image.name] = "it uses textures or surfaces";
    } else {
      module.kernels.push_back(std::move(image));
    }
  }
  return module;
}

}  // namespace doorbell::cubin
