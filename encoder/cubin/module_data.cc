#include "encoder/cubin/module_data.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "encoder/cubin/format.h"
#include "program/target/system_function.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

constexpr uint64_t kGlobalsLimit = uint64_t{1} << 30;

struct BankName {
  uint32_t number;
  std::string_view kernel;  // Empty for a bank that all share.
};

// ".nv.constant3" or ".nv.constant2.KERNEL".
std::optional<BankName> ParseBankName(std::string_view name) {
  constexpr std::string_view kPrefix = ".nv.constant";
  if (!name.starts_with(kPrefix)) return std::nullopt;
  name.remove_prefix(kPrefix.size());
  if (name.empty() || name[0] < '0' || name[0] > '7' || (name.size() > 1 && name[1] != '.')) {
    RejectDamaged(fmt::format("there is no constant bank '{}'", name));
  }
  return BankName{static_cast<uint32_t>(name[0] - '0'),
                  name.substr(std::min<size_t>(2, name.size()))};
}

}  // namespace

ModuleData::ModuleData(const ElfFile& file, size_t kernels) : file_(file) {
  for (const std::string_view name : {".nv.global.init", ".nv.global"}) {
    const ElfSection* section = file.Find(name);
    if (section == nullptr) continue;
    const uint64_t alignment = std::max<uint64_t>(section->header.sh_addralign, 1);
    if (alignment > kBufferAlignment) {
      throw LimitError(fmt::format("a __device__ variable is aligned to {} bytes; the limit is {}",
                                   alignment, kBufferAlignment));
    }
    if (section->header.sh_size > kGlobalsLimit / std::max<size_t>(kernels, 1)) {
      throw LimitError(fmt::format(
          "its __device__ variables take {} bytes, and the limit is {} divided among its kernels",
          section->header.sh_size, kGlobalsLimit));
    }
    const uint64_t offset = AlignUp(globals_.size(), alignment);
    global_offsets_[section - file.sections.data()] = offset;
    globals_.resize(offset + section->header.sh_size);
    std::ranges::copy(section->contents, globals_.data() + offset);
  }
}

std::optional<std::string> ModuleData::Fill(Image& image) const {
  std::optional<std::string> problem;
  // Clears each place, and returns the offset into the globals whose address belongs there.
  const auto resolve = [&](const ElfSection& section, uint8_t* copy) {
    std::map<uint64_t, uint64_t> pointers;
    for (const ElfRelocation& relocation : section.relocations) {
      const auto& [name, symbol] = file_.symbols[relocation.symbol];
      if (section.contents.size() < 8 || relocation.position > section.contents.size() - 8) {
        RejectDamaged("a relocation lies outside " + section.name);
      }
      if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC) {
        // The reader refuses the kernels that call any other function that the cubin lacks.
        if (const auto function = SystemFunctionNamed(name)) {
          Store(copy + relocation.position, SystemAddress(*function));
        }
        continue;
      }
      const auto base = global_offsets_.find(symbol.st_shndx);
      if (base == global_offsets_.end() ||
          (relocation.type != kAddressRelocation && relocation.type != kGenericAddressRelocation)) {
        problem =
            fmt::format("its file stores the address of '{}', which is not __device__ data", name);
        continue;
      }
      uint8_t* place = copy + relocation.position;
      pointers[relocation.position] =
          base->second + symbol.st_value + relocation.addend.value_or(Load<int64_t>(place));
      Store<uint64_t>(place, 0);
    }
    return pointers;
  };

  Bytes globals = globals_;
  for (const auto& [section, base] : global_offsets_) {
    for (const auto& [at, offset] : resolve(file_.sections[section], globals.data() + base)) {
      image.global_pointers[base + at] = offset;
    }
  }
  image.globals = std::move(globals);
  for (const ElfSection& section : file_.sections) {
    const std::optional<BankName> bank = ParseBankName(section.name);
    if (!bank || bank->number == 0 || section.contents.empty()) continue;
    if (!bank->kernel.empty() && bank->kernel != image.name) continue;
    if (section.contents.size() > kMaxBankBytes || image.banks.contains(bank->number)) {
      RejectDamaged(section.name + " is too large, or is there twice");
    }
    Bytes& copy = image.banks[bank->number] = {section.contents.begin(), section.contents.end()};
    for (const auto& [at, offset] : resolve(section, copy.data())) {
      image.relocations.push_back({bank->number, static_cast<uint32_t>(at), offset});
    }
  }
  for (const auto& [name, symbol] : file_.symbols) {
    // nvcc's names for a literal, and for the function's name in an assert.
    const auto base = global_offsets_.find(symbol.st_shndx);
    if (base != global_offsets_.end() &&
        (name.starts_with("$str") || name.starts_with("__unnamed_"))) {
      image.string_literals.insert(base->second + symbol.st_value);
    }
  }
  std::ranges::stable_sort(image.relocations, {}, &Relocation::bank);
  return problem;
}

std::map<std::string, ModuleVariable> ModuleData::Variables() const {
  std::map<std::string, ModuleVariable> variables;
  for (const auto& [name, symbol] : file_.symbols) {
    if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT) continue;
    const ElfSection& section = file_.sections[symbol.st_shndx];
    if (const auto base = global_offsets_.find(symbol.st_shndx); base != global_offsets_.end()) {
      variables[name] = {std::nullopt, base->second + symbol.st_value, symbol.st_size};
    } else if (const auto bank = ParseBankName(section.name); bank && bank->kernel.empty()) {
      variables[name] = {bank->number, symbol.st_value, symbol.st_size};
    }
  }
  return variables;
}

}  // namespace doorbell::cubin
