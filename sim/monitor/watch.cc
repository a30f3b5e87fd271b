#include "sim/monitor/watch.h"

#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "sim/core/fault.h"

namespace doorbell::sim {

Watch::Watch(const Build& build, const Invocation& run)
    : build_(build), entry_(run.entry), launches_(build, run) {}

SentLaunch Watch::TakeLaunch() {
  const SentLaunch* launch = launches_.Next();
  if (launch == nullptr) {
    throw Fault(FaultKind::kBadSubmission, "it is not in the build's list of launches");
  }
  return *launch;
}

Monitor& Watch::BeginLaunch(const SentLaunch& launch) {
  const Manifest& manifest = build_.manifest;
  std::vector<Grant> grants;
  for (const PointerArgument& pointer : launch.pointers) {
    const PlacedBuffer& placed = manifest.buffers[pointer.bound->buffer];
    const auto& [buffer, base] = placed;
    // In a build whose verdict is `unknown`, not even this need be proved.
    if (pointer.bytes != 0 && !placed.region().Contains({base + pointer.offset, pointer.bytes})) {
      throw Fault(FaultKind::kBounds, fmt::format("its slice {} lies outside {} (bounds)",
                                                  pointer.bound->text, buffer.name));
    }
    Grant& grant = grants.emplace_back(Grant{{base + pointer.offset, pointer.bytes},
                                             pointer.bound->is_const || IsReadOnly(buffer.role),
                                             pointer.bound->text});
    if (StartsUndefined(buffer.role)) grant.undefined_buffer = pointer.bound->buffer;
    grant.buffer_base = base;
    if (!IsReadOnly(buffer.role) && buffer.elements) grant.ranged = &buffer;
  }
  const PlacedKernel& kernel = manifest.kernels[launch.kernel];
  if (kernel.globals.bytes != 0) {
    grants.push_back({kernel.globals, false, "the kernel's __device__ data"});
  }
  const auto is_open = [&](ObligationKind kind) {
    return manifest.verdict == Verdict::kUnknown ||
           FindAssumption(manifest.sites[launch.site].assumptions, kind) != nullptr;
  };
  const Checks checks{.race = is_open(ObligationKind::kRace),
                      .barrier = is_open(ObligationKind::kBarrier),
                      .control = is_open(ObligationKind::kControl),
                      .is_proved = std::ranges::none_of(kKernelObligations, is_open)};
  monitor_.BeginLaunch(std::move(grants),
                       uint64_t{kernel.shared_bytes} + launch.dynamic_shared_bytes, checks);
  return monitor_;
}

void Watch::Finish() const {
  const std::vector<PlacedBuffer>& buffers = build_.manifest.buffers;
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Buffer& buffer = buffers[i].buffer;
    if (buffer.role != Role::kOutput || buffer.entry.value_or(entry_) != entry_) continue;
    if (const auto byte = monitor_.FirstUnwritten(i, buffers[i].region().bytes)) {
      throw Fault(
          FaultKind::kInitialized,
          fmt::format("output {0} is not written in full: nothing wrote {0}{1} (initialized)",
                      buffer.name, buffer.type.IndexOfByte(*byte)));
    }
  }
}

}  // namespace doorbell::sim
