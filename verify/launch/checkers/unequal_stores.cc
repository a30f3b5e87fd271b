#include "verify/launch/checkers/unequal_stores.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/argument.h"
#include "program/target/target.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

// Two values of one bit agree on half of all samples.
constexpr uint64_t kSamples = 16;

// One step of SplitMix64.
uint64_t Mixed(uint64_t hash, Int part) {
  hash = (hash ^ part.LowBits()) + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

// One thread's replay, with a sample for each value that it did not work out. Two runs give equal
// samples to values that may well be equal.
class SampledRun {
 public:
  // `block` tells apart the shared memory of blocks, and `thread` what no two threads share.
  SampledRun(const LaunchInputs& inputs, Trace run, Int block, Int thread)
      : inputs_(inputs), run_(std::move(run)), block_(block), thread_(thread) {
    for (const auto& [variable, value] : run_.opaque) in_order_.emplace(value.ordinal, variable);
    for (const Access& access : run_.accesses()) {
      for (int word = 0; word < std::ssize(access.loaded); ++word) {
        for (const Variable& variable : access.loaded[word].Variables()) {
          loads_.try_emplace(variable, &access, 4 * word);
        }
      }
      if (access.Reads()) {
        const Int whose = access.space == Space::kShared ? block_ : 0;
        places_read_ = Mixed(Mixed(places_read_, whose), access.offset.Evaluate());
      }
      shares_data_ |=
          access.space == Space::kShared && access.Writes() &&
          (access.stored.empty() || !std::ranges::all_of(access.stored, &Expr::IsConstant));
    }
  }

  // The bytes of its last access, a store, by their offsets plus `shift`.
  std::map<Int, uint8_t> Stored(uint64_t sample, Int shift) const {
    Assignment values;
    for (const auto& [ordinal, variable] : in_order_) {
      const auto [least, most] = variable.range();
      values[variable] = least + Int(HashOf(variable, sample, values)) % (most - least + 1);
    }
    const Access& store = run_.accesses().back();
    std::map<Int, uint8_t> bytes;
    for (int byte = 0; byte < store.width && !store.stored.empty(); ++byte) {
      bytes[store.offset.constant() + shift + byte] =
          store.stored[byte / 4].Evaluate(values).LowBits() >> byte % 4 * 8;
    }
    return bytes;
  }

 private:
  uint64_t HashOf(const Variable& variable, uint64_t hash, const Assignment& values) const {
    if (const auto found = run_.derivations.find(variable); found != run_.derivations.end()) {
      const auto& [kind, operation, inputs] = found->second;
      std::vector<uint32_t> words;
      words.reserve(inputs.size());
      for (const Expr& input : inputs) words.push_back(input.Evaluate(values).LowBits());
      if (kind == Derivation::Kind::kCommutative) std::sort(words.begin(), words.begin() + 2);
      for (const uint32_t word : words) hash = Mixed(hash, word);
      return Mixed(hash, operation);
    }
    if (const auto load = loads_.find(variable); load != loads_.end()) {
      return HashOfLoad(*load->second.first, load->second.second, hash, values);
    }
    const OpaqueValue& value = run_.opaque.at(variable);
    // The order of the inputs follows their names, which two runs need not share.
    uint64_t inputs = 0;
    for (const Variable& input : value.depends_on) inputs += Mixed(0, Expr(input).Evaluate(values));
    return Mixed(Mixed(hash, inputs), value.scope == SharedBy::kThread ? places_read_ : 0);
  }

  uint64_t HashOfLoad(const Access& load, int first, uint64_t hash,
                      const Assignment& values) const {
    const Int offset = load.offset.Evaluate(values) + first;
    if (load.touch == Touch::kAtomic) hash = Mixed(hash, thread_);
    if (load.space == Space::kGlobal) {
      const Argument& pointer = inputs_.arguments[load.source];
      return Mixed(Mixed(hash, pointer.bound->buffer), pointer.value.Evaluate() + offset);
    }
    if (load.space == Space::kShared && !shares_data_) return hash;
    if (load.space == Space::kShared) {
      hash = Mixed(Mixed(hash, block_), load.clock[kPhase].Evaluate(values));
    }
    if (load.space == Space::kLocal) hash = Mixed(hash, thread_);
    return Mixed(Mixed(Mixed(hash, static_cast<int>(load.space)), load.source), offset);
  }

  const LaunchInputs& inputs_;
  Trace run_;
  Int block_;
  Int thread_;
  std::map<size_t, Variable> in_order_;
  std::map<Variable, std::pair<const Access*, int>> loads_;  // With the word's first byte.
  // What is not worked out at all, such as a matrix product, differs only if the loads do.
  uint64_t places_read_ = 0;
  bool shares_data_ = false;  // It stores something other than numbers in shared memory.
};

// Whether the blocks of the two threads read other bytes, and so may fill shared memory otherwise.
bool BlocksReadOtherBytes(const Trace& trace, const Assignment& values, const Assignment& others) {
  Substitution ours;
  Substitution theirs;
  for (const Variable& digit : trace.threads.block_digits) {
    ours[digit] = Expr(digit).Evaluate(values);
    theirs[digit] = Expr(digit).Evaluate(others);
  }
  return std::ranges::any_of(trace.accesses(), [&](const Access& access) {
    return access.space == Space::kGlobal && access.Reads() &&
           access.offset.Substitute(ours) != access.offset.Substitute(theirs);
  });
}

// A replay has one thread, so it takes the result of a shuffle to be that thread's alone. But lanes
// that have exchanged their values may agree, in ways that were not proved.
bool MayHaveExchanged(const TracedLaunch& launch, const Assignment& values,
                      const Assignment& others) {
  const Trace& trace = launch.trace;
  uint64_t exchanged = 0;  // Bits of a lane's number.
  for (const auto& [variable, value] : trace.opaque) {
    // The result of a shuffle depends on the lane that it reads, which follows the lane's own.
    const auto is_input = [&inputs = value.depends_on](auto& digit) {
      return inputs.contains(digit);
    };
    if (value.scope != SharedBy::kWarp ||
        std::ranges::none_of(trace.threads.lane_digits, is_input)) {
      continue;
    }
    const auto found = trace.derivations.find(variable);
    exchanged |= found != trace.derivations.end() ? found->second.operation : kWarpSize - 1;
  }
  const Expr lane = trace.threads.ids.Linear(launch.inputs.block) % kWarpSize;
  const uint64_t differing = lane.Evaluate(values).LowBits() ^ lane.Evaluate(others).LowBits();
  return differing != 0 && (differing & ~exchanged) == 0;
}

}  // namespace

