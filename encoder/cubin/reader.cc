#include "encoder/cubin/reader.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/kernel_linker.h"
#include "encoder/cubin/lines.h"
#include "encoder/cubin/module_data.h"
#include "program/target/image.h"
#include "program/target/system_function.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

// What the driver gives a kernel whose stack ptxas could not bound: CU_LIMIT_STACK_SIZE.
constexpr uint32_t kDefaultStackBytes = 1024;
constexpr uint64_t kAllCodeLimit = uint64_t{1} << 30;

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

// Sets the target, and the architectures that the code was compiled for.
Module ModuleFor(const ElfFile& file) {
  const Elf64_Ehdr& header = file.header;
  const uint8_t abi = header.e_ident[EI_ABIVERSION];
  if (abi != kAbiOfCuda12 && abi != kAbiOfCuda13) {
    throw Error(fmt::format("its ABI version is {}; nvcc 12 and 13 write 7 and 8", abi), "CUBIN");
  }
  const int sm = static_cast<int>(header.e_flags >> (abi == kAbiOfCuda12 ? 0 : 8) & 0xff);
  const auto target =
      std::ranges::find_if(kTargets, [&](const Target* other) { return other->RunsCodeFor(sm); });
  if (target == kTargets.end()) {
    throw Error(fmt::format("it is compiled for sm_{}; the targets are {}", sm, TargetNames()),
                "TARGET");
  }
  Module module{.target = *target, .binary_sm = sm, .virtual_sm = sm};
  // After the note's header, the name "NVIDIA Corp", and a version.
  constexpr size_t kInNote = sizeof(Elf64_Nhdr) + 12 + 2;
  const ElfSection* note = file.Find(".note.nv.cuinfo");
  if (abi == kAbiOfCuda12) {
    module.virtual_sm = static_cast<int>(header.e_flags >> 16 & 0xff);
  } else if (note != nullptr && note->contents.size() >= kInNote + 2) {
    module.virtual_sm = Load<uint16_t>(&note->contents[kInNote]);
  }
  return module;
}

// What is read once for all the kernels of a cubin.
struct CubinTables {
  CubinTables(const ElfFile& file, const Target& target, const ModuleData& data)
      : file(file), target(target), data(data), lines(ReadLines(file)) {
    for (const Attribute& attribute : ReadAttributes(file, ".nv.info")) {
      auto* sizes = attribute.id == kRegcount       ? &registers
                    : attribute.id == kMinStackSize ? &stacks
                    : attribute.id == kFrameSize    ? &frames
                                                    : nullptr;
      if (sizes == nullptr || attribute.Word(0) >= file.symbols.size()) continue;
      const ElfSymbol& symbol = file.symbols[attribute.Word(0)];
      // Any other is a subroutine within its kernel's section.
      if (symbol.entry.st_value == 0) (*sizes)[symbol.entry.st_shndx] = attribute.Word(1);
    }
  }

  const ElfFile& file;
  const Target& target;
  const ModuleData& data;
  // All by code section.
  std::map<size_t, std::map<uint32_t, SourceLine>> lines;
  std::map<size_t, uint32_t> registers;
  std::map<size_t, uint32_t> stacks;  // With all that it calls; UINT32_MAX if that has no bound.
  std::map<size_t, uint32_t> frames;
};

class KernelReader {
 public:
  KernelReader(const CubinTables& tables, size_t symbol)
      : tables_(tables),
        file_(tables.file),
        target_(tables.target),
        symbol_(symbol),
        section_(file_.symbols[symbol].entry.st_shndx) {}

  // Returns why the kernel is not supported, if it is not.
  std::optional<std::string> Read(Image& image) {
    const ElfSection& text = file_.sections[section_];
    image.name = file_.symbols[symbol_].name;
    if (text.contents.empty() || text.contents.size() % kInstructionBytes != 0 ||
        file_.symbols[symbol_].entry.st_value != 0) {
      RejectDamaged(fmt::format("the code of {} is not whole instructions", image.name));
    }
    if (file_.header.e_ident[EI_ABIVERSION] == kAbiOfCuda12) {
      image.barriers = text.header.sh_flags >> 20 & 0x7f;
    }
    if (const ElfSection* shared = file_.Find(".nv.shared." + image.name)) {
      const uint64_t bytes = shared->header.sh_size;
      if (bytes > UINT32_MAX) RejectDamaged(shared->name + " is too large");
      image.shared_bytes = bytes - std::min<uint64_t>(bytes, target_.first_shared_byte);
    }
    ReadRegistersAndStack(image);
    for (const Attribute& attribute : ReadAttributes(file_, ".nv.info." + image.name)) {
      Take(attribute, image);
    }
    OrderParameters(image);

    const LinkedKernel linked =
        LinkKernel(file_, target_, tables_.data, tables_.registers, section_, image);
    if (linked.problem) return linked.problem;
    if (problem_) return problem_;
    image.sha256 = Sha256(image.code);
    for (const auto& [section, start] : linked.starts) AddFunction(section, start, image);
    // A library's function, such as a division's slow path, counts as the line that calls it.
    for (const auto& [start, call] : linked.callers) {
      const auto after = image.lines.upper_bound(call);
      if (after != image.lines.begin()) image.lines.emplace(start, std::prev(after)->second);
    }
    return tables_.data.Fill(image, linked.uses_slots);
  }

