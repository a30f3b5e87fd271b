#include "verify/exec/state.h"

namespace doorbell::verify {
namespace {

// A counter's id holds, from its high bits down: its object, what it counts, and one more than the
// object that it is published at, or 0.
constexpr int64_t kNumbers = 1 << 24;
constexpr int64_t kObjects = 1 << 30;

int64_t Packed(const SyncObject& object) {
  return static_cast<int64_t>(object.kind) * kNumbers + object.number;
}

SyncObject Unpacked(int64_t packed) {
  return {static_cast<SyncObject::Kind>(packed / kNumbers),
          static_cast<uint32_t>(packed % kNumbers)};
}

}  // namespace

RegisterId IdOf(const Counter& counter) {
  const int64_t counted = 2 * Packed(counter.object) + static_cast<int64_t>(counter.counts);
  return {sass::Operand::Kind::kNone,
          counted * kObjects + (counter.published_at ? Packed(*counter.published_at) + 1 : 0)};
}

Counter CounterOf(const RegisterId& id) {
  const int64_t counted = id.number / kObjects;
  const int64_t published = id.number % kObjects;
  return {Unpacked(counted / 2), static_cast<Counter::Counts>(counted % 2),
          published != 0 ? std::optional(Unpacked(published - 1)) : std::nullopt};
}

State::State(const std::vector<Counter>& counters) {
  for (const Counter& counter : counters) registers[IdOf(counter)] = 0;
}

Clock State::clock() const {
  Clock clock;
  // The counters sort before the registers.
  for (auto held = registers.begin(); held != registers.end() && IsClock(held->first); ++held) {
    clock.Set(CounterOf(held->first), held->second);
  }
  return clock;
}

}  // namespace doorbell::verify
