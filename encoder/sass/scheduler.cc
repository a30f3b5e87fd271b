#include "encoder/sass/scheduler.h"

#include <algorithm>

#include "encoder/sass/dependence.h"
#include "encoder/sass/table.h"

namespace doorbell::sass {
namespace {

constexpr int kLongestStall = 15;
// After a longer stall, another warp may as well go first.
constexpr int kLongestStallWithoutYield = 2;

// Instructions whose stalls must add up to `cycles`.
struct Gap {
  std::vector<int64_t> path;
  int cycles;
};

class Scheduler {
 public:
  explicit Scheduler(std::vector<Instruction> code) : code_(std::move(code)) {
    for (Instruction& instruction : code_) {
      instruction.control = {};
      stalls_.push_back(LeastDistance(instruction, {}));
    }
  }

  std::vector<Instruction> Run() {
    for (int64_t i = 0; i < std::ssize(code_); ++i) {
      if (HasVariableLatency(code_[i])) AssignScoreboard(i);
    }
    std::vector<Gap> gaps;
    for (int64_t i = 0; i < std::ssize(code_); ++i) {
      std::vector<int64_t> path = {i};
      CollectGaps(path, 0, gaps);
    }
    Widen(std::move(gaps));
    return SpellOutStalls();
  }

 private:
  // On each path, the first instruction that depends on `producer` waits for it.
  void AssignScoreboard(int64_t producer) {
    Instruction& first = code_[producer];
    const uint8_t bit = 1 << next_scoreboard_;
    bool awaited = false;
    std::vector<bool> seen(code_.size());
    for (std::vector<int64_t> open = Successors(first, producer); !open.empty();) {
      const int64_t at = open.back();
      open.pop_back();
      if (seen.at(at)) continue;
      seen[at] = true;
      Instruction& second = code_[at];
      // ptxas lets BAR issue over outstanding accesses, but why that is safe is not documented.
      const bool crosses_barrier = second.op == Op::kBar &&
                                   SpecOf(first.op).pipe == Pipe::kMemory &&
                                   first.descriptor.kind == Operand::Kind::kNone;
      if (crosses_barrier || WaitNeeded(first, second) != Wait::kNothing) {
        second.control.wait_mask |= bit;
        awaited = true;
      } else {
        std::ranges::copy(Successors(second, at), std::back_inserter(open));
      }
    }
    if (!awaited) return;
    const bool has_result = first.d.kind != Operand::Kind::kNone;
    (has_result ? first.control.write_barrier : first.control.read_barrier) = next_scoreboard_;
    next_scoreboard_ = (next_scoreboard_ + 1) % kScoreboards;
  }

  // `path` runs from a producer, and its stalls add up to `distance` before the last.
  void CollectGaps(std::vector<int64_t>& path, int distance, std::vector<Gap>& gaps) const {
    const Instruction& first = code_[path.front()];
    const int raised = std::min(first.control.write_barrier, first.control.read_barrier);
    distance += stalls_[path.back()];
    for (const int64_t next : Successors(code_[path.back()], path.back())) {
      const Instruction& second = code_.at(next);
      const bool waits = (second.control.wait_mask >> raised & 1) != 0;
      const int needed = std::max(LeastDistance(first, second), waits ? kScoreboardDelay : 0);
      if (distance < needed) gaps.push_back({path, needed});
      if (std::max(distance, needed) >= kLongestLatency) continue;
      path.push_back(next);
      CollectGaps(path, std::max(distance, needed), gaps);
      path.pop_back();
    }
  }

  // Each gap is widened at its end, and earlier ends go first, so no cycle is spent twice.
  void Widen(std::vector<Gap> gaps) {
    std::ranges::stable_sort(gaps, {}, [](const Gap& gap) { return gap.path.back(); });
    for (auto& [path, missing] : gaps) {
      for (const int64_t at : path) missing -= stalls_[at];
      // NOPs after a branch would not lie on its taken path.
      const int64_t last = code_[path.back()].op == Op::kBra ? path.back() - 1 : path.back();
      if (missing > 0) stalls_[last] += missing;
    }
  }

  std::vector<Instruction> SpellOutStalls() const {
    std::vector<Instruction> spelled;
    std::vector<int64_t> moved_to;
    for (size_t i = 0; i < code_.size(); ++i) {
      moved_to.push_back(std::ssize(spelled));
      for (int left = stalls_[i]; left > 0; left -= kLongestStall) {
        Control& control =
            spelled.emplace_back(left == stalls_[i] ? code_[i] : Instruction{}).control;
        control.stall = std::min(left, kLongestStall);
        control.yields = control.stall > kLongestStallWithoutYield;
      }
    }
    for (int64_t i = 0; i < std::ssize(code_); ++i) {
      if (code_[i].op != Op::kBra) continue;
      const int64_t target = moved_to[Successors(code_[i], i).back()];
      spelled[moved_to[i]].number = (target - moved_to[i] - 1) * kWordBytes;
    }
    return spelled;
  }

  std::vector<Instruction> code_;
  std::vector<int> stalls_;
  uint8_t next_scoreboard_ = 0;
};

}  // namespace

std::vector<Instruction> SetControlCodes(std::vector<Instruction> code) {
  return Scheduler(std::move(code)).Run();
}

}  // namespace doorbell::sass
