#include "encoder/cubin/kernel_linker.h"

#include <algorithm>
#include <set>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "encoder/cubin/format.h"
#include "encoder/sass/codec.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/table.h"
#include "program/target/system_function.h"

namespace doorbell::cubin {
namespace {

using sass::Instruction;
using sass::Word;

// An absolute call or return differs from a relative one in these bits alone.
constexpr Word kOpcodeBits = 0xfff;
constexpr Word kAbsoluteCall = 0x943;
constexpr Word kRelativeCall = 0x944;
constexpr Word kAbsoluteCallOfPointer = 0x343;
constexpr Word kRelativeCallOfPointer = 0x344;
constexpr Word kReturn = 0x950;
constexpr Word kReturnIsAbsolute = Word{1} << 85;

constexpr uint32_t kLinkedCodeLimit = 64 << 20;

struct NotLinkable {
  std::string reason;
};

Word WithOpcode(Word word, Word opcode) { return (word & ~kOpcodeBits) | opcode; }

// What the relocations of one code section ask for, by the offset of the instruction.
struct Requests {
  struct Return {
    uint32_t site;  // The instruction after the call.
    bool is_high;
  };

  std::map<uint32_t, size_t> calls;  // The callee's section.
  std::map<uint32_t, SystemFunction> system_calls;
  std::map<uint32_t, Return> return_addresses;
  std::map<uint32_t, uint32_t> addresses;  // The position in kAddressBank of the half to load.
  std::set<uint32_t> pointer_calls;
};

class Linker {
 public:
  Linker(const ElfFile& file, const Target& target, const ModuleData& data, Image& image)
      : file_(file), target_(target), data_(data), image_(image) {}

  LinkedKernel Link(size_t kernel, const std::map<size_t, uint32_t>& registers) && {
    Append(WithCallees(kernel));
    const bool calls_pointers = std::ranges::any_of(
        requests_, [](const auto& entry) { return !entry.second.pointer_calls.empty(); });
    if (calls_pointers) AppendPointedFunctions(registers);
    for (const auto& [section, requests] : requests_) Rewrite(section, requests);
    return std::move(linked_);
  }

 private:
  using Functions = std::vector<std::pair<size_t, Requests>>;

  // The section and all that it calls directly, but for those that are in the image already.
  Functions WithCallees(size_t first) const {
    Functions functions;
    std::set<size_t> seen;
    for (std::vector<size_t> open = {first}; !open.empty();) {
      const size_t section = open.back();
      open.pop_back();
      if (requests_.contains(section) || !seen.insert(section).second) continue;
      functions.emplace_back(section, RequestsOf(section));
      for (const auto& [at, callee] : functions.back().second.calls) open.push_back(callee);
    }
    return functions;
  }

  Requests RequestsOf(size_t index) const {
    const ElfSection& section = file_.sections[index];
    const ByteView code = section.contents;
    if (code.empty() || code.size() % kInstructionBytes != 0) {
      RejectDamaged(section.name + " is not whole instructions");
    }
    Requests requests;
    std::set<uint64_t> positions;
    for (const ElfRelocation& relocation : section.relocations) {
      if (relocation.position >= code.size() || !positions.insert(relocation.position).second) {
        RejectDamaged("a relocation lies outside " + section.name + ", or is there twice");
      }
      Take(relocation, index, requests);
    }
    std::set<uint32_t> sites;
    for (const auto& [at, address] : requests.return_addresses) sites.insert(address.site);
    for (const uint32_t site : sites) {
      const uint32_t call = site - kInstructionBytes;
      if ((Load<Word>(&code[call]) & kOpcodeBits) == kAbsoluteCallOfPointer) {
        requests.pointer_calls.insert(call);
      }
    }
    for (const auto& [at, callee] : requests.calls) {
      if (!sites.contains(at + kInstructionBytes)) {
        throw NotLinkable{"it makes a call whose return address is not relocated"};
      }
    }
    return requests;
  }

