#include "encoder/cubin/writer.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/diagnostic.h"
#include "encoder/cubin/attribute_writer.h"
#include "encoder/cubin/dialect.h"
#include "encoder/cubin/elf_builder.h"
#include "encoder/cubin/format.h"
#include "program/target/image.h"
#include "program/target/system_function.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

constexpr const char* kGlobals = ".nv.global.init";
constexpr const char* kReservedShared = ".nv.shared.reserved.0";
constexpr uint32_t k64BitFlag = 4;
constexpr uint32_t kCallGraphSection = 0x70000001;
constexpr uint32_t kRelocationActionSection = 0x7000000b;
constexpr uint32_t kCompatibilitySection = 0x70000086;

bool IsShared(uint32_t bank) { return bank == 3 || bank == 4; }

std::string BankSection(uint32_t bank, const Image& image) {
  return fmt::format(".nv.constant{}{}", bank, IsShared(bank) ? "" : "." + image.name);
}

Bytes WordBytes(std::initializer_list<uint32_t> words) {
  Bytes bytes;
  for (const uint32_t word : words) AppendBytes(bytes, word);
  return bytes;
}

Bytes Note(uint32_t type, Bytes description) {
  description.resize(AlignUp(description.size(), 4));
  Bytes note = WordBytes({sizeof "NVIDIA Corp", static_cast<uint32_t>(description.size()), type});
  AppendString(note, "NVIDIA Corp");
  note.insert(note.end(), description.begin(), description.end());
  return note;
}

// Drivers refuse a file without it. It names the object, the tool, its version and branch, and its
// options.
Bytes ToolNote(const Target& target) {
  Bytes description = WordBytes({2});
  Bytes strings;
  for (const std::string& text : std::initializer_list<std::string>{
           "", "doorbell", "", "", fmt::format("-arch {} -m 64 ", target.name)}) {
    AppendBytes<uint32_t>(description, strings.size());
    AppendString(strings, text);
  }
  description.insert(description.end(), strings.begin(), strings.end());
  return Note(2000, description);
}

// What the kernels share, as an image that has nothing else.
Image SharedData(const Module& module) {
  const auto data = [](const Image& image) {
    return std::tie(image.banks, image.relocations, image.globals, image.global_pointers,
                    image.constant_pointers);
  };
  Image shared;
  for (const Image& image : module.kernels) {
    Image own{.globals = image.globals, .global_pointers = image.global_pointers};
    for (const auto& [bank, contents] : image.banks) {
      if (IsShared(bank)) own.banks[bank] = contents;
    }
    std::ranges::copy_if(image.relocations, std::back_inserter(own.relocations),
                         [](const Relocation& relocation) { return IsShared(relocation.bank); });
    std::ranges::copy_if(image.constant_pointers, std::back_inserter(own.constant_pointers),
                         [](const ConstantPointer& at) { return !at.bank || IsShared(*at.bank); });
    if (own == Image()) continue;
    if (shared != Image() && data(own) != data(shared)) {
      throw Error(
          fmt::format("kernel {} cannot share a cubin with those before it: its globals, or "
                      "its bank 3 or 4, differ from theirs",
                      image.name),
          "CUBIN");
    }
    shared = std::move(own);
  }
  return shared;
}

class Writer {
 public:
  explicit Writer(const Module& module)
      : module_(module),
        target_(*module.target),
        dialect_(DialectOf(target_)),
        shared_(SharedData(module)),
        variables_(module.variables) {}

