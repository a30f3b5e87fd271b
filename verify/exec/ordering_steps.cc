#include "verify/exec/ordering_steps.h"

#include <algorithm>
#include <set>
#include <vector>

#include "encoder/sass/effects.h"
#include "verify/cfg/kernel.h"
#include "verify/exec/recorder.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

using sass::Instruction;
using sass::Op;

Fence FenceOf(const Instruction& membar) {
  const bool is_wide =
      membar.fence_scope == sass::FenceScope::kGpu || membar.fence_scope == sass::FenceScope::kSys;
  return {.releases = is_wide ? Strength::kDevice : Strength::kBlock,
          .acquires = Strength::kBlock,
          .is_sequential = membar.fence_kind == sass::FenceKind::kSequential};
}

// Whether the CCTL in hand completes a fence.sc of the device's scope. It does if that MEMBAR is
// the thread's last event, and the same threads come to both.
bool CompletesSequentialFence(Thread& thread) {
  Recorder& recorder = thread.recorder();
  const std::vector<Event>& events = recorder.trace.events;
  const auto* last = events.empty() ? nullptr : std::get_if<Fence>(&events.back());
  return last != nullptr && last->is_sequential && last->releases == Strength::kDevice &&
         last->loops == recorder.loops &&
         last->guard == recorder.paths.ToExpr(recorder.Reach(thread.state(), thread.guard()));
}

}  // namespace

void RecordFence(Thread& thread) {
  const Instruction& in = thread.instruction();
  Fence fence;
  if (in.op == Op::kMembar) {
    fence = FenceOf(in);
  } else if (in.cache_op == sass::CacheOp::kInvalidateAll) {
    fence = {.acquires = Strength::kDevice, .is_sequential = CompletesSequentialFence(thread)};
  } else {
    return;  // A prefetch.
  }
  fence.instruction = thread.index();
  thread.recorder().Add(std::move(fence), thread.state(), thread.guard());
}

int PackedWidthOf(const Instruction& in) {
  if (sass::MemoryUseOf(in)->touch != sass::Touch::kAtomic) return 0;
  switch (in.size) {
    case sass::kAtomicF16x2:
    case sass::kAtomicF16x4:
    case sass::kAtomicF16x8:
    case sass::kAtomicBf16x2:
    case sass::kAtomicBf16x4:
    case sass::kAtomicBf16x8:
      return 2;
    case sass::kAtomicF32x2:
    case sass::kAtomicF32x4:
      return 4;
    default:
      return 0;
  }
}

std::optional<Update> UpdateOf(Thread& thread) {
  const Instruction& in = thread.instruction();
  if (in.size != sass::kAtomicU32 && in.size != sass::kAtomicS32) return std::nullopt;
  const auto word = [&](const sass::Operand& operand) { return Wrapped(thread.Read(operand), 32); };
  switch (in.atomic) {
    case sass::kAtomicAdd:
      return Update{Update::Kind::kAdd, word(in.b)};
    case sass::kAtomicInc:
      return Update{Update::Kind::kIncrement, word(in.b)};
    case sass::kAtomicExchange:
      return Update{Update::Kind::kExchange, word(in.b)};
    case sass::kAtomicCas:
      return Update{Update::Kind::kSwap, word(in.c), word(in.b)};
    default:
      return std::nullopt;
  }
}

void StrengthenFirstGuess(Thread& thread, const FlowGraph::Node& node, const Access& swap) {
  const std::vector<FlowGraph::Node>& nodes = thread.context().graph.nodes;
  std::set<size_t> guesses;
  for (const FlowGraph::Node& load : nodes) {
    if (std::ranges::count(load.checking_swaps, &node - nodes.data()) > 0) guesses.insert(load.at);
  }
  std::vector<Event>& events = thread.recorder().trace.events;
  for (auto event = events.rbegin(); event != events.rend() && !guesses.empty(); ++event) {
    auto* load = std::get_if<Access>(&*event);
    if (load == nullptr || guesses.erase(load->instruction) == 0) continue;
    if (load->space == swap.space && load->source == swap.source && load->offset == swap.offset &&
        load->width == swap.width && !load->uses_read_only_cache) {
      load->strength = std::max(load->strength, swap.strength);
    }
  }
}

}  // namespace doorbell::verify