  void Take(const ElfRelocation& relocation, size_t section, Requests& requests) const {
    const ElfSymbol& symbol = file_.symbols[relocation.symbol];
    const auto at = static_cast<uint32_t>(relocation.position);
    const uint64_t addend = relocation.addend.value_or(0);
    const bool is_high = relocation.type == kHighHalfRelocation;
    const bool is_half =
        at % kInstructionBytes == 0 && (is_high || relocation.type == kLowHalfRelocation);
    const bool is_call =
        at % kInstructionBytes == 0 && IsCallRelocation(relocation.type) && addend == 0;
    const uint64_t site = symbol.entry.st_value + addend;
    const auto system = SystemFunctionNamed(symbol.name);
    const std::optional<uint32_t> slot = data_.SlotOf(symbol);
    if (is_call && symbol.StartsFunction()) {
      requests.calls[at] = symbol.entry.st_shndx;
    } else if (is_call && symbol.IsUndefinedFunction() && system) {
      requests.system_calls[at] = *system;
    } else if (is_half && symbol.entry.st_shndx == section && site != 0 &&
               site % kInstructionBytes == 0 && site < file_.sections[section].contents.size()) {
      requests.return_addresses[at] = {static_cast<uint32_t>(site), is_high};
    } else if (is_half && addend == 0 && slot) {
      requests.addresses[at] = *slot + (is_high ? 4 : 0);
    } else if (symbol.IsUndefinedFunction()) {
      throw NotLinkable{WhyNotCalled(symbol.name)};
    } else if ((symbol.entry.st_other & kEntrySymbol) != 0) {
      throw NotLinkable{fmt::format("it launches {} from the device", symbol.name)};
    } else {
      throw NotLinkable{fmt::format(
          "its code needs the address of '{}' in a way that doorbell does not know (relocation {})",
          symbol.name, relocation.type)};
    }
  }

  void Append(const Functions& functions) {
    for (const auto& [section, requests] : functions) {
      const ByteView code = file_.sections[section].contents;
      if (image_.code.size() + code.size() > kLinkedCodeLimit) {
        throw LimitError(
            fmt::format("{} and its callees take more than {} bytes, which is the limit",
                        image_.name, kLinkedCodeLimit));
      }
      linked_.starts[section] = image_.code.size();
      image_.code.insert(image_.code.end(), code.begin(), code.end());
      requests_[section] = requests;
    }
  }

  // The table has a branch to each. nvlink gives a kernel the registers of all that it may call, so
  // a function that needs more is left out, as is one that is not supported. In its place is a word
  // that is no instruction, at which a run stops as unsupported.
  void AppendPointedFunctions(const std::map<size_t, uint32_t>& registers) {
    for (const size_t section : data_.pointed_functions()) {
      if (registers.contains(section) && registers.at(section) > image_.registers) continue;
      try {
        Append(WithCallees(section));
      } catch (const NotLinkable&) {
        continue;
      }
    }
    table_ = image_.code.size();
    for (const size_t section : data_.pointed_functions()) {
      const auto at = static_cast<uint32_t>(image_.code.size());
      AppendBytes(image_.code, Word{0});
      if (!linked_.starts.contains(section)) continue;
      Instruction branch{.op = sass::Op::kBra, .distance = Distance(at, linked_.starts[section])};
      branch.control.stall = 5;
      Put(at, branch);
    }
  }