  Bytes Write() {
    NameLiterals();
    GatherPointers();
    GatherSystemSlots();
    AddDescriptions();
    AddLoadedSections();
    AddVariables();
    AddKernels();
    AddSystemCalls();
    FillRelocations();
    const bool separate = dialect_.separate_segments;
    return elf_.Finish(
        {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT, 0x41,
                     kAbiOfCuda13},
         .e_type = ET_EXEC,
         .e_machine = EM_CUDA,
         .e_version = EV_CURRENT,
         .e_flags = elf_.SectionIndex(".note.nv.cuinfo") << 24 | target_.sm << 8 | k64BitFlag},
        separate ? PF_R : PF_R | PF_X, separate);
  }

 private:
  // An address of the globals, of bank 3 or of a system function, that the driver fills in.
  struct Pointer {
    std::string section;
    uint64_t position;
    std::string variable;
    int64_t addend;
  };

  std::string TableOf(const Pointer& pointer) const {
    return (dialect_.always_rela || pointer.addend != 0 ? ".rela" : ".rel") + pointer.section;
  }

  // `offset` is into `bank`, or else into the globals.
  void AddPointer(const std::string& section, uint64_t position, uint64_t offset,
                  std::optional<uint32_t> bank = std::nullopt) {
    auto variable = std::ranges::find_if(variables_, [&](const auto& named) {
      return named.second.bank == bank && offset - named.second.offset < named.second.bytes;
    });
    // Otherwise it is counted from a variable that is all of them, under the first name that is
    // free.
    const ModuleVariable all{bank, 0,
                             bank ? shared_.banks.at(*bank).size() : shared_.globals.size()};
    for (std::string name = "__globals"; variable == variables_.end(); name += '_') {
      if (const auto named = variables_.emplace(name, all).first; named->second == all) {
        variable = named;
      }
    }
    pointers_.push_back({section, position, variable->first,
                         static_cast<int64_t>(offset - variable->second.offset)});
  }

  // A cubin tells a string literal from a variable only by its name.
  void NameLiterals() {
    for (const Image& image : module_.kernels) {
      for (const uint64_t offset : image.string_literals) {
        const bool is_named = std::ranges::any_of(variables_, [&](const auto& named) {
          return !named.second.bank && named.second.offset == offset;
        });
        if (is_named || offset >= image.globals.size()) continue;
        const std::string_view rest = AsText(image.globals.get()).substr(offset);
        variables_[fmt::format("$str$at{}", offset)] = {
            std::nullopt, offset, std::min(rest.find('\0'), rest.size() - 1) + 1};
      }
    }
  }

  void GatherPointers() {
    for (const Image& image : module_.kernels) {
      if (!AddressesLieInTheirData(image)) {
        throw Error(fmt::format("an address in {} lies outside its data", image.name), "CUBIN");
      }
      for (const auto& [bank, position, offset] : image.relocations) {
        if (!IsShared(bank)) AddPointer(BankSection(bank, image), position, offset);
      }
      for (const auto& [bank, position, offset] : image.constant_pointers) {
        if (bank && !IsShared(*bank)) AddPointer(BankSection(*bank, image), position, offset, 3);
      }
    }
    for (const auto& [bank, position, offset] : shared_.relocations) {
      AddPointer(BankSection(bank, shared_), position, offset);
    }
    for (const auto& [position, offset] : shared_.global_pointers) {
      AddPointer(kGlobals, position, offset);
    }
    for (const auto& [bank, position, offset] : shared_.constant_pointers) {
      AddPointer(bank ? BankSection(*bank, shared_) : kGlobals, position, offset, 3);
    }
  }

  // A driver writes its own addresses where the reader has put SystemAddress.
  void GatherSystemSlots() {
    const auto bank = shared_.banks.find(4);
    for (size_t at = 0; bank != shared_.banks.end() && at + 8 <= bank->second.size(); at += 8) {
      const auto function = SystemFunctionAt(Load<uint64_t>(&bank->second[at]));
      if (!function) continue;
      pointers_.push_back({BankSection(4, shared_), at, std::string(SymbolOf(*function)), 0});
      system_slots_.insert(*function);
      Store<uint64_t>(&bank->second[at], 0);
    }
  }

  void AddSystemCalls() {
    for (const SystemFunction function : system_slots_) {
      const std::string name(SymbolOf(function));
      symbols_[name] = elf_.AddSymbol(name, "", {.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)});
    }
    for (const Image& image : module_.kernels) {
      std::vector<uint32_t> externs;
      for (const SystemFunction function : image.system_calls) {
        if (!system_slots_.contains(function)) {
          throw Error(fmt::format("{} calls {}, but bank 4 has no place for its address",
                                  image.name, SymbolOf(function)),
                      "CUBIN");
        }
        externs.push_back(symbols_.at(std::string(SymbolOf(function))));
      }
      std::ranges::copy(SystemCallAttributes(image, externs),
                        std::back_inserter(elf_.At(".nv.info." + image.name).contents));
    }
  }

  Elf64_Shdr& AddTable(const std::string& name, uint32_t type, uint64_t flags, uint64_t alignment,
                       Bytes contents = {}) {
    Elf64_Shdr& header = elf_.AddSection(name, type, flags, alignment, std::move(contents)).header;
    header.sh_link = elf_.SectionIndex(".symtab");
    return header;
  }

  void AddSectionSymbol(const std::string& section) {
    symbols_[section] = elf_.AddSymbol(section, section, {.st_info = STT_SECTION});
  }

  void AddDescriptions() {
    elf_.AddSection(".note.nv.tkinfo", SHT_NOTE, 0x2000000, 4, ToolNote(target_));
    Elf64_Shdr& cuinfo =
        elf_.AddSection(".note.nv.cuinfo", SHT_NOTE, 0x1000000, 4,
                        Note(1000, WordBytes({2U | target_.sm << 16, kToolkitVersion})))
            .header;
    cuinfo.sh_link = elf_.SectionIndex(".note.nv.tkinfo");
    AddTable(".nv.info", kInfoSection, 0, 4);
    if (!dialect_.compatibility.empty()) {
      elf_.AddSection(".nv.compat", kCompatibilitySection, 0, 4, dialect_.compatibility);
      cuinfo.sh_flags |= SHF_INFO_LINK;
      cuinfo.sh_info = elf_.SectionIndex(".nv.compat");
    }
    for (const Image& image : module_.kernels) {
      AddTable(".nv.info." + image.name, kInfoSection, SHF_INFO_LINK, 4);
    }
    // The markers of its four lists, each empty.
    AddTable(".nv.callgraph", kCallGraphSection, 0, 4, WordBytes({0, -1U, 0, -2U, 0, -3U, 0, -4U}))
        .sh_entsize = 8;
    for (const char* section : {".note.nv.tkinfo", ".note.nv.cuinfo", ".nv.callgraph"}) {
      AddSectionSymbol(section);
    }
    if (!dialect_.relocation_actions.empty()) {
      elf_.AddSection(".nv.rel.action", kRelocationActionSection, 0, 8, dialect_.relocation_actions)
          .header.sh_entsize = 8;
      AddSectionSymbol(".nv.rel.action");
    }
    std::set<std::string> tables;
    for (const Pointer& pointer : pointers_) tables.insert(TableOf(pointer));
    for (const std::string& table : tables) {
      const bool rela = table.starts_with(".rela");
      AddTable(table, rela ? SHT_RELA : SHT_REL, SHF_INFO_LINK, 8).sh_entsize =
          rela ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    }
  }

  // `owner` is the kernel that it belongs to, if to one.
  Elf64_Shdr& AddLoaded(const std::string& name, uint32_t type, uint32_t segment,
                        uint64_t alignment, Bytes contents, const Image* owner = nullptr) {
    const uint64_t flags = SHF_ALLOC | ((segment & PF_W) != 0 ? SHF_WRITE : 0) |
                           ((segment & PF_X) != 0 ? SHF_EXECINSTR : 0) |
                           (owner != nullptr ? SHF_INFO_LINK : 0);
    if (segment == PF_R && !dialect_.separate_segments) segment |= PF_X;
    Elf64_Shdr& header =
        elf_.AddSection(name, type, flags, alignment, std::move(contents), segment).header;
    if (owner != nullptr) owned_[name] = owner;
    if (name != kReservedShared) AddSectionSymbol(name);
    return header;
  }

  void AddParameterBanks() {
    for (const Image& image : module_.kernels) {
      AddLoaded(BankSection(0, image), SHT_PROGBITS, PF_R, 4,
                Bytes(target_.ParametersAt(image.parameter_bytes) + image.parameter_bytes), &image);
    }
  }

  void AddLoadedSections() {
    for (const auto& [bank, contents] : shared_.banks) {
      AddLoaded(BankSection(bank, shared_), SHT_PROGBITS, PF_R, 16, contents);
    }
    for (const Image& image : module_.kernels) {
      for (const auto& [bank, contents] : image.banks) {
        if (IsShared(bank)) continue;
        AddLoaded(BankSection(bank, image), SHT_PROGBITS, PF_R, 16, contents, &image);
      }
    }
    if (!dialect_.separate_segments) AddParameterBanks();
    for (const Image& image : module_.kernels) {
      AddLoaded(".text." + image.name, SHT_PROGBITS, PF_R | PF_X, 128, image.code);
    }
    if (!shared_.globals.empty()) {
      AddLoaded(kGlobals, SHT_PROGBITS, PF_R | PF_W, kBufferAlignment, shared_.globals);
    }
    // Even with no static bytes: code that uses dynamic ones counts on the reserve before them.
    for (const Image& image : module_.kernels) {
      AddLoaded(".nv.shared." + image.name, SHT_NOBITS, PF_R | PF_W, 16, {}, &image).sh_size =
          target_.first_shared_byte + image.shared_bytes;
    }
    if (target_.first_shared_byte != 0) AddLoaded(kReservedShared, SHT_NOBITS, PF_R | PF_W, 1, {});
    if (dialect_.separate_segments) AddParameterBanks();
  }

  void AddVariables() {
    for (const auto& [name, variable] : variables_) {
      if (variable.bank ? !shared_.banks.contains(*variable.bank) : shared_.globals.empty()) {
        continue;
      }
      symbols_[name] = elf_.AddSymbol(
          name, variable.bank ? BankSection(*variable.bank, shared_) : kGlobals,
          {.st_info = STT_OBJECT, .st_value = variable.offset, .st_size = variable.bytes});
    }
    if (target_.first_shared_byte != 0) {
      elf_.AddSymbol(".nv.reservedSmem.offset0", "",
                     {.st_info = ELF64_ST_INFO(STB_WEAK, STT_OBJECT), .st_size = 4});
      elf_.AddSymbol("__nv_reservedSMEM_offset_0_alias", kReservedShared,
                     {.st_info = ELF64_ST_INFO(STB_WEAK, STT_NOTYPE), .st_other = 0xa0});
    }
  }

  void AddKernels() {
    for (const Image& image : module_.kernels) {
      const std::string text = ".text." + image.name;
      const uint32_t symbol = elf_.AddSymbol(image.name, text,
                                             {.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                              .st_other = kEntrySymbol,
                                              .st_size = image.code.size()});
      Elf64_Shdr& header = elf_.At(text).header;
      header.sh_link = elf_.SectionIndex(".symtab");
      header.sh_info = symbol | (dialect_.registers_in_section_header ? image.registers << 24 : 0);
      std::ranges::copy(ModuleAttributes(image, symbol),
                        std::back_inserter(elf_.At(".nv.info").contents));
      elf_.At(".nv.info." + image.name).contents =
          KernelAttributes(image, target_, symbols_.at(BankSection(0, image)));
      owned_[".nv.info." + image.name] = &image;
    }
    for (const auto& [section, image] : owned_) {
      elf_.At(section).header.sh_info = elf_.SectionIndex(".text." + image->name);
    }
  }

  void FillRelocations() {
    for (const Pointer& pointer : pointers_) {
      ElfBuilder::Section& table = elf_.At(TableOf(pointer));
      table.header.sh_info = elf_.SectionIndex(pointer.section);
      // Bank 4 is the compiler's own table; the rest are the program's pointers.
      const uint32_t type =
          pointer.section == ".nv.constant4" ? kAddressRelocation : kGenericAddressRelocation;
      AppendBytes(table.contents,
                  Elf64_Rel{pointer.position, ELF64_R_INFO(symbols_.at(pointer.variable), type)});
      if (table.header.sh_type == SHT_RELA) AppendBytes(table.contents, pointer.addend);
    }
  }

  const Module& module_;
  const Target& target_;
  const Dialect& dialect_;
  Image shared_;
  std::set<SystemFunction> system_slots_;  // Those whose addresses bank 4 holds.
  std::map<std::string, ModuleVariable> variables_;
  std::vector<Pointer> pointers_;
  ElfBuilder elf_;
  std::map<std::string, uint32_t> symbols_;
  std::map<std::string, const Image*> owned_;  // By section.
};

}  // namespace

Bytes WriteCubin(const Module& module) { return Writer(module).Write(); }

}  // namespace doorbell::cubin