 private:
  // Takes what describes one section of the image's code, which is at `start` in it.
  void AddFunction(size_t section, uint32_t start, Image& image) const {
    if (const auto lines = tables_.lines.find(section); lines != tables_.lines.end()) {
      for (const auto& [offset, line] : lines->second) image.lines[start + offset] = line;
    }
    constexpr std::string_view kText = ".text";
    const ElfSection& text = file_.sections[section];
    if (!text.name.starts_with(kText)) RejectDamaged(text.name + " is not a section of code");
    const std::string info = ".nv.info" + text.name.substr(kText.size());
    for (const Attribute& attribute : ReadAttributes(file_, info)) {
      if (attribute.id == kIndirectBranchTargets) ReadBranchTargets(attribute, text, start, image);
      if (attribute.id == kNumBarriers) {
        image.barriers = std::max<uint32_t>(image.barriers, attribute.value & 0xff);
      }
    }
  }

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

  void ReadRegistersAndStack(Image& image) const {
    const auto own = [&](const std::map<size_t, uint32_t>& sizes) {
      return sizes.contains(section_) ? sizes.at(section_) : 0;
    };
    image.registers = own(tables_.registers);
    if (image.registers == 0) RejectDamaged(image.name + " has no register count");
    image.local_bytes = own(tables_.stacks);
    if (image.local_bytes == UINT32_MAX) {
      image.local_bytes = std::max(own(tables_.frames), kDefaultStackBytes);
    } else if (Recurses(file_.sections[section_].contents)) {
      image.local_bytes = std::max(image.local_bytes, kDefaultStackBytes);
    }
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
      problem_ = WhyNotCalled(SymbolAt(index).name);
    }
  }

  void Take(const Attribute& attribute, Image& image) {
    switch (attribute.id) {
      case kReqntid:
        image.required_block = {attribute.Word(0), attribute.Word(1), attribute.Word(2)};
        [[fallthrough]];
      case kMaxThreads:
        image.max_threads = attribute.Word(0) * attribute.Word(1) * attribute.Word(2);
        return;
      case kParamCbank:
        image.parameter_bytes = attribute.Word(1) >> 16;
        if ((attribute.Word(1) & 0xffff) != target_.ParametersAt(image.parameter_bytes)) {
          problem_ =
              fmt::format("its parameters start at {:#x} in bank 0, where {:#x} is expected",
                          attribute.Word(1) & 0xffff, target_.ParametersAt(image.parameter_bytes));
        }
        return;
      case kKparamInfo:
      case kKparamInfoV2:
        parameters_[attribute.Word(1) & 0xffff] = {attribute.Word(1) >> 16,
                                                   attribute.id == kKparamInfo
                                                       ? attribute.Word(2) >> kKparamSizeShift
                                                       : attribute.Word(2) & 0xffff};
        return;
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
  static void ReadBranchTargets(const Attribute& attribute, const ElfSection& text, uint32_t start,
                                Image& image) {
    const auto offset = [&](size_t word) {
      const uint32_t value = attribute.Word(word);
      if (value % kInstructionBytes != 0 || value >= text.contents.size()) {
        RejectDamaged(fmt::format("an indirect branch of {} is outside its code", image.name));
      }
      return start + value;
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

  const CubinTables& tables_;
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
  Module module = ModuleFor(file);
  const ModuleData data(file, *module.target);
  data.Describe(module);
  const std::vector<size_t> kernels = file.Kernels();
  if (kernels.empty()) return module;

  const CubinTables tables(file, *module.target, data);
  uint64_t code_bytes = 0;
  for (const size_t symbol : kernels) {
    Image image;
    const std::optional<std::string> problem = KernelReader(tables, symbol).Read(image);
    code_bytes += image.code.size();
    if (code_bytes > kAllCodeLimit) {
      throw LimitError(fmt::format(
          "its kernels, each with its callees, take more than {} bytes, which is the limit",
          kAllCodeLimit));
    }
    if (problem) {
      module.unsupported[image.name] = *problem;
    } else {
      module.kernels.push_back(std::move(image));
    }
  }
  return module;
}

}  // namespace doorbell::cubin
