#include "verify/control.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "encoder/sass/dependence.h"

namespace doorbell::verify {
namespace {

using sass::Op;
using sass::ScoreboardBit;
using sass::Timed;
using sass::Wait;

constexpr int kMostCounted = 63;

// Where a path from the producer has got to.
struct Path {
  int at = 0;
  int distance = 0;
  Wait awaited = Wait::kNothing;  // How far the producer is known to have got.
  // Scoreboards whose reaching zero shows that it has read its sources, or written its result.
  int shows_read = 0;
  int shows_written = 0;
  int too_young = 0;        // Those that were raised only a cycle ago.
  int followers = 0;        // Later instructions in its queue that raised its write scoreboard.
  bool guard_holds = true;  // Its guard has not been written since.

  friend auto operator<=>(const Path&, const Path&) = default;
};

class Search {
 public:
  Search(const Kernel& kernel, const std::vector<std::optional<Timed>>& code, int producer)
      : kernel_(kernel), code_(code), producer_(producer), first_(*code[producer]) {}

  std::optional<std::string> Run() {
    Path start{producer_, 0, first_.HasVariableLatency() ? Wait::kNothing : Wait::kResultWritten};
    Raise(start, first_.instruction.control, Wait::kSourcesRead, Wait::kResultWritten);
    start.guard_holds = !WritesGuard(first_);
    std::set<Path> seen;
    for (std::vector<Path> open = {start}; !open.empty();) {
      const Path last = open.back();
      open.pop_back();
      for (const int next : kernel_.successors[last.at]) {
        if (!code_[next]) continue;
        Path path = Arrive(last, next);
        if (auto hazard = Check(path)) return hazard;
        if (path.awaited == Wait::kResultWritten &&
            (path.distance == sass::kLongestLatency || first_.HasVariableLatency())) {
          continue;
        }
        Pass(path);
        if (seen.insert(path).second) open.push_back(path);
      }
    }
    return std::nullopt;
  }

 private:
  static void Raise(Path& path, const sass::Control& control, Wait by_read, Wait by_write) {
    const int before = path.shows_read | path.shows_written;
    if (by_read != Wait::kNothing) path.shows_read |= ScoreboardBit(control.read_barrier);
    if (by_write != Wait::kNothing) path.shows_read |= ScoreboardBit(control.write_barrier);
    if (by_write == Wait::kResultWritten) {
      path.shows_written |= ScoreboardBit(control.write_barrier);
    }
    path.too_young = path.shows_read & ~before;
  }

  bool WritesGuard(const Timed& timed) const {
    const sass::Operand& guard = first_.instruction.guard;
    return std::ranges::any_of(timed.uses, [&](const sass::RegisterUse& use) {
      return use.IsWrite() && use.id == sass::RegisterId{guard.kind, guard.value};
    });
  }

  Path Arrive(Path path, int next) const {
    const int stall = sass::CyclesOf(code_[path.at]->instruction);
    const int too_young = stall < sass::kScoreboardDelay ? path.too_young : 0;
    Await(path, code_[next]->instruction.control.wait_mask & ~too_young);
    path.at = next;
    path.distance = std::min(path.distance + stall, sass::kLongestLatency);
    path.too_young = 0;
    return path;
  }

  void Await(Path& path, int64_t scoreboards) const {
    if ((scoreboards & path.shows_read) != 0) {
      path.awaited = std::max(path.awaited, Wait::kSourcesRead);
    }
    const bool has_result = std::ranges::any_of(first_.uses, &sass::RegisterUse::IsWrite);
    if ((scoreboards & (has_result ? path.shows_written : path.shows_read)) != 0) {
      path.awaited = Wait::kResultWritten;
    }
  }

  std::optional<std::string> Check(const Path& path) const {
    const Timed& second = *code_[path.at];
    // No lane runs both.
    if (second.instruction.guard == !sass::kPt || first_.instruction.guard == !sass::kPt ||
        (path.guard_holds && second.instruction.guard == !first_.instruction.guard)) {
      return std::nullopt;
    }
    if (const int needed = sass::LeastDistance(first_, second); path.distance < needed) {
      return fmt::format("{} issues {} cycles after {}, but needs {}", kernel_.Describe(path.at),
                         path.distance, kernel_.Describe(producer_), needed);
    }
    if (path.awaited >= sass::WaitNeeded(first_, second) || IsKeptInOrder(second)) {
      return std::nullopt;
    }
    return fmt::format("{} does not wait for {}", kernel_.Describe(path.at),
                       kernel_.Describe(producer_));
  }

  // A later instruction of the same queue may overwrite a register with no wait, but not read it.
  bool IsKeptInOrder(const Timed& second) const {
    const auto reads_result = [&](const sass::RegisterUse& x) {
      return x.IsWrite() && std::ranges::any_of(second.uses, [&](const sass::RegisterUse& y) {
               return !y.IsWrite() && x.id == y.id;
             });
    };
    return std::ranges::none_of(first_.uses, reads_result) &&
           sass::ImpliedByOrder(first_, second, Wait::kResultWritten) >=
               sass::WaitNeeded(first_, second);
  }

  void Pass(Path& path) const {
    const Timed& second = *code_[path.at];
    const sass::Instruction& in = second.instruction;
    const uint8_t own = first_.instruction.control.write_barrier;
    if (WritesGuard(second)) path.guard_holds = false;
    if (!first_.HasVariableLatency()) return;
    if (in.op == Op::kDepbar && in.guard == sass::kPt) {
      const bool is_counted_out = in.number == own && path.followers >= in.number2;
      Await(path, in.number3 | (in.number2 == 0 || is_counted_out ? 1 << in.number : 0));
    }
    const Wait by_write = sass::ImpliedByOrder(first_, second, Wait::kResultWritten);
    if (kernel_.counts_scoreboards && by_write == Wait::kResultWritten &&
        in.control.write_barrier == own) {
      path.followers = std::min(path.followers + 1, kMostCounted);
    }
    Raise(path, in.control, sass::ImpliedByOrder(first_, second, Wait::kSourcesRead), by_write);
  }

  const Kernel& kernel_;
  const std::vector<std::optional<Timed>>& code_;
  int producer_;
  const Timed& first_;
};

}  // namespace

std::optional<std::string> FindHazard(const Kernel& kernel) {
  std::vector<std::optional<Timed>> code(kernel.code.size());
  for (std::vector<int> open = {0}; !open.empty() && !code.empty();) {
    const int at = open.back();
    open.pop_back();
    if (code[at] || !kernel.code[at]) continue;
    code[at].emplace(*kernel.code[at], kernel.target);
    open.insert(open.end(), kernel.successors[at].begin(), kernel.successors[at].end());
  }
  for (int at = 0; at < std::ssize(code); ++at) {
    if (!code[at]) continue;
    if (auto hazard = Search(kernel, code, at).Run()) return hazard;
  }
  return std::nullopt;
}

}  // namespace doorbell::verify
