// What a program can set about a context. Only the sizes of the stack and the heap, and the
// preference for cache, change anything here. The rest are kept so that they can be read back.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "sim/libcuda/call.h"

namespace doorbell::libcuda {

inline constexpr uint32_t kDefaultStackLimit = 1024;

struct ContextOptions {
  unsigned flags = 0;
  int cache_preference = 0;  // A CUfunc_cache.
  // By CUlimit: the stack; printf's buffer; malloc's heap; the depth and the count of launches from
  // kernels; the L2 cache's granularity; and how much of that cache persists.
  std::array<size_t, 7> limits = {kDefaultStackLimit, 1 << 20, 8 << 20, 2, 2048, 64, 0};
};

ContextOptions& OptionsOf(CUcontext context);

// These end the call unless the value is a CUfunc_cache, or a CUsharedconfig.
int CachePreference(int value);
void ExpectBankSize(int value);

}  // namespace doorbell::libcuda