bool StoreOtherBytes(const TracedLaunch& launch, const AccessPair& pair, const Assignment& values,
                     const Assignment& others, const ChosenBytes& chosen) {
  if (MayHaveExchanged(launch, values, others)) return false;
  const TracedLaunch with_values{launch.inputs, launch.trace, launch.replayer_with_values};
  std::optional<Trace> ours = with_values.ReplayUpTo(pair.a, values, chosen);
  std::optional<Trace> theirs = with_values.ReplayUpTo(pair.b, others, chosen);
  if (!ours || !theirs) return false;
  const LaunchInputs inputs = launch.inputs.At(values);
  const SampledRun first(inputs, std::move(*ours), 0, 0);
  const SampledRun second(inputs, std::move(*theirs),
                          BlocksReadOtherBytes(launch.trace, values, others) ? 1 : 0, 1);
  for (uint64_t sample = 0; sample < kSamples; ++sample) {
    const std::map<Int, uint8_t> bytes = first.Stored(sample, 0);
    const std::map<Int, uint8_t> more = second.Stored(sample, pair.overlay.gap.Evaluate(values));
    const auto differs = [&](const auto& byte) {
      return bytes.contains(byte.first) && bytes.at(byte.first) != byte.second;
    };
    if (std::ranges::any_of(more, differs)) return true;
  }
  return false;
}

}  // namespace doorbell::verify
