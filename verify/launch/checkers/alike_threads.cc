#include "verify/launch/checkers/alike_threads.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/int.h"
#include "base/scoped.h"
#include "program/target/target.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// Bits of a lane's number.
using LaneBits = size_t;

class Likeness {
 public:
  explicit Likeness(const TracedLaunch& launch) : trace_(launch.trace) {
    const Threads& threads = trace_.threads;
    const Expr linear = threads.ids.Linear(launch.inputs.block);
    for (const Variable& digit : threads.lane_digits) {
      const Int weight = linear.CoefficientOf(digit);
      const bool is_bit = digit.range() == Interval{0, 1} && weight > 0 && kWarpSize % weight == 0;
      lane_bits_[digit] = weight.As<LaneBits>();
      lanes_are_bits_ = lanes_are_bits_ && is_bit && weight < kWarpSize;
    }
    for (const Variable& digit : Joined(threads.block_digits, threads.thread_digits)) {
      summaries_[digit].digits = {digit};
    }
    // In the order in which they were made, so that a long chain needs no deep recursion.
    std::map<size_t, Variable> in_order;
    for (const auto& [variable, value] : trace_.opaque) in_order.emplace(value.ordinal, variable);
    for (const auto& [ordinal, variable] : in_order) summaries_[variable] = Summarise(variable);
  }

  std::vector<Variable> DigitsThatDecide(const Expr& word) {
    Summary summary;
    Add(word.Variables(), summary);
    std::erase_if(summary.digits, [&](const Variable& digit) {
      return summary.shuffles && lanes_are_bits_ && lane_bits_.contains(digit) &&
             Reduced(InLane(word, 0), 32) == Reduced(InLane(word, lane_bits_.at(digit)), 32);
    });
    return {summary.digits.begin(), summary.digits.end()};
  }

 private:
  struct Summary {
    std::set<Variable> digits;  // Those that it may vary with.
    bool shuffles = false;      // It is derived from a butterfly.
  };

  void Add(const std::set<Variable>& inputs, Summary& summary) const {
    for (const Variable& input : inputs) {
      const auto found = summaries_.find(input);
      if (found == summaries_.end()) continue;
      summary.digits.insert(found->second.digits.begin(), found->second.digits.end());
      summary.shuffles |= found->second.shuffles;
    }
  }

  const Derivation* DerivationOf(const Variable& variable) const {
    const auto found = trace_.derivations.find(variable);
    const bool is_within_warp =
        found != trace_.derivations.end() && found->second.kind != Derivation::Kind::kAnyInBlock;
    return is_within_warp ? &found->second : nullptr;
  }

  Summary Summarise(const Variable& variable) const {
    Summary summary;
    if (const Derivation* derivation = DerivationOf(variable)) {
      for (const Expr& input : derivation->inputs) Add(input.Variables(), summary);
      if (derivation->kind != Derivation::Kind::kButterfly) return summary;
      summary.shuffles = true;
      if (lanes_are_bits_) return summary;
    }
    const OpaqueValue& value = trace_.opaque.at(variable);
    Add(value.depends_on, summary);
    const Threads& threads = trace_.threads;
    if (value.scope < SharedBy::kAll) {
      summary.digits.insert(threads.block_digits.begin(), threads.block_digits.end());
    }
    for (const Variable& digit : threads.thread_digits) {
      // Where a warp is not a set of digits, any digit may lead to another warp.
      const bool stays_in_warp = lanes_are_bits_ && lane_bits_.contains(digit);
      if (value.scope < (stays_in_warp ? SharedBy::kWarp : SharedBy::kBlock)) {
        summary.digits.insert(digit);
      }
    }
    return summary;
  }

  // `expr` as the lane has it whose number differs from the thread's own by `flipped`.
  Expr InLane(const Expr& expr, LaneBits flipped) {
    Substitution values;
    for (const Variable& variable : expr.Variables()) {
      const std::pair key(variable, flipped);
      if (!in_lane_.contains(key)) in_lane_.emplace(key, VariableInLane(variable, flipped));
      values[variable] = in_lane_.at(key);
    }
    return expr.Substitute(values);
  }

  Expr VariableInLane(const Variable& variable, LaneBits flipped) {
    if (const auto bit = lane_bits_.find(variable); bit != lane_bits_.end()) {
      return (flipped & bit->second) != 0 ? 1 - Expr(variable) : variable;
    }
    if (!trace_.opaque.contains(variable)) return variable;
    const Summary& summary = summaries_.at(variable);
    const Derivation* derivation = DerivationOf(variable);
    if (derivation == nullptr || !summary.shuffles || depth_ > kDeepest) {
      LaneBits that_matter = 0;
      for (const auto& [digit, bit] : lane_bits_) {
        if (summary.digits.contains(digit)) that_matter |= bit;
      }
      return Variable(fmt::format("{} ^ {}", variable.name(), flipped & that_matter),
                      variable.range());
    }
    const Scoped deeper(depth_, depth_ + 1);
    if (derivation->kind != Derivation::Kind::kButterfly) {
      return Applied(*derivation, flipped, variable.range());
    }
    const Expr& input = derivation->inputs.front();
    const Expr theirs = InLane(input, flipped ^ derivation->operation);
    // The result is congruent to the input, and takes the input's range if that is narrow.
    const Int least = variable.range().least;
    return Wrapped(theirs - least, 32) + least;
  }

  // One variable for each function and list of inputs.
  Expr Applied(const Derivation& function, LaneBits flipped, Interval range) {
    std::vector<size_t> key = {function.operation};
    for (const Expr& input : function.inputs) {
      const Expr word = Reduced(InLane(input, flipped), 32);
      key.push_back(numbers_.try_emplace(word, numbers_.size()).first->second);
    }
    if (function.kind == Derivation::Kind::kCommutative && key[1] > key[2]) {
      std::swap(key[1], key[2]);
    }
    const size_t number = applications_.try_emplace(key, applications_.size()).first->second;
    return Variable(fmt::format("result {}", number), range);
  }

  static constexpr int kDeepest = 64;

  const Trace& trace_;
  std::map<Variable, LaneBits> lane_bits_;
  bool lanes_are_bits_ = true;
  std::map<Variable, Summary> summaries_;
  std::map<std::pair<Variable, LaneBits>, Expr> in_lane_;
  std::map<Expr, size_t, ExprOrder> numbers_;
  std::map<std::vector<size_t>, size_t> applications_;
  int depth_ = 0;
};

}  // namespace

std::vector<Variable> DigitsThatDecide(const TracedLaunch& launch, const Expr& word) {
  return Likeness(launch).DigitsThatDecide(word);
}

}  // namespace doorbell::verify
