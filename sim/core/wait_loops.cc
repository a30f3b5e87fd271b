#include "sim/core/wait_loops.h"

#include <algorithm>
#include <optional>
#include <set>
#include <span>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"

namespace doorbell::sim {
namespace {

using sass::Instruction;
using sass::Op;
using LoopBody = std::span<const std::optional<Instruction>>;

// In instructions. The first has room for a back-off. Within the second, ptxas may put a copy of
// the first poll ahead of its loop.
constexpr int64_t kLongestWaitLoop = 128;
constexpr int64_t kFarthestPeeledPoll = 16;

// What it does to memory that other threads can change.
std::optional<sass::MemoryUse> MutableUseOf(const Instruction& in) {
  const std::optional<sass::MemoryUse> use = sass::MemoryUseOf(in);
  return use && use->space != sass::Space::kConstant ? use : std::nullopt;
}

// Whether it only reads and runs atomics, and some of that may see another thread's write.
bool OnlyPolls(LoopBody body) {
  bool polls = false;
  for (const std::optional<Instruction>& in : body) {
    if (!in || in->op == Op::kBar || in->op == Op::kCall || in->op == Op::kLdgsts) return false;
    const std::optional<sass::MemoryUse> use = MutableUseOf(*in);
    if (use && use->touch == sass::Touch::kWrite) return false;
    polls |= use && (use->strength != sass::Strength::kWeak || in->op == Op::kLds);
  }
  return polls;
}

std::set<sass::RegisterId> WrittenIn(LoopBody body) {
  std::set<sass::RegisterId> written;
  for (const std::optional<Instruction>& in : body) {
    for (const sass::RegisterUse& use : sass::UsesOf(*in)) {
      if (use.IsWrite()) written.insert(use.id);
    }
  }
  return written;
}

bool HasFixedAddresses(LoopBody body) {
  std::set<sass::RegisterId> varying = WrittenIn(body);  // Those that may differ between trips.
  for (const std::optional<Instruction>& in : body) {
    const bool accesses = MutableUseOf(*in).has_value();
    const std::vector<sass::RegisterUse> uses = sass::UsesOf(*in);
    bool varies = accesses;
    for (const sass::RegisterUse& use : uses) {
      if (use.IsWrite() || !varying.contains(use.id)) continue;
      if (accesses && (use.operand == &Instruction::a || use.operand == &Instruction::base)) {
        return false;
      }
      varies = true;
    }
    for (const sass::RegisterUse& use : uses) {
      if (use.IsWrite() && varies) varying.insert(use.id);
      if (use.IsWrite() && !varies) varying.erase(use.id);
    }
  }
  return true;
}

// Whether a trip can tell how many came before it.
bool KeepsCount(LoopBody body) {
  std::set<sass::RegisterId> from_last_trip = WrittenIn(body);
  for (const std::optional<Instruction>& in : body) {
    if (in->special_register >= sass::kClock && in->special_register <= sass::kGlobalTimer + 1) {
      return true;
    }
    const std::vector<sass::RegisterUse> uses = sass::UsesOf(*in);
    for (const sass::RegisterUse& use : uses) {
      if (!use.IsWrite() && from_last_trip.contains(use.id)) return true;
    }
    for (const sass::RegisterUse& use : uses) from_last_trip.erase(use.id);
  }
  return false;
}

bool HasAtomic(LoopBody body) {
  return std::ranges::any_of(body, [](const std::optional<Instruction>& in) {
    const std::optional<sass::MemoryUse> use = MutableUseOf(*in);
    return use && use->touch == sass::Touch::kAtomic;
  });
}

void MarkSharedPoll(const sass::Code& code, int64_t top, int64_t at, std::vector<WaitRole>& roles) {
  roles[at] = WaitRole::kSharedPoll;
  const Instruction& poll = *code[at];
  for (int64_t before = std::max<int64_t>(top - kFarthestPeeledPoll, 0); before < top; ++before) {
    const std::optional<Instruction>& in = code[before];
    if (in && in->op == Op::kLds && in->a == poll.a && in->base == poll.base &&
        in->offset == poll.offset) {
      roles[before] = WaitRole::kSharedPoll;
    }
  }
}

// sm_86 has no instruction for mbarrier.test_wait. It loads the barrier's high word, and tests
// whether the top bit differs from a token's.
bool TestsArrivalPhase(const sass::Code& code, int64_t load) {
  constexpr int kDiffersUnderMask = 0x48;
  if (!code[load] || code[load]->op != Op::kLds || code[load]->size != sass::kB32) return false;
  const int64_t end = std::min<int64_t>(load + kFarthestPeeledPoll, std::ssize(code));
  return std::any_of(
      code.begin() + load, code.begin() + end, [&](const std::optional<Instruction>& in) {
        return in && in->op == Op::kLop3 && in->truth_table == kDiffersUnderMask &&
               in->b == sass::Imm(INT32_MIN) && (in->a == code[load]->d || in->c == code[load]->d);
      });
}

}  // namespace

std::vector<WaitRole> FindWaitRoles(const sass::Code& code) {
  std::vector<WaitRole> roles(code.size());
  const bool has_arrivals = std::ranges::any_of(code, [](const std::optional<Instruction>& in) {
    return in && in->atomic == sass::kAtomicArrive;
  });
  for (int64_t at = 0; has_arrivals && at < std::ssize(code); ++at) {
    if (TestsArrivalPhase(code, at)) roles[at] = WaitRole::kSharedPoll;
  }
  for (int64_t end = 0; end < std::ssize(code); ++end) {
    if (!code[end] || code[end]->op != Op::kBra) continue;
    const int64_t top = sass::TargetOf(*code[end], end);
    if (top < 0 || top >= end || end - top > kLongestWaitLoop) continue;
    const LoopBody body = LoopBody(code).subspan(top, end - top);
    if (!OnlyPolls(body) || !HasFixedAddresses(body)) continue;
    roles[end] = KeepsCount(body) ? WaitRole::kRepeat : WaitRole::kEndlessRepeat;
    // An atomic might change the word, so even a plain load would have stayed in the loop.
    if (HasAtomic(body)) continue;
    for (int64_t at = top; at < end; ++at) {
      if (code[at]->op == Op::kLds) MarkSharedPoll(code, top, at, roles);
    }
  }
  return roles;
}

}  // namespace doorbell::sim
