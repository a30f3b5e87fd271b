#include "encoder/cubin/reader.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/lines.h"
#include "encoder/cubin/module_data.h"
#include "program/target/image.h"
#include "program/target/system_function.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

// What the driver gives a kernel whose stack ptxas could not bound: CU_LIMIT_STACK_SIZE.
constexpr uint32_t kDefaultStackBytes = 1024;

struct Attribute {
  uint8_t id;
  uint16_t value;
  ByteView payload;

  size_t words() const { return payload.size() / 4; }
  uint32_t Word(size_t index) const {
    if (index >= words()) RejectDamaged(fmt::format("attribute {:#04x} is too short", id));
    return Load<uint32_t>(&payload[4 * index]);
  }
};

std::vector<Attribute> ReadAttributes(const ElfFile& file, const std::string& name) {
  const ElfSection* section = file.Find(name);
  if (section == nullptr) RejectDamaged(name + " is missing");
  std::vector<Attribute> attributes;
  for (ByteView rest = section->contents; !rest.empty();) {
    const uint16_t value = rest.size() < 4 ? 0 : Load<uint16_t>(&rest[2]);
    const size_t length = rest[0] == kPayload ? value : 0;
    if (rest[0] < kNoValue || rest[0] > kPayload || 4 + length > rest.size()) {
      RejectDamaged(name + " holds a malformed attribute");
    }
    attributes.push_back({rest[1], value, rest.subspan(4, length)});
    rest = rest.subspan(4 + length);
  }
  return attributes;
}

const Target& TargetOf(const Elf64_Ehdr& header) {
  const uint8_t abi = header.e_ident[EI_ABIVERSION];
  if (abi != kAbiOfCuda12 && abi != kAbiOfCuda13) {
    throw Error(fmt::format("its ABI version is {}; nvcc 12 and 13 write 7 and 8", abi), "CUBIN");
  }
  const int sm = static_cast<int>(header.e_flags >> (abi == kAbiOfCuda12 ? 0 : 8) & 0xff);
  for (const Target* target : kTargets) {
    if (target->sm == sm) return *target;
  }
  throw Error(fmt::format("it is compiled for sm_{}; the targets are {}", sm, TargetNames()),
              "TARGET");
}

class KernelReader {
 public:
  KernelReader(const ElfFile& file, const Target& target, size_t symbol)
      : file_(file),
        target_(target),
        symbol_(symbol),
        section_(file.symbols[symbol].entry.st_shndx) {}

  // Returns why the kernel is not supported, if it is not.
  std::optional<std::string> Read(const std::vector<Attribute>& of_module, Image& image) {
    const ElfSection& text = file_.sections[section_];
    image.name = file_.symbols[symbol_].name;
    if (text.contents.empty() || text.contents.size() % kInstructionBytes != 0 ||
        file_.symbols[symbol_].entry.st_value != 0) {
      RejectDamaged(fmt::format("the code of {} is not whole instructions", image.name));
    }
    image.code.assign(text.contents.begin(), text.contents.end());
    image.sha256 = Sha256(image.code);
    if (file_.header.e_ident[EI_ABIVERSION] == kAbiOfCuda12) {
      image.barriers = text.header.sh_flags >> 20 & 0x7f;
    }
    if (const ElfSection* shared = file_.Find(".nv.shared." + image.name)) {
      const uint64_t bytes = shared->header.sh_size;
      if (bytes > UINT32_MAX) RejectDamaged(shared->name + " is too large");
      image.shared_bytes = bytes - std::min<uint64_t>(bytes, target_.first_shared_byte);
    }
    ReadRegistersAndStack(of_module, image);
    for (const Attribute& attribute : ReadAttributes(file_, ".nv.info." + image.name)) {
      Take(attribute, image);
    }
    OrderParameters(image);
    if (!problem_ && !text.relocations.empty()) {
      problem_ = fmt::format(
          "its code needs the address of '{}' when it is loaded; compile it without -G and -rdc",
          file_.symbols[text.relocations[0].symbol].name);
    }
    return problem_;
  }

 private:
  const ElfSymbol& SymbolAt(size_t index) const {
    if (index >= file_.symbols.size()) RejectDamaged("an attribute names no symbol");
    return file_.symbols[index];
  }

  // ptxas folds a subroutine's frame into its kernel's unless it cannot bound the depth. On sm_90
  // no attribute shows that, only the subroutine's own addition to the stack pointer.
  bool Recurses(ByteView code) const {
    constexpr uint32_t kIadd3ToR1 = 0x01017810;
    constexpr uint32_t kViaddToR1 = 0x01017836;
    uint64_t subroutines = code.size();
    for (const auto& [name, symbol] : file_.symbols) {
      if (symbol.st_shndx == section_ && symbol.st_value != 0) {
        subroutines = std::min(subroutines, symbol.st_value);
      }
    }
    for (size_t at = subroutines; at + kInstructionBytes <= code.size(); at += kInstructionBytes) {
      const auto word = Load<uint32_t>(&code[at]);
      if (word == kIadd3ToR1 || word == kViaddToR1) return true;
    }
    return false;
  }

