#include "encoder/cubin/module_data.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "program/target/system_function.h"

namespace doorbell::cubin {
namespace {

constexpr uint64_t kGlobalsLimit = uint64_t{1} << 30;
constexpr uint32_t kVariableBank = 3;
constexpr uint64_t kPointerBytes = 8;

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

// The number of the bank that the section fills for `kernel`. An empty name means for all kernels.
std::optional<uint32_t> BankFilledBy(const ElfSection& section, std::string_view kernel) {
  const std::optional<BankName> bank = ParseBankName(section.name);
  if (!bank || bank->number == 0 || section.contents.empty() || bank->kernel != kernel) return {};
  return bank->number;
}

bool IsVariable(const ElfSymbol& symbol) {
  return ELF64_ST_TYPE(symbol.entry.st_info) == STT_OBJECT;
}

// Whether the instruction may read the eight bytes at `position` of `bank`.
bool MayRead(const sass::Instruction& in, uint32_t bank, uint64_t position, const Target& target) {
  return std::ranges::any_of(std::array{in.b, in.c}, [&](const sass::Operand& operand) {
    if (operand.kind != sass::Operand::Kind::kConstant) return false;
    if (operand == sass::Const(target.bank.bank3_address)) return bank == kVariableBank;
    const bool is_indexed =
        in.op == sass::Op::kLdc && in.a.kind != sass::Operand::Kind::kNone && !in.a.IsHardwired();
    return operand.bank == bank &&
           (is_indexed || operand.value / kPointerBytes == position / kPointerBytes);
  });
}

}  // namespace

ModuleData::ModuleData(const ElfFile& file, const Target& target) : file_(file), target_(target) {
  Bytes globals = LayOutGlobals();
  FindPointedFunctions();
  for (const ElfSymbol& symbol : file.symbols) {
    const std::optional<uint64_t> offset = OffsetInGlobals(symbol);
    if (!offset || !IsVariable(symbol)) continue;
    variable_starts_.insert(*offset);
    // nvcc's names for a literal, and for the function's name in an assert.
    if (symbol.name.starts_with("$str") || symbol.name.starts_with("__unnamed_")) {
      shared_.image.string_literals.insert(*offset);
    }
  }
  for (const auto& [index, base] : global_offsets_) {
    const ElfSection& section = file.sections[index];
    Resolve(section, {std::nullopt, base}, globals, shared_);
    for (const ElfRelocation& relocation : section.relocations) {
      if (PointerTo(file.symbols[relocation.symbol])) {
        function_pointers_.insert(base + relocation.position);
      }
    }
  }
  shared_.image.globals = std::move(globals);
  for (const ElfSection& section : file.sections) {
    if (const auto number = BankFilledBy(section, "")) AddBank(section, *number, shared_);
  }
  with_slots_ = shared_;
  AddSlots(with_slots_);
  SpreadFlaws(shared_);
  SpreadFlaws(with_slots_);
}

Bytes ModuleData::LayOutGlobals() {
  Bytes globals;
  for (const std::string_view name : {".nv.global.init", ".nv.global"}) {
    const ElfSection* section = file_.Find(name);
    if (section == nullptr) continue;
    const size_t index = section - file_.sections.data();
    const uint64_t alignment = std::max<uint64_t>(section->header.sh_addralign, 1);
    if (alignment > kBufferAlignment) {
      refused_sections_[index] =
          fmt::format("a __device__ variable beside it is aligned to {} bytes, and the limit is {}",
                      alignment, kBufferAlignment);
    } else if (section->header.sh_size > kGlobalsLimit - globals.size()) {
      refused_sections_[index] = fmt::format(
          "it and the __device__ variables beside it take {} bytes, and the limit is {}",
          section->header.sh_size + globals.size(), kGlobalsLimit);
    } else {
      const uint64_t offset = global_offsets_[index] = AlignUp(globals.size(), alignment);
      globals.resize(offset + section->header.sh_size);
      std::ranges::copy(section->contents, globals.data() + offset);
    }
  }
  return globals;
}

void ModuleData::FindPointedFunctions() {
  std::set<size_t> sections;
  for (const ElfSection& section : file_.sections) {
    // Debugging information points at every function.
    if ((section.header.sh_flags & SHF_ALLOC) == 0) continue;
    for (const ElfRelocation& relocation : section.relocations) {
      const ElfSymbol& symbol = file_.symbols[relocation.symbol];
      if (symbol.StartsFunction() && !IsCallRelocation(relocation.type) &&
          relocation.addend.value_or(0) == 0) {
        sections.insert(symbol.entry.st_shndx);
      }
    }
  }
  pointed_functions_.assign(sections.begin(), sections.end());
}

void ModuleData::AddBank(const ElfSection& section, uint32_t number, Contents& contents) const {
  Image& image = contents.image;
  if (section.contents.size() > kMaxBankBytes || image.banks.contains(number)) {
    RejectDamaged(section.name + " is too large, or is there twice");
  }
  Bytes& bytes = image.banks[number] = {section.contents.begin(), section.contents.end()};
  Resolve(section, {number, 0}, bytes, contents);
  std::ranges::sort(image.relocations, {},
                    [](const Relocation& r) { return std::pair(r.bank, r.position); });
}

// `bytes` hold a copy of the section at `start`. Each address in it is cleared and listed for the
// loader, or gets what stands in for it.
void ModuleData::Resolve(const ElfSection& section, Place start, Bytes& bytes,
                         Contents& contents) const {
  Image& image = contents.image;
  const std::optional<uint32_t> bank = start.first;
  for (const ElfRelocation& relocation : section.relocations) {
    if (section.contents.size() < kPointerBytes ||
        relocation.position > section.contents.size() - kPointerBytes) {
      RejectDamaged("a relocation lies outside " + section.name);
    }
    const ElfSymbol& symbol = file_.symbols[relocation.symbol];
    const uint64_t position = start.second + relocation.position;
    const uint64_t addend = relocation.addend.value_or(Load<int64_t>(&bytes[position]));
    const bool is_generic = relocation.type == kGenericAddressRelocation;
    const bool is_address = is_generic || relocation.type == kAddressRelocation;
    const std::optional<uint64_t> offset = OffsetInGlobals(symbol);
    const std::optional<uint64_t> function = PointerTo(symbol);
    uint64_t value = 0;
    if (is_address && offset && bank) {
      image.relocations.push_back({*bank, static_cast<uint32_t>(position), *offset + addend});
    } else if (is_address && offset) {
      image.global_pointers[position] = *offset + addend;
    } else if (is_address && function && addend == 0) {
      value = *function;
      if (bank) image.stand_ins.function_pointers.emplace(*bank, position);
    } else if (is_generic &&
               BankFilledBy(file_.sections[symbol.entry.st_shndx], "") == kVariableBank) {
      image.constant_pointers.push_back(
          {bank, position, static_cast<uint32_t>(symbol.entry.st_value + addend)});
    } else if (bank == kAddressBank && symbol.IsUndefinedFunction()) {
      // The reader refuses the kernels that call any other function that the cubin lacks.
      if (const auto system = SystemFunctionNamed(symbol.name)) value = SystemAddress(*system);
    } else {
      const auto refused = refused_sections_.find(symbol.entry.st_shndx);
      contents.flaws[{bank, position}] =
          refused != refused_sections_.end()
              ? fmt::format("'{}' is not loaded: {}", symbol.name, refused->second)
              : fmt::format("doorbell has no address for '{}'", symbol.name);
    }
    Store(&bytes[position], value);
  }
}

// Variables that no code names get a slot too, since that tells the verifier where the variable
// before them ends.
void ModuleData::AddSlots(Contents& contents) {
  Image& image = contents.image;
  Bytes& bank = image.banks[kAddressBank];
  bank.resize(AlignUp(bank.size(), kPointerBytes));
  for (const ElfSymbol& symbol : file_.symbols) {
    const auto offset = IsVariable(symbol) ? OffsetInGlobals(symbol) : std::nullopt;
    const std::optional<uint64_t> function = PointerTo(symbol);
    const auto refused = refused_sections_.find(symbol.entry.st_shndx);
    if (!offset && !function && refused == refused_sections_.end()) continue;
    // Without a slot for every variable, no code may name any.
    if (bank.size() == kMaxBankBytes) return slots_.clear();
    const auto position = static_cast<uint32_t>(bank.size());
    if (!slots_.try_emplace({symbol.entry.st_shndx, symbol.entry.st_value}, position).second) {
      continue;
    }
    AppendBytes(bank, function.value_or(0));
    if (offset) {
      image.relocations.push_back({kAddressBank, position, *offset});
    } else if (function) {
      image.stand_ins.function_pointers.emplace(kAddressBank, position);
    } else {
      contents.flaws[{kAddressBank, position}] =
          fmt::format("'{}' is not loaded: {}", symbol.name, refused->second);
    }
  }
}

// A pointer to data that has a flaw is a flaw too.
void ModuleData::SpreadFlaws(Contents& contents) const {
  auto& flaws = contents.flaws;
  for (size_t known = 0; known != flaws.size();) {
    known = flaws.size();
    const auto spread = [&](const Place& place, uint64_t offset) {
      if (const std::string* flaw = FlawAround(offset, contents)) flaws.emplace(place, *flaw);
    };
    for (const auto& [position, offset] : contents.image.global_pointers) {
      spread({std::nullopt, position}, offset);
    }
    for (const auto& [bank, position, offset] : contents.image.relocations) {
      spread({bank, position}, offset);
    }
    const auto in_constants = flaws.lower_bound({kVariableBank, 0});
    if (in_constants == flaws.end() || in_constants->first.first != kVariableBank) continue;
    for (const auto& [bank, position, offset] : contents.image.constant_pointers) {
      flaws.emplace(Place(bank, position), in_constants->second);
    }
  }
}

const std::string* ModuleData::FlawAround(uint64_t offset, const Contents& contents) const {
  const auto next = variable_starts_.upper_bound(offset);
  const uint64_t start = next == variable_starts_.begin() ? 0 : *std::prev(next);
  const auto flaw = contents.flaws.lower_bound({std::nullopt, start});
  if (flaw == contents.flaws.end() || flaw->first.first.has_value()) return nullptr;
  return next == variable_starts_.end() || flaw->first.second < *next ? &flaw->second : nullptr;
}

std::optional<uint64_t> ModuleData::OffsetInGlobals(const ElfSymbol& symbol) const {
  const auto base = global_offsets_.find(symbol.entry.st_shndx);
  if (base == global_offsets_.end()) return std::nullopt;
  return base->second + symbol.entry.st_value;
}

std::optional<uint64_t> ModuleData::PointerTo(const ElfSymbol& function) const {
  const auto found = std::ranges::find(pointed_functions_, size_t{function.entry.st_shndx});
  if (!function.StartsFunction() || found == pointed_functions_.end()) return std::nullopt;
  return FunctionPointer(found - pointed_functions_.begin());
}

std::optional<uint32_t> ModuleData::SlotOf(const ElfSymbol& symbol) const {
  const auto found = slots_.find({symbol.entry.st_shndx, symbol.entry.st_value});
  return found == slots_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::string> ModuleData::Fill(Image& image, bool uses_slots) const {
  Contents contents = uses_slots ? with_slots_ : shared_;
  for (const ElfSection& section : file_.sections) {
    if (const auto number = BankFilledBy(section, image.name)) AddBank(section, *number, contents);
  }
  SpreadFlaws(contents);
  Image& data = contents.image;
  image.banks = std::move(data.banks);
  image.globals = data.globals;
  image.relocations = std::move(data.relocations);
  image.global_pointers = std::move(data.global_pointers);
  image.constant_pointers = std::move(data.constant_pointers);
  image.string_literals = std::move(data.string_literals);
  image.stand_ins.function_pointers = std::move(data.stand_ins.function_pointers);
  if (contents.flaws.empty()) return std::nullopt;

  // Code reaches the globals only through a bank.
  for (const auto& instruction : sass::DecodeAll(image.code, target_)) {
    for (const auto& [place, reason] : contents.flaws) {
      if (instruction && place.first &&
          MayRead(*instruction, *place.first, place.second, target_)) {
        return "it may use data that is not supported, since " + reason;
      }
    }
  }
  return std::nullopt;
}

void ModuleData::Describe(Module& module) const {
  module.data = shared_.image;
  module.function_pointers = function_pointers_;
  for (const ElfSymbol& symbol : file_.symbols) {
    if (!IsVariable(symbol)) continue;
    const auto& [name, entry] = symbol;
    if (refused_sections_.contains(entry.st_shndx)) {
      module.unsupported_variables[name] = refused_sections_.at(entry.st_shndx);
    }
    const std::optional<uint64_t> offset = OffsetInGlobals(symbol);
    const std::optional<BankName> bank = ParseBankName(file_.sections[entry.st_shndx].name);
    if (!offset && !(bank && bank->kernel.empty())) continue;
    const ModuleVariable variable{offset ? std::nullopt : std::optional(bank->number),
                                  offset.value_or(entry.st_value), entry.st_size,
                                  (entry.st_other & kManagedSymbol) != 0};
    const auto flaw = shared_.flaws.lower_bound({variable.bank, variable.offset});
    if (flaw != shared_.flaws.end() && flaw->first.first == variable.bank &&
        flaw->first.second - variable.offset < variable.bytes) {
      module.unsupported_variables[name] = flaw->second;
    } else {
      module.variables[name] = variable;
    }
  }
}

}  // namespace doorbell::cubin
