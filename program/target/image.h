// A kernel as the rest of doorbell sees it, whether it came from a cubin, from SASS text or from a
// built-in.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/frozen_bytes.h"
#include "program/target/system_function.h"

namespace doorbell {

// One parameter as the image has it. A struct is one, and there are no types.
struct ParameterSlot {
  uint32_t position = 0;  // Bytes from the first parameter.
  uint32_t size = 0;
  // The source declares it __restrict__, and the code was compiled as if it did not.
  bool is_restricted = false;

  friend bool operator==(const ParameterSlot&, const ParameterSlot&) = default;
};

// Eight bytes of a constant bank that hold the address of byte `offset` of the image's `globals`.
struct Relocation {
  uint32_t bank = 0;
  uint32_t position = 0;
  uint64_t offset = 0;

  friend bool operator==(const Relocation&, const Relocation&) = default;
};

// Eight bytes of data that hold the generic address of byte `offset` of constant bank 3.
struct ConstantPointer {
  std::optional<uint32_t> bank;  // Without one, the eight bytes lie in the globals.
  uint64_t position = 0;
  uint32_t offset = 0;

  friend bool operator==(const ConstantPointer&, const ConstantPointer&) = default;
};

// Where a driver would write addresses of code, the cubin reader writes offsets that stand in for
// them (see encoder/cubin/kernel_linker.h). Calls go to the same places, but a GPU has other
// numbers there, so no proof may use their values.
struct StandIns {
  std::set<std::pair<uint32_t, uint32_t>> function_pointers;  // Each a bank and a position.
  // By byte offset into the code: each MOV of half a return address, with the offset to return to.
  std::map<uint32_t, uint32_t> return_addresses;
  std::set<uint32_t> absolute_returns;  // Each RET that takes such an address.

  friend bool operator==(const StandIns&, const StandIns&) = default;
};

// Where an instruction comes from. Files go by their last name alone.
struct SourceLine {
  using Place = std::pair<std::string, int>;

  // The innermost line in the kernel's own file.
  std::string file;
  int line = 0;
  // For inlined code: the kernel's line, then the line in each function that it calls.
  std::vector<Place> calls;

  // Such as "sum.cu:20", or for inlined code "sum.cu:20 -> warp.h:7".
  std::string ToString() const;

  friend bool operator==(const SourceLine&, const SourceLine&) = default;
};

// A kernel's machine code, and the resources that it asks for.
struct Image {
  std::string name;  // For people only; nothing is derived from it.
  Bytes code;
  uint32_t registers = 0;
  uint32_t shared_bytes = 0;  // Static, without the reserve that the hardware keeps.
  uint32_t barriers = 0;
  uint32_t parameter_bytes = 0;
  std::string sha256;  // Of the code.
  std::vector<ParameterSlot> parameters;
  uint32_t local_bytes = 0;             // Of stack, for each thread.
  std::optional<uint32_t> max_threads;  // From __launch_bounds__.
  std::map<uint32_t, Bytes> banks;      // The constant banks but 0, by number.
  FrozenBytes globals;                  // The first values of __device__ variables and tables.
  std::vector<Relocation> relocations;
  // By byte offset into the code: where each indirect branch may go, and where each line starts.
  std::map<uint32_t, std::vector<uint32_t>> branch_targets;
  std::map<uint32_t, SourceLine> lines;
  Bytes cubin;  // The file that it came from, if it came from one. `name` is its symbol there.
  // Eight bytes of the globals, by position, that hold the address of another offset into them.
  std::map<uint64_t, uint64_t> global_pointers;
  std::vector<ConstantPointer> constant_pointers;
  StandIns stand_ins;
  std::optional<std::array<uint32_t, 3>> required_block;  // From PTX's .reqntid.
  // doorbell had ptxas compile it, or took it from a fatbin, so no user wrote its control codes.
  bool is_from_ptxas = false;
  std::set<SystemFunction> system_calls;  // Those that its code may call.
  // Where each string literal starts in the globals. Unlike a variable, one never changes.
  std::set<uint64_t> string_literals;

  // Null if the image does not say.
  const SourceLine* LineAt(uint32_t code_offset) const;

  friend bool operator==(const Image&, const Image&) = default;
};

// Whether each address that a loader fills in lies in its bank or in the globals, and there are
// globals for it to point at.
bool AddressesLieInTheirData(const Image& image);

// Counted from the encoded image.
struct Telemetry {
  uint32_t instructions = 0;
  // Counted apart: the load of the memory descriptor, the closing branch, and NOPs.
  uint32_t support_instructions = 0;
  uint32_t loads = 0;  // From global memory, as the stores are to it.
  uint32_t stores = 0;
  uint32_t conversions = 0;
  uint32_t hmmas = 0;
};

}  // namespace doorbell
