// Allocations, copies and memsets.
#include <algorithm>

#include "base/bytes.h"
#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

// The entry of `blocks` that holds all of the bytes; null if none does.
template <typename Blocks, typename Address>
const typename Blocks::value_type* Holding(const Blocks& blocks, Address address, uint64_t bytes) {
  const auto above = blocks.upper_bound(address);
  if (above == blocks.begin()) return nullptr;
  const auto& block = *std::prev(above);
  const auto offset = static_cast<uint64_t>(address - block.first);
  return Region{0, block.second.bytes}.Contains({offset, bytes}) ? &block : nullptr;
}

// Valid for as long as pending work may use it, since freeing waits for that.
uint8_t* OnDevice(Context& context, CUdeviceptr address, uint64_t bytes) {
  uint8_t* data = context.memory.Find({address, bytes});
  Expect(data != nullptr || bytes == 0);
  return data;
}

bool IsPinned(const void* data, uint64_t bytes) {
  return Holding(TheDriver().pinned, static_cast<const uint8_t*>(data), bytes) != nullptr;
}

void Copy(Context& context, void* to, const void* from, size_t bytes) {
  if (bytes == 0) return;
  Expect(to != nullptr && from != nullptr);
  context.pending.emplace_back([=] { std::memmove(to, from, bytes); });
}

// A copy with pageable memory is done at once, which CUDA allows but does not promise.
CUresult ToDevice(const char* symbol, CUdeviceptr to, const void* from, size_t bytes,
                  std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] {
    Context& context = ContextOf(stream.value_or(nullptr));
    Copy(context, OnDevice(context, to, bytes), from, bytes);
    if (!stream || !IsPinned(from, bytes)) Drain(context);
  });
}

CUresult ToHost(const char* symbol, void* to, CUdeviceptr from, size_t bytes,
                std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] {
    Context& context = ContextOf(stream.value_or(nullptr));
    Copy(context, to, OnDevice(context, from, bytes), bytes);
    if (!stream || !IsPinned(to, bytes)) Drain(context);
  });
}

CUresult WithinDevice(const char* symbol, CUdeviceptr to, CUdeviceptr from, size_t bytes,
                      CUstream stream) {
  return Call(symbol, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    Copy(context, OnDevice(context, to, bytes), OnDevice(context, from, bytes), bytes);
  });
}

template <typename T>
CUresult Set(const char* symbol, CUdeviceptr address, T value, size_t count, CUstream stream) {
  return Call(symbol, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    Expect(address % sizeof(T) == 0 && count <= sim::kMemoryLimit);
    uint8_t* data = OnDevice(context, address, count * sizeof(T));
    context.pending.emplace_back([=] {
      for (size_t i = 0; i < count; ++i) Store(data + i * sizeof(T), value);
    });
  });
}

CUresult AllocatePinned(const char* symbol, void** result, size_t bytes, unsigned flags) {
  return Call(symbol, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    Expect(result != nullptr && flags <= 7);
    Expect(bytes <= sim::kMemoryLimit, CUDA_ERROR_OUT_OF_MEMORY);
    const std::shared_ptr<uint8_t> data(
        static_cast<uint8_t*>(
            std::aligned_alloc(kBufferAlignment, AlignUp(bytes + 1, kBufferAlignment))),
        std::free);
    Expect(data != nullptr, CUDA_ERROR_OUT_OF_MEMORY);
    TheDriver().pinned[data.get()] = {context, data, bytes};
    *result = data.get();
  });
}

}  // namespace

extern "C" {

CUresult cuMemAlloc_v2(CUdeviceptr* address, size_t bytes) {
  return Call(__func__, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    Expect(address != nullptr && bytes != 0);
    *address = Allocate(context, bytes, /*of_module=*/false);
  });
}

CUresult cuMemFree_v2(CUdeviceptr address) {
  return Call(__func__, Kind::kRelease, [&] {
    CurrentContext();
    if (address == 0) return;
    const auto found = TheDriver().allocations.find(address);
    Expect(found != TheDriver().allocations.end() && !found->second.of_module);
    Free(address);
  });
}

CUresult cuMemGetInfo_v2(size_t* free, size_t* total) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    if (free != nullptr) *free = sim::kMemoryLimit - TheDriver().allocated_bytes;
    if (total != nullptr) *total = sim::kMemoryLimit;
  });
}

CUresult cuMemGetAddressRange_v2(CUdeviceptr* base, size_t* bytes, CUdeviceptr address) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    const auto* found = Holding(TheDriver().allocations, address, 1);
    Expect(found != nullptr, CUDA_ERROR_NOT_FOUND);
    if (base != nullptr) *base = found->first;
    if (bytes != nullptr) *bytes = found->second.bytes;
  });
}

CUresult cuMemAllocHost_v2(void** data, size_t bytes) {
  return AllocatePinned(__func__, data, bytes, 0);
}

CUresult cuMemHostAlloc(void** data, size_t bytes, unsigned flags) {
  return AllocatePinned(__func__, data, bytes, flags);
}

CUresult cuMemFreeHost(void* data) {
  return Call(__func__, Kind::kRelease, [&] {
    CurrentContext();
    if (data == nullptr) return;
    for (auto& [handle, context] : TheDriver().contexts) Drain(context);
    Expect(TheDriver().pinned.erase(static_cast<uint8_t*>(data)) == 1);
  });
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  return ToDevice(__func__, to, from, bytes, std::nullopt);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return ToDevice(__func__, to, from, bytes, stream);
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  return ToHost(__func__, to, from, bytes, std::nullopt);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return ToHost(__func__, to, from, bytes, stream);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return WithinDevice(__func__, to, from, bytes, nullptr);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return WithinDevice(__func__, to, from, bytes, stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr address, unsigned char value, size_t count) {
  return Set(__func__, address, value, count, nullptr);
}

CUresult cuMemsetD16_v2(CUdeviceptr address, unsigned short value, size_t count) {
  return Set(__func__, address, value, count, nullptr);
}

CUresult cuMemsetD32_v2(CUdeviceptr address, unsigned value, size_t count) {
  return Set(__func__, address, value, count, nullptr);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return Set(__func__, address, value, count, stream);
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count,
                          CUstream stream) {
  return Set(__func__, address, value, count, stream);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return Set(__func__, address, value, count, stream);
}

}  // extern "C"
}  // namespace doorbell::libcuda
