#include "verify/launch/checkers/signal_use.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "program/expr/expr.h"
#include "verify/launch/checkers/handoffs.h"
#include "verify/ledger/obstacle.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

bool PutsZero(const Access& write) {
  if (write.update) {
    return write.update->kind != Update::Kind::kIncrement && write.update->operand.Is(0);
  }
  return !write.stored.empty() && std::ranges::all_of(write.stored, [&](const Expr& word) {
    return Wrapped(word, 8 * std::min(write.width, 4)).Is(0);
  });
}

Trace WithoutHandedReads(const Trace& trace, size_t argument, const Handoffs& handoffs) {
  Trace rest = trace;
  for (size_t i = 0; i < trace.events.size(); ++i) {
    const auto* read = std::get_if<Access>(&trace.events[i]);
    if (read != nullptr && read->space == Space::kGlobal && read->source == argument &&
        read->Reads() && handoffs.IsWrittenBefore(*read)) {
      std::get<Access>(rest.events[i]).used = {0, -1};
    }
  }
  return rest;
}

}  // namespace

std::set<size_t> SignalArguments(const Trace& trace) {
  std::set<size_t> arguments;
  for (const Access& access : trace.accesses()) {
    if (trace.may_signal && access.space == Space::kGlobal && access.IsStrong() &&
        access.Writes()) {
      arguments.insert(access.source);
    }
  }
  return arguments;
}

bool EndsAtZero(const TracedLaunch& launch, size_t argument, Solver& solver) {
  const TracedLaunch valued = launch.with_values();
  const Storage& storage = launch.inputs.StorageOf(argument);
  std::optional<Handoffs> handoffs;
  for (const Access& write : valued.trace.accesses()) {
    if (write.space != Space::kGlobal || !write.Writes() ||
        &launch.inputs.StorageOf(write.source) != &storage || PutsZero(write)) {
      continue;
    }
    if (!storage.starts_at_zero) return false;
    if (!handoffs) handoffs.emplace(valued, solver);
    if (!handoffs->IsUndone(write)) return false;
  }
  return storage.starts_at_zero ||
         FindSliceUse(launch, argument, /*finely=*/false, solver).must_write == WholeSlice();
}

SliceUse FindSliceUseWithHandoffs(const TracedLaunch& launch, size_t argument, bool finely,
                                  Solver& solver) {
  SliceUse use = FindSliceUse(launch, argument, finely, solver);
  const bool wants_reads = !use.may_write.empty() && !use.may_read.empty();
  const bool wants_writes = !use.may_write.empty() && use.must_write != WholeSlice();
  if (!(wants_reads || wants_writes) ||
      std::ranges::none_of(launch.inputs.storages, &Storage::starts_at_zero)) {
    return use;
  }
  try {
    const TracedLaunch valued = launch.with_values();
    const Handoffs handoffs(valued, solver);
    const auto use_in = [&](const Trace& trace) {
      return FindSliceUse({valued.inputs, trace, valued.replayer}, argument, finely, solver);
    };
    if (wants_reads) {
      use.may_read = use_in(WithoutHandedReads(valued.trace, argument, handoffs)).may_read;
    }
    if (wants_writes) use.must_write = use_in(handoffs.WithStoresOfLastBlocks()).must_write;
  } catch (const Obstacle&) {
    // What was found without values stands.
  }
  return use;
}

}  // namespace doorbell::verify
