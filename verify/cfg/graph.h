// A kernel's control flow with every call inlined, its loops, and the registers that matter.
//
//     node   instruction      next   targets   loop   needed on arrival
//      0     MOV R1, RZ        1                      R0
//      1     STS [R1], R2      2                 1    R0, R1     R2 is only data, so it is not
//      worked out 2     IADD3 R1, R1, 4   3                 1    R0, R1 3     ISETP P0, R1, R0  4
//      1    R0, R1 4     @P0 BRA 1         5       1         1    R0, R1, P0 5     EXIT kExit
#pragma once

#include <bitset>
#include <string>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "verify/cfg/kernel.h"
#include "verify/cfg/saved_words.h"

namespace doorbell::verify {

class RegisterSet {
 public:
  bool Has(const sass::RegisterId& id) const { return bits_[IndexOf(id)]; }
  void Set(const sass::RegisterId& id, bool member = true) { bits_[IndexOf(id)] = member; }
  // Returns whether it grew.
  bool Absorb(const RegisterSet& other) {
    const bool grows = (other.bits_ & ~bits_).any();
    bits_ |= other.bits_;
    return grows;
  }

 private:
  // 256 general registers, then room for 64 of each other file.
  static size_t IndexOf(const sass::RegisterId& id) {
    return id.number +
           (id.file == sass::Operand::Kind::kRegister ? 0 : 128 + 64 * static_cast<int>(id.file));
  }

  std::bitset<448> bits_;
};

// The values that a trace works out. Each takes in those before it.
enum class Followed {
  kAddresses,     // Those that decide an address, a branch or a barrier.
  kGlobalStores,  // What is stored to global memory.
  kAllValues,     // What is stored to shared memory too, and the operands of atomics and votes.
};

struct FlowGraph {
  static constexpr int kNone = -1;
  static constexpr int kExit = INT32_MAX;

  struct Node {
    int64_t at = 0;       // Its instruction.
    std::string problem;  // If not empty, it cannot be followed.
    int next = kNone;
    std::vector<int> targets;
    int loop = kNone;        // The head of the innermost loop that holds it; itself, for a head.
    int outer_loop = kNone;  // For a head, the loop around its own.
    // The registers that may decide an address or a branch, from here and from the next instruction
    // on.
    RegisterSet needed;
    bool result_is_needed = false;
    RegisterSet live;                    // The registers that anything may read from here on.
    std::vector<SavedWord> saved_words;  // If it saves registers on the stack, or restores them.
    bool is_between_signals = false;     // As in Access.
    // For a load whose value only starts a loop of compare-and-swap: the nodes that swap.
    std::vector<int> checking_swaps;

    // The nodes that it may lead to.
    std::vector<int> Edges() const;
  };

  // Throws Obstacle.
  FlowGraph(const Kernel& kernel, Followed followed, bool follows_relays = false);
  FlowGraph(const FlowGraph&) = delete;
  FlowGraph(FlowGraph&&) = default;

  // Every node is in the loop kNone.
  bool IsIn(int node, int loop) const;

  Followed followed;
  bool follows_relays;  // What is stored to shared memory or the stack is needed too.
  // Whether threads may order their accesses by a fence and a flag.
  bool may_signal = false;
  std::vector<Node> nodes;  // In reverse postorder: only a loop's edges lead backwards.
};

}  // namespace doorbell::verify
