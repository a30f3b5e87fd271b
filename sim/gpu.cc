#include "sim/gpu.h"

#include <algorithm>
#include <utility>

#include "encoder/submit/channel_reader.h"
#include "sim/grid.h"

namespace doorbell::sim {
namespace {

// Launches run as late as the bytes allow, so that a missing wait shows.
class Gpu : public submit::Channel {
 public:
  Gpu(const Build& build, Memory& memory, uint64_t block_budget, Watch* watch,
      const Options& options)
      : manifest_(build.manifest),
        code_(build),
        memory_(memory),
        block_budget_(block_budget),
        watch_(watch),
        options_(options) {
    execution_.semaphores.resize(std::max(manifest_.regions.semaphores.bytes, kReportBytes));
  }

  void Launch(const submit::Qmd& qmd, const submit::Banks& banks) override {
    started_.push_back({execution_.sites.size(), qmd, banks});
    execution_.sites.push_back(qmd.site);
  }

  void WaitForIdle() override { awaited_ = started_.size(); }

  void InvalidateData() override {
    const bool all_awaited = awaited_ == started_.size();
    if (all_awaited) RunAwaited(/*sealed=*/true);
  }

  void Execute(const submit::Semaphore& semaphore) override {
    RunAwaited(/*sealed=*/false);
    uint8_t* word = &execution_.semaphores[semaphore.word.base - manifest_.regions.semaphores.base];
    const size_t payload_bytes = std::min<size_t>(semaphore.word.bytes, sizeof semaphore.payload);
    if ((semaphore.flags & submit::kRelease) == 0) {
      if (std::memcmp(word, &semaphore.payload, payload_bytes) == 0) return;
      throw Fault(
          fmt::format("the channel waits for ever on the semaphore at {:#x}", semaphore.word.base));
    }
    std::memcpy(word, &semaphore.payload, payload_bytes);
    if (semaphore.word.bytes == kReportBytes) Store(word + 8, clock_);
  }

  Execution Finish() {
    const auto done = Load<uint32_t>(execution_.semaphores.data());
    if (done != manifest_.submissions) {
      throw Fault(
          fmt::format("the semaphore ends at {}, not at {}, so the host would wait for ever", done,
                      manifest_.submissions));
    }
    if (!started_.empty()) {
      throw Fault(
          fmt::format("nothing waits for launch {} before the last release", started_[0].index));
    }
    if (watch_ != nullptr) watch_->Finish();
    return std::move(execution_);
  }

 private:
  struct Started {
    uint64_t index;
    submit::Qmd qmd;
    submit::Banks banks;
  };

  // If `sealed`, later launches are ordered after these and see their writes.
  void RunAwaited(bool sealed) {
    const bool alone = sealed && awaited_ == 1 && conflicts_.empty();
    for (size_t i = 0; i < awaited_; ++i) Run(started_[i], alone ? nullptr : &conflicts_);
    started_.erase(started_.begin(),
                   started_.begin() + static_cast<ptrdiff_t>(std::exchange(awaited_, 0)));
    if (sealed && !conflicts_.empty()) conflicts_.Clear();
  }

  void Run(const Started& launch, ConflictMonitor* conflicts) {
    conflicts_.BeginLaunch(launch.index);
    try {
      Monitor* monitor = watch_ != nullptr ? &watch_->BeginLaunch() : nullptr;
      clock_ += RunGrid(
          {code_, launch.qmd, launch.banks, memory_, conflicts, block_budget_, monitor, options_});
    } catch (const Fault& fault) {
      throw Fault(fmt::format("launch {}{}: {}", launch.index, Label(launch.qmd), fault.what()));
    }
  }

  std::string Label(const submit::Qmd& qmd) const {
    const auto kernel = std::ranges::find(manifest_.kernels, qmd.program_address,
                                          [](auto& k) { return k.code.base; });
    if (qmd.site >= manifest_.sites.size() || kernel == manifest_.kernels.end()) return "";
    const SiteLabel& site = manifest_.sites[qmd.site];
    return fmt::format(" ({} on line {}, kernel {})", site.name, site.line, kernel->name);
  }

  const Manifest& manifest_;
  Code code_;
  Memory& memory_;
  uint64_t block_budget_;
  Watch* watch_;
  const Options& options_;
  std::vector<Started> started_;
  size_t awaited_ = 0;  // How many of those a wait has followed.
  ConflictMonitor conflicts_;
  uint64_t clock_ = 0;
  Execution execution_;
};

}  // namespace

Execution Submit(const Build& build, Memory& memory, uint64_t block_budget, Watch* watch,
                 const Options& options) {
  Gpu gpu(build, memory, block_budget, watch, options);
  try {
    submit::ReadChannel(build, gpu);
  } catch (const Error& error) {
    throw Fault(error.what());
  }
  return gpu.Finish();
}

}  // namespace doorbell::sim
