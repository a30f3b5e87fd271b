#include "encoder/submit/pushbuffer_writer.h"

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/int.h"
#include "encoder/submit/local_memory.h"
#include "encoder/submit/qmd.h"
#include "program/placement.h"

namespace doorbell::submit {
namespace {

uint32_t High(uint64_t value) { return value >> 32; }
uint32_t Low(uint64_t value) { return static_cast<uint32_t>(value); }

class Pushbuffer {
 public:
  Pushbuffer(const Manifest& manifest, Bytes& bytes) : manifest_(manifest), bytes_(bytes) {}

  void Open() {
    const Regions& regions = manifest_.regions;
    Send(kSetObject, {manifest_.target->compute_class});
    Send(kSharedWindowHigh, {High(regions.shared_window.base), Low(regions.shared_window.base)});
    Send(kLocalWindowHigh, {High(regions.local_window.base), Low(regions.local_window.base)});
    if (const auto& [base, bytes] = regions.local_memory; bytes != 0) {
      const uint64_t per_tpc = bytes / TpcCount(*manifest_.target) / kTpcGranule * kTpcGranule;
      Send(kLocalMemoryHigh, {High(base), Low(base)});
      Send(kLocalPerTpcHigh, {High(per_tpc), Low(per_tpc), 0xFF});
    }
    Send(kInvalidateSkedCaches, {0});
    Send(kInvalidateShaderCachesNoWfi, {kInstructionCache | kDataCache | kConstantCache});
  }

  // The QMD stamps the launch's end, since a stamp from here would have to wait for it.
  void StampStart(uint64_t index, bool after_barrier) {
    // The host does not see the engine's barrier, so it would stamp too early if it did not wait.
    Release(StartReportOffset(index), index, kTimestamp | (after_barrier ? kWaitFirst : 0U));
  }

  void Launch(uint64_t index, uint64_t qmd_address, bool is_sent, bool after_barrier,
              bool before_barrier) {
    if (manifest_.profiled) StampStart(index, after_barrier);
    // Every launch takes the same room, which keeps the patch table short. So this is always a data
    // word, and NOPs stand in for a barrier.
    Header(kIncrementing, 1, kSendPcasA);
    AppendBytes(bytes_, Int(qmd_address / kQmdAlignment).As<uint32_t>());
    if (is_sent) {
      Send(kSendSignalingPcas2B, {kInvalidateCopySchedule});
    } else {
      AppendBytes(bytes_, uint32_t{0});
    }
    if (!before_barrier) return AppendBytes(bytes_, std::array<uint32_t, 2>{});
    // NVK's barrier: the first waits for idle and flushes, the second drops stale data.
    Send(kInvalidateShaderCaches, {kFlushData | kDataCache});
    Send(kInvalidateShaderCachesNoWfi, {kDataCache});
  }

  void Close(uint64_t submissions_done) { Release(0, submissions_done, kWaitFirst); }

 private:
  void Header(HeaderOpcode opcode, uint32_t count, Method method) {
    const uint32_t subchannel = method == kSemaphoreAddressLow ? 0 : kComputeSubchannel;
    AppendBytes<uint32_t>(bytes_, opcode << kOpcodeShift | count << kCountShift |
                                      subchannel << kSubchannelShift | method / 4);
  }

  // To `method` and the ones that follow it.
  void Send(Method method, std::initializer_list<uint32_t> values) {
    if (values.size() == 1 && *values.begin() <= kMaxCount) {
      return Header(kImmediate, *values.begin(), method);
    }
    Header(kIncrementing, values.size(), method);
    for (const uint32_t value : values) AppendBytes(bytes_, value);
  }

  void Release(uint64_t offset, uint64_t payload, uint32_t flags) {
    const uint64_t address = manifest_.regions.semaphores.base + offset;
    Send(kSemaphoreAddressLow,
         {Low(address), High(address), Low(payload), High(payload), kRelease | flags});
  }

  const Manifest& manifest_;
  Bytes& bytes_;
};

uint64_t WordsFor(uint64_t launches, bool profiled, bool has_stacks) {
  const Manifest manifest{.profiled = profiled, .regions = {.local_memory = {0, has_stacks}}};
  Bytes bytes;
  Pushbuffer pushbuffer(manifest, bytes);
  pushbuffer.Open();
  for (uint64_t i = 0; i < launches; ++i) pushbuffer.Launch(i, 0, true, true, true);
  pushbuffer.Close(0);
  return bytes.size() / 4;
}

}  // namespace

std::vector<Submission> PlanSubmissions(uint64_t launches, bool profiled, uint64_t max_words,
                                        bool has_stacks) {
  const uint64_t frame = WordsFor(0, profiled, has_stacks);
  const uint64_t each = WordsFor(1, profiled, has_stacks) - frame;
  if (max_words < frame + each || max_words > kMaxSegmentWords) {
    throw Error(fmt::format("a submission takes {} to {} words", frame + each, kMaxSegmentWords),
                "USAGE");
  }
  const uint64_t room = (max_words - frame) / each;
  std::vector<Submission> submissions;
  for (uint64_t first = 0; first < launches || submissions.empty(); first += room) {
    submissions.push_back({first, std::min(room, launches - first)});
  }
  return submissions;
}

void WriteSubmissions(std::span<const Submission> submissions,
                      std::span<const uint64_t> qmd_addresses, Build& build,
                      const std::vector<bool>& overlaps, const std::vector<bool>& left_out) {
  const bool profiled = build.manifest.profiled;
  const uint64_t frame = WordsFor(0, profiled, true);
  build.pushbuffer.reserve(4 * (frame * submissions.size() +
                                (WordsFor(1, profiled, true) - frame) * qmd_addresses.size()));
  Pushbuffer pushbuffer(build.manifest, build.pushbuffer);
  uint64_t done = 0;
  for (const auto& [first, launches] : submissions) {
    const uint64_t start = build.pushbuffer.size();
    pushbuffer.Open();
    const uint64_t end = first + launches;
    const auto has_barrier = [&, begin = first](uint64_t i) {
      return i == begin || i == end || overlaps.empty() || !overlaps[i];
    };
    for (uint64_t i = first; i < end; ++i) {
      const bool is_sent = left_out.empty() || !left_out[i];
      pushbuffer.Launch(i, qmd_addresses[i], is_sent, has_barrier(i), has_barrier(i + 1));
    }
    pushbuffer.Close(++done);
    const uint64_t address = build.manifest.regions.pushbuffer.base + start;
    const uint64_t words = (build.pushbuffer.size() - start) / 4;
    if ((address & ~kEntryAddressMask) != 0 || words > kMaxSegmentWords) {
      throw Error(fmt::format("{} words at {:#x} do not fit in a GPFIFO entry", words, address),
                  "ENCODING");
    }
    AppendBytes<uint64_t>(build.gpfifo, address | words << kEntryLengthShift);
  }
}

}  // namespace doorbell::submit
