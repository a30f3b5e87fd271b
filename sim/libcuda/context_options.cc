#include "sim/libcuda/context_options.h"
#include "sim/core/heap.h"
#include "sim/libcuda/allocations.h"

#include <iterator>
#include <map>

#include "base/bytes.h"
#include "program/target/target.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {
namespace {

size_t& CurrentLimit(int limit) {
  auto& limits = OptionsOf(CurrentContext()).limits;
  Expect(limit >= 0 && limit < std::ssize(limits), CUDA_ERROR_UNSUPPORTED_LIMIT);
  return limits.at(limit);
}

}  // namespace

ContextOptions& OptionsOf(CUcontext context) {
  static auto& all = *new std::map<CUcontext, ContextOptions>;  // Never destroyed.
  return all[context];
}

int CachePreference(int value) {
  Expect(value >= 0 && value <= 3);
  return value;
}

void ExpectBankSize(int value) { Expect(value >= 0 && value <= 2); }

extern "C" {

CUresult cuCtxGetFlags(unsigned* flags) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(flags) = OptionsOf(CurrentContext()).flags; });
}

CUresult cuCtxSetFlags(unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(flags <= CU_CTX_FLAGS_MASK);
    OptionsOf(CurrentContext()).flags = flags;
  });
}

CUresult cuCtxGetLimit(size_t* value, int limit) {
  return Call(__func__, Kind::kWork, [&] { Pointee(value) = CurrentLimit(limit); });
}

CUresult cuCtxSetLimit(int limit, size_t value) {
  return Call(__func__, Kind::kWork, [&] {
    size_t& held = CurrentLimit(limit);
    if (limit == CU_LIMIT_STACK_SIZE) {
      Expect(value <= kMaxLocalBytes);
      value = AlignUp(value, 16);
      RaiseStacks(CurrentContext(), value);
    }
    if (limit == CU_LIMIT_MALLOC_HEAP_SIZE) sim::Heap::Of(DeviceMemory()).limit = value;
    held = value;
  });
}

CUresult cuCtxGetCacheConfig(int* preference) {
  return Call(__func__, Kind::kWork,
              [&] { Pointee(preference) = OptionsOf(CurrentContext()).cache_preference; });
}

CUresult cuCtxSetCacheConfig(int preference) {
  return Call(__func__, Kind::kWork,
              [&] { OptionsOf(CurrentContext()).cache_preference = CachePreference(preference); });
}

// Every target has banks of 4 bytes, whatever is asked for.
CUresult cuCtxGetSharedMemConfig(int* bank_size) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    Pointee(bank_size) = CU_SHARED_MEM_CONFIG_FOUR_BYTE_BANK_SIZE;
  });
}

CUresult cuCtxSetSharedMemConfig(int bank_size) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    ExpectBankSize(bank_size);
  });
}

// No cache is simulated, so nothing persists.
CUresult cuCtxResetPersistingL2Cache() {
  return Call(__func__, Kind::kWork, [] { CurrentContext(); });
}

}  // extern "C"
}  // namespace doorbell::libcuda
