// Shows the monitor a warp's spare words (encoder/sass/spare_words.h) when they are used, and not
// when they are loaded.
#pragma once

#include <map>
#include <vector>

#include "base/bytes.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/spare_words.h"
#include "sim/core/code.h"
#include "sim/core/fault.h"
#include "sim/core/lanes.h"
#include "sim/exec/registers.h"
#include "sim/exec/spaces.h"
#include "sim/monitor/monitor.h"
#include "sim/monitor/races.h"

namespace doorbell::sim {

class SpareReads {
 public:
  // While this is false, Pass must see every instruction.
  bool empty() const { return carried_.registers.empty(); }
  // Before a shared load runs, in the enabled lanes.
  void Load(const Code::Slot& slot, WarpRegisters& registers, Monitor& monitor);
  // Before any instruction runs, with `lanes` at it. Throws Fault.
  void Pass(const Code::Slot& slot, uint32_t lanes, WarpRegisters& registers, Spaces& spaces);
  // Call this just before threads meet, since the monitor cannot afterwards tell what came before a
  // load. The words that are still carried are checked now, and a fault is kept until its word is
  // used. If only the warp meets, and not the `whole_block`, they are also kept for other
  // warps' stores, which can be blamed only once the word is used.
  void Settle(uint32_t first_thread, Spaces& spaces, bool whole_block);
  void Clear() {
    carried_.registers.clear();
    words_.clear();
  }

 private:
  struct Word {
    Register offset;  // In the block's shared memory.
    uint32_t bytes;
    uint32_t unchecked;           // The lanes that have yet to use it.
    std::map<int, Fault> faults;  // By lane, as Settle found them.
    Reported reported = Reported::kLate;

    Monitor::Access AccessOf(int lane, uint32_t first_thread) const {
      return {.bytes = {offset[lane], bytes},
              .touch = sass::Touch::kRead,
              .thread = first_thread + lane,
              .reported = reported};
    }
  };
  struct Logic;

  sass::Carried<uint32_t> carried_;
  std::vector<Word> words_;
};

}  // namespace doorbell::sim
