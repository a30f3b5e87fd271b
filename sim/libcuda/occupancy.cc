#include "sim/libcuda/occupancy.h"

#include <algorithm>
#include <array>

#include "base/bytes.h"
#include "program/target/target.h"
#include "sim/libcuda/context_options.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/libraries.h"

namespace doorbell::libcuda {
namespace {

constexpr uint64_t kSharedGranule = 128;

// Each quarter of a multiprocessor gives its own warps registers, 256 at a time.
uint32_t WarpsThatRegistersAllow(const Image& image) {
  const uint64_t per_warp = AlignUp(kWarpSize * uint64_t{std::max(image.registers, 1U)}, 256);
  return TheDriver().target->max_registers_per_block / 4 / per_warp * 4;
}

uint64_t SharedBytesPerSm() {
  return TheDriver().target->max_shared_bytes + TheDriver().target->reserved_shared_bytes;
}

// A multiprocessor splits its memory into shared memory and cache at one of a few sizes.
uint64_t CarveoutThatHolds(uint64_t bytes) {
  for (const uint64_t kib : {0, 8, 16, 32, 64, 100, 132, 164, 196}) {
    if (bytes <= kib << 10) return kib << 10;
  }
  return SharedBytesPerSm();
}

uint64_t PreferredCarveout(const Function& function) {
  // By CUfunc_cache: no preference, shared memory, cache, and equal parts.
  constexpr std::array kPercentages = {100, 100, 0, 50};
  const int preference = function.cache_preference != 0
                             ? function.cache_preference
                             : OptionsOf(function.context).cache_preference;
  const int percentage = function.carveout >= 0 ? function.carveout : kPercentages.at(preference);
  return CarveoutThatHolds(SharedBytesPerSm() * percentage / 100);
}

CUresult GetResidentBlocks(const char* symbol, int* blocks, CUfunction function, int threads,
                           size_t shared_bytes, unsigned flags) {
  return Call(symbol, Kind::kWork, [&] {
    Expect(threads > 0 && flags <= 1);
    Pointee(blocks) = static_cast<int>(ResidentBlocks(FunctionAt(function), threads, shared_bytes));
  });
}

// The largest block that fills a multiprocessor best.
CUresult SuggestBlock(const char* symbol, int* grid, int* block, CUfunction handle,
                      CUoccupancyB2DSize shared_bytes_of, size_t shared_bytes, int limit,
                      unsigned flags) {
  return Call(symbol, Kind::kWork, [&] {
    Expect(limit >= 0 && flags <= 1);
    const Function& function = FunctionAt(handle);
    const uint32_t most =
        std::min<uint32_t>(MaxThreads(*function.image), limit == 0 ? UINT32_MAX : limit);
    uint32_t best_threads = 0;
    uint32_t best_blocks = 0;
    for (uint32_t whole = AlignUp(most, kWarpSize); whole > 0; whole -= kWarpSize) {
      const uint32_t threads = std::min(whole, most);
      if (shared_bytes_of != nullptr) shared_bytes = shared_bytes_of(static_cast<int>(threads));
      const uint32_t blocks = ResidentBlocks(function, threads, shared_bytes);
      if (blocks * threads <= best_blocks * best_threads) continue;
      best_threads = threads;
      best_blocks = blocks;
    }
    Pointee(grid) = static_cast<int>(best_blocks * TheDriver().target->max_sms);
    Pointee(block) = static_cast<int>(best_threads);
  });
}

}  // namespace

uint32_t ThreadsThatRegistersAllow(const Image& image) {
  return std::min(WarpsThatRegistersAllow(image) * kWarpSize, TheDriver().target->max_threads);
}

uint32_t ResidentBlocks(const Function& function, uint32_t threads, uint64_t dynamic_shared_bytes) {
  const Target& target = *TheDriver().target;
  const Image& image = *function.image;
  if (threads > target.max_threads || dynamic_shared_bytes > function.max_dynamic_shared_bytes) {
    return 0;
  }
  const uint32_t warps = AlignUp(threads, kWarpSize) / kWarpSize;
  const uint64_t shared_bytes = AlignUp(
      target.reserved_shared_bytes + image.shared_bytes + dynamic_shared_bytes, kSharedGranule);
  const uint64_t carveout = std::max(PreferredCarveout(function), CarveoutThatHolds(shared_bytes));
  uint32_t blocks =
      std::min({target.max_resident_blocks,
                std::min(target.max_resident_warps, WarpsThatRegistersAllow(image)) / warps,
                static_cast<uint32_t>(carveout / shared_bytes)});
  // From sm_90 on, blocks share two named barriers for each block that could be resident.
  if (target.sm >= 90 && image.barriers != 0) {
    blocks = std::min(blocks, 2 * target.max_resident_blocks / image.barriers);
  }
  return blocks;
}

extern "C" {

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, CUfunction function, int threads,
                                                     size_t shared_bytes) {
  return GetResidentBlocks(__func__, blocks, function, threads, shared_bytes, 0);
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, CUfunction function,
                                                              int threads, size_t shared_bytes,
                                                              unsigned flags) {
  return GetResidentBlocks(__func__, blocks, function, threads, shared_bytes, flags);
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* block, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_of, size_t shared_bytes,
                                          int limit) {
  return SuggestBlock(__func__, grid, block, function, shared_bytes_of, shared_bytes, limit, 0);
}

CUresult cuOccupancyMaxPotentialBlockSizeWithFlags(int* grid, int* block, CUfunction function,
                                                   CUoccupancyB2DSize shared_bytes_of,
                                                   size_t shared_bytes, int limit, unsigned flags) {
  return SuggestBlock(__func__, grid, block, function, shared_bytes_of, shared_bytes, limit, flags);
}

// As in cuda_occupancy.h, this does not take off the memory that each block has reserved.
CUresult cuOccupancyAvailableDynamicSMemPerBlock(size_t* bytes, CUfunction handle, int blocks,
                                                 int threads) {
  return Call(__func__, Kind::kWork, [&] {
    const Function& function = FunctionAt(handle);
    Expect(blocks > 0 && threads > 0 &&
           ResidentBlocks(function, threads, 0) >= static_cast<uint32_t>(blocks));
    const uint64_t carveout = blocks == 1
                                  ? SharedBytesPerSm()
                                  : std::max(PreferredCarveout(function), CarveoutThatHolds(1));
    const uint64_t each = carveout / blocks / kSharedGranule * kSharedGranule;
    Pointee(bytes) =
        std::min<uint64_t>(each - function.image->shared_bytes, function.max_dynamic_shared_bytes);
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
