// A cubin's constant banks and globals, with the addresses that they hold.
//
//   __constant__ int taps[4];                 bank 3
//   __device__ int counts[8];                 the globals
//   __device__ int* last = &counts[7];        Image::global_pointers
//   __device__ const int* tap = &taps[1];     Image::constant_pointers
//   __device__ void (*handler)() = Handle;    FunctionPointer(0), since Handle is the first such
//
// A variable that holds any other address is unsupported, as are those that point at it and the
// kernels that may read it. The rest of the module stays usable.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "encoder/cubin/elf_file.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// Where ptxas keeps the addresses of variables for whole programs.
inline constexpr uint32_t kAddressBank = 4;

// What stands in for the address of the function of that index in ModuleData::pointed_functions().
constexpr uint64_t FunctionPointer(size_t index) {
  return (uint64_t{1} << 40) + index * kInstructionBytes;
}

class ModuleData {
 public:
  ModuleData(const ElfFile& file, const Target& target);

  // Gives the module its variables and its `data`.
  void Describe(Module& module) const;

  // The code sections of the functions whose address is taken.
  const std::vector<size_t>& pointed_functions() const { return pointed_functions_; }
  // Code from -rdc and -G has addresses in its instructions. For it, kAddressBank is extended with
  // a slot for each variable and each pointed function. Gives the position of the symbol's.
  std::optional<uint32_t> SlotOf(const ElfSymbol& symbol) const;

  // Gives an image that has its code its banks, its globals and the addresses in them. Returns why
  // that code cannot run with them, if it cannot.
  std::optional<std::string> Fill(Image& image, bool uses_slots) const;

 private:
  // Eight bytes of a bank, or else of the globals.
  using Place = std::pair<std::optional<uint32_t>, uint64_t>;
  // Banks and globals, and the places in them that hold no usable address, with the reason.
  struct Contents {
    Image image;
    std::map<Place, std::string> flaws;
  };

  Bytes LayOutGlobals();
  void FindPointedFunctions();
  void AddBank(const ElfSection& section, uint32_t number, Contents& contents) const;
  void Resolve(const ElfSection& section, Place start, Bytes& bytes, Contents& contents) const;
  void AddSlots(Contents& contents);
  void SpreadFlaws(Contents& contents) const;
  std::optional<uint64_t> OffsetInGlobals(const ElfSymbol& symbol) const;
  std::optional<uint64_t> PointerTo(const ElfSymbol& function) const;
  // The reason for the first flaw in the variable that holds this byte of the globals.
  const std::string* FlawAround(uint64_t offset, const Contents& contents) const;

  const ElfFile& file_;
  const Target& target_;
  std::map<size_t, uint64_t> global_offsets_;       // By section.
  std::map<size_t, std::string> refused_sections_;  // Of globals, with the reason.
  std::set<uint64_t> variable_starts_;              // In the globals.
  std::vector<size_t> pointed_functions_;
  std::set<uint64_t> function_pointers_;                   // Positions in the globals.
  std::map<std::pair<size_t, uint64_t>, uint32_t> slots_;  // By a symbol's section and value.
  Contents shared_;
  Contents with_slots_;
};

}  // namespace doorbell::cubin