  void Rewrite(size_t section, const Requests& requests) {
    const uint32_t start = linked_.starts.at(section);
    for (const auto& [offset, callee] : requests.calls) {
      const uint32_t at = start + offset;
      Aim(at, RelativeCallAt(at), Distance(at, linked_.starts.at(callee)));
      linked_.callers.emplace(linked_.starts.at(callee), at);
    }
    for (const auto& [offset, function] : requests.system_calls) {
      const uint32_t at = start + offset;
      Aim(at, RelativeCallAt(at), static_cast<int64_t>(SystemAddress(function)));
      Store(&image_.code[at], WithOpcode(WordAt(at), kAbsoluteCall));
      image_.system_calls.insert(function);
    }
    for (const uint32_t offset : requests.pointer_calls) {
      const uint32_t at = start + offset;
      Aim(at, WithOpcode(WordAt(at), kRelativeCallOfPointer),
          Distance(at, table_) - static_cast<int64_t>(FunctionPointer(0)));
    }
    for (const auto& [offset, address] : requests.return_addresses) {
      Instruction move = MoveAt(start + offset);
      move.b = sass::Imm(address.is_high ? 0 : start + address.site);
      Put(start + offset, move);
      image_.stand_ins.return_addresses[start + offset] = start + address.site;
    }
    for (const auto& [offset, position] : requests.addresses) {
      LoadFromSlot(start + offset, position);
    }
    const uint32_t end = start + file_.sections[section].contents.size();
    for (uint32_t at = start; at < end; at += kInstructionBytes) {
      const Word word = WordAt(at);
      if ((word & kOpcodeBits) != kReturn || (word & kReturnIsAbsolute) == 0) continue;
      Aim(at, word & ~kReturnIsAbsolute, Distance(at, 0));
      image_.stand_ins.absolute_returns.insert(at);
    }
  }

  void LoadFromSlot(uint32_t at, uint32_t position) {
    Instruction in = MoveAt(at);
    if (in.uniform) {
      in.op = sass::Op::kLdc;
      in.size = sass::kB32;
    }
    in.b = sass::Const(position, kAddressBank);
    Put(at, in);
    linked_.uses_slots = true;
  }

  // Writes a relative jump whose word has no distance yet.
  void Aim(uint32_t at, Word word, int64_t distance) {
    std::optional<Instruction> in = sass::Decode(word, target_);
    if (!in || in->distance != 0) RefuseWord(at);
    in->distance = distance;
    Put(at, *in);
  }

  Word RelativeCallAt(uint32_t at) const {
    if ((WordAt(at) & kOpcodeBits) != kAbsoluteCall) RefuseWord(at);
    return WithOpcode(WordAt(at), kRelativeCall);
  }

  Instruction MoveAt(uint32_t at) const {
    const std::optional<Instruction> in = sass::Decode(WordAt(at), target_);
    if (!in || in->op != sass::Op::kMov || in->b != sass::Imm(0)) RefuseWord(at);
    return *in;
  }

  [[noreturn]] void RefuseWord(uint32_t at) const {
    throw NotLinkable{fmt::format("doorbell cannot put an address in its instruction {}",
                                  sass::WordToString(WordAt(at)))};
  }

  static int64_t Distance(int64_t from, int64_t to) { return to - (from + sass::kWordBytes); }
  Word WordAt(uint32_t at) const { return Load<Word>(&image_.code[at]); }
  void Put(uint32_t at, const Instruction& in) {
    Store(&image_.code[at], sass::Encode(in, target_));
  }

  const ElfFile& file_;
  const Target& target_;
  const ModuleData& data_;
  Image& image_;
  LinkedKernel linked_;
  std::map<size_t, Requests> requests_;  // Of each section that is in the image.
  uint32_t table_ = 0;                   // Where the branches to pointed functions start.
};

}  // namespace

std::string WhyNotCalled(const std::string& function) {
  return fmt::format(
      "it calls {}; of what the driver supplies, only printf, assert, malloc and free are "
      "supported",
      function);
}

LinkedKernel LinkKernel(const ElfFile& file, const Target& target, const ModuleData& data,
                        const std::map<size_t, uint32_t>& registers, size_t section, Image& image) {
  if (const ElfSection& text = file.sections[section]; text.relocations.empty()) {
    image.code.assign(text.contents.begin(), text.contents.end());
    return {.starts = {{section, 0}}};
  }
  try {
    return Linker(file, target, data, image).Link(section, registers);
  } catch (const NotLinkable& refusal) {
    return {.problem = refusal.reason};
  }
}

}  // namespace doorbell::cubin
