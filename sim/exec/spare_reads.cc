#include "sim/exec/spare_reads.h"

#include <algorithm>
#include <utility>

#include "encoder/sass/instruction.h"
#include "encoder/sass/semantics.h"
#include "program/target/target.h"
#include "sim/core/fault.h"

namespace doorbell::sim {
namespace {

// A loop may load spare words for ever. Past so many, the earlier ones are let go unchecked.
constexpr size_t kMostWords = 1024;

}  // namespace

struct SpareReads::Logic {
  static uint32_t Both(uint32_t a, uint32_t b) { return a & b; }
  static uint32_t Either(uint32_t a, uint32_t b) { return a | b; }
  static uint32_t Unless(uint32_t a) { return ~a; }
  uint32_t Where(const sass::Operand& predicate) const { return registers.Mask(predicate); }
  WarpRegisters& machine() const { return registers; }
  void Use(size_t number, uint32_t lanes) const {
    Word& word = words[number];
    for (const auto& [lane, fault] : word.faults) {
      if (HasLane(lanes, lane)) spaces.monitor->Raise(fault);
    }
    ForEachLane(lanes & std::exchange(word.unchecked, word.unchecked & ~lanes), [&](int lane) {
      try {
        spaces.monitor->Shared(word.AccessOf(lane, registers.first_thread()),
                               spaces.shared_written);
      } catch (const Fault& fault) {
        spaces.monitor->Raise(fault);
      }
    });
  }

  std::vector<Word>& words;
  WarpRegisters& registers;
  Spaces& spaces;
};

void SpareReads::Load(const Code::Slot& slot, WarpRegisters& registers, Monitor& monitor) {
  if (words_.size() > kMostWords) Clear();
  const sass::Instruction& in = *slot.instruction;
  const Lanes addresses = sass::Semantics(in, registers).NearAddress();
  for (int word = 0; slot.spare.loads >> word != 0; ++word) {
    if ((slot.spare.loads >> word & 1) == 0) continue;
    carried_.registers[{in.d.kind, in.d.value + word}][words_.size()] = registers.enabled();
    Word& loaded = words_.emplace_back(Word{.bytes = std::min<uint32_t>(sass::BytesOf(in.size), 4),
                                            .unchecked = registers.enabled()});
    for (int lane = 0; lane < kWarpSize; ++lane) {
      loaded.offset[lane] =
          addresses.of[lane] + 4 * word - registers.block().target.first_shared_byte;
    }
    // A copy that is on its way now may have landed by the time that the word is used.
    ForEachLane(registers.enabled(), [&](int lane) {
      try {
        monitor.ExpectNoFill(loaded.AccessOf(lane, registers.first_thread()));
      } catch (const Fault& fault) {
        loaded.faults.insert_or_assign(lane, fault);
      }
    });
  }
}

void SpareReads::Settle(uint32_t first_thread, Spaces& spaces, bool whole_block) {
  for (auto& [id, carried] : carried_.registers) {
    for (const auto& entry : carried) {
      Word& word = words_[entry.first];
      if (!whole_block && word.reported == Reported::kAfterWarpSync) continue;
      if (!whole_block) word.reported = Reported::kIfUsed;
      ForEachLane(word.unchecked, [&](int lane) {
        try {
          spaces.monitor->Shared(word.AccessOf(lane, first_thread), spaces.shared_written);
        } catch (const Fault& fault) {
          word.faults.insert_or_assign(lane, fault);
        }
      });
      word.reported = Reported::kAfterWarpSync;
      if (whole_block || spaces.monitor->races() == nullptr) word.unchecked = 0;
    }
    std::erase_if(carried, [&](const auto& entry) {
      return words_[entry.first].faults.empty() && words_[entry.first].unchecked == 0;
    });
  }
  std::erase_if(carried_.registers, [](const auto& entry) { return entry.second.empty(); });
  if (empty()) words_.clear();
}

void SpareReads::Pass(const Code::Slot& slot, uint32_t lanes, WarpRegisters& registers,
                      Spaces& spaces) {
  registers.Enable(lanes);
  Logic logic{words_, registers, spaces};
  carried_.Pass(*slot.instruction, slot.spare.relays, lanes, logic);
}

}  // namespace doorbell::sim