  void ReadRegistersAndStack(const std::vector<Attribute>& of_module, Image& image) const {
    for (const Attribute& attribute : of_module) {
      if (attribute.id == kRegcount && attribute.Word(0) == symbol_) {
        image.registers = attribute.Word(1);
      } else if (attribute.id == kMinStackSize && attribute.Word(0) == symbol_) {
        image.local_bytes = attribute.Word(1);
      }
    }
    if (image.registers == 0) RejectDamaged(image.name + " has no register count");
    if (image.local_bytes == UINT32_MAX) image.local_bytes = kDefaultStackBytes;
    if (Recurses(image.code)) image.local_bytes = std::max(image.local_bytes, kDefaultStackBytes);
  }

  // ptxas also lists helpers that it has since linked in, such as 64-bit division, by numbers that
  // now belong to other symbols or to none.
  void ReadExterns(const Attribute& attribute, Image& image) {
    for (size_t word = 0; word < attribute.words(); ++word) {
      const size_t index = attribute.Word(word);
      if (index >= file_.symbols.size() || SymbolAt(index).entry.st_shndx != SHN_UNDEF) continue;
      if (const auto function = SystemFunctionNamed(SymbolAt(index).name)) {
        image.system_calls.insert(*function);
        continue;
      }
      problem_ = fmt::format(
          "it calls {}; of what the driver supplies, only printf, assert, malloc and free are "
          "supported",
          SymbolAt(index).name);
    }
  }

  void Take(const Attribute& attribute, Image& image) {
    switch (attribute.id) {
      case kNumBarriers:
        image.barriers = attribute.value & 0xff;
        return;
      case kReqntid:
        image.required_block = {attribute.Word(0), attribute.Word(1), attribute.Word(2)};
        [[fallthrough]];
      case kMaxThreads:
        image.max_threads = attribute.Word(0) * attribute.Word(1) * attribute.Word(2);
        return;
      case kParamCbank:
        image.parameter_bytes = attribute.Word(1) >> 16;
        if ((attribute.Word(1) & 0xffff) != target_.bank.parameters) {
          problem_ = fmt::format("its parameters take {} bytes, and the limit on {} is {}",
                                 image.parameter_bytes, target_.name, target_.max_parameter_bytes);
        }
        return;
      case kKparamInfo:
      case kKparamInfoV2:
        parameters_[attribute.Word(1) & 0xffff] = {attribute.Word(1) >> 16,
                                                   attribute.id == kKparamInfo
                                                       ? attribute.Word(2) >> kKparamSizeShift
                                                       : attribute.Word(2) & 0xffff};
        return;
      case kIndirectBranchTargets:
        return ReadBranchTargets(attribute, image);
      case kExterns:
        return ReadExterns(attribute, image);
      case kExplicitCluster:
      case kCtaPerCluster:
        problem_ = "it runs in thread block clusters";
        return;
      default:
        return;
    }
  }

  // Records of a branch's offset, a zero, a count and the targets.
  static void ReadBranchTargets(const Attribute& attribute, Image& image) {
    const auto offset = [&](size_t word) {
      const uint32_t value = attribute.Word(word);
      if (value % kInstructionBytes != 0 || value >= image.code.size()) {
        RejectDamaged(fmt::format("an indirect branch of {} is outside its code", image.name));
      }
      return value;
    };
    for (size_t word = 0; word < attribute.words();) {
      std::vector<uint32_t>& targets = image.branch_targets[offset(word)];
      const size_t end = word + 3 + attribute.Word(word + 2);
      for (word += 3; word < end; ++word) targets.push_back(offset(word));
    }
  }

  void OrderParameters(Image& image) const {
    uint32_t end = 0;
    for (const auto& [ordinal, slot] : parameters_) {
      if (ordinal != image.parameters.size() || slot.position < end ||
          slot.position + slot.size > image.parameter_bytes) {
        RejectDamaged(fmt::format("the parameters of {} are out of place", image.name));
      }
      end = slot.position + slot.size;
      image.parameters.push_back(slot);
    }
  }

  const ElfFile& file_;
  const Target& target_;
  size_t symbol_;
  size_t section_;
  std::map<uint32_t, ParameterSlot> parameters_;  // By ordinal.
  std::optional<std::string> problem_;
};

}  // namespace

Module ReadCubin(ByteView bytes) {
  const ElfFile file = ReadElf(bytes);
  Module module{&TargetOf(file.header)};
  std::vector<size_t> entries;
  for (size_t index = 0; index < file.symbols.size(); ++index) {
    const Elf64_Sym& symbol = file.symbols[index].entry;
    if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & kEntrySymbol) != 0 &&
        symbol.st_shndx != SHN_UNDEF) {
      entries.push_back(index);
    }
  }
  const ModuleData data(file, entries.size());
  module.variables = data.Variables();
  if (entries.empty()) return module;

  const std::vector<Attribute> attributes = ReadAttributes(file, ".nv.info");
  auto lines = ReadLines(file);
  for (const size_t symbol : entries) {
    Image image;
    auto problem = KernelReader(file, *module.target, symbol).Read(attributes, image);
    if (!problem) problem = data.Fill(image);
    if (problem) {
      module.unsupported[image.name] = *problem;
      continue;
    }
    image.lines = std::move(lines[file.symbols[symbol].entry.st_shndx]);
    module.kernels.push_back(std::move(image));
  }
  return module;
}

}  // namespace doorbell::cubin
