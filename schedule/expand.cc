#include "schedule/expand.h"

#include "base/int.h"
#include "program/argument.h"

namespace doorbell::schedule {
namespace {

void AddTo(Bytes& block, Slot slot, uint64_t amount) {
  if (block.size() < slot.position + slot.width) block.resize(slot.position + slot.width);
  const uint64_t value = LoadUnsigned(&block[slot.position], slot.width) + amount;
  std::memcpy(&block[slot.position], &value, slot.width);
}

class Expander {
 public:
  Expander(const Node& tree, std::span<const uint64_t> addresses, const LaunchVisitor& visit)
      : visit_(visit) {
    for (const LaunchTemplate* launch : Templates(tree)) {
      Bytes& block = blocks_.emplace_back();
      for (const Patch& patch : launch->patches) {
        AddTo(block, patch.slot, (patch.buffer ? addresses[*patch.buffer] : 0) + patch.value);
      }
    }
  }

  // Takes the ordinal of the node's first template, and returns the one after its last.
  size_t Walk(const Node& node, size_t depth, size_t ordinal) {
    if (const auto* launch = std::get_if<LaunchTemplate>(&node)) {
      visit_(*launch, blocks_[ordinal++], iteration_);
    } else if (const auto* append = std::get_if<Append>(&node)) {
      for (const Node& part : append->parts) ordinal = Walk(part, depth, ordinal);
    } else if (const auto* repeat = std::get_if<Repeat>(&node)) {
      const size_t first = ordinal;
      Int& counter = iteration_[RepeatCounter(depth, repeat->count)];
      for (counter = 0; counter < repeat->count; counter += 1) {
        ordinal = Walk(*repeat->body, depth + 1, first);
        Advance(*repeat, first, 1);
      }
      Advance(*repeat, first, -repeat->count.LowBits());  // For the next copy of this repeat.
    }
    return ordinal;
  }

 private:
  void Advance(const Repeat& repeat, size_t first, uint64_t iterations) {
    for (const Adjustment& adjustment : repeat.adjustments) {
      AddTo(blocks_[first + adjustment.launch], adjustment.slot, iterations * adjustment.delta);
    }
  }

  const LaunchVisitor& visit_;
  std::vector<Bytes> blocks_;  // Each template's parameters at the current iteration.
  Assignment iteration_;
};

}  // namespace

void Expand(const Node& tree, std::span<const uint64_t> buffer_addresses,
            const LaunchVisitor& visit) {
  Expander(tree, buffer_addresses, visit).Walk(tree, 0, 0);
}

}  // namespace doorbell::schedule
