// Allocations, sets, and what a pointer points at.
#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"

namespace doorbell::libcudart {
namespace {

// Unlike the driver, the runtime gives a null pointer for no bytes.
void AllocateUnlessEmpty(void** pointer, size_t bytes,
                         const std::function<CUresult(CUdeviceptr*)>& allocate) {
  NotNull(pointer) = nullptr;
  CUdeviceptr address = 0;
  if (bytes != 0) Check(allocate(&address));
  *pointer = PointerTo(address);
}

void AllocateOnHost(void** pointer, size_t bytes, unsigned flags) {
  NotNull(pointer) = nullptr;
  if (bytes != 0) Check(cuMemHostAlloc(pointer, bytes, flags));
}

void AllocateRows(void** pointer, size_t* pitch, size_t width, size_t rows) {
  constexpr unsigned kWidestAccess = 16;
  NotNull(pitch) = 0;
  AllocateUnlessEmpty(pointer, rows == 0 ? 0 : width, [&](CUdeviceptr* address) {
    return cuMemAllocPitch_v2(address, pitch, width, rows, kWidestAccess);
  });
}

// Without a stream it is the call that has none.
void SetRows(CUdeviceptr address, size_t pitch, int value, size_t width, size_t rows,
             std::optional<CUstream> stream) {
  if (width == 0 || rows == 0) return;
  const auto byte = static_cast<unsigned char>(value);
  Check(stream ? cuMemsetD2D8Async(address, pitch, byte, width, rows, *stream)
               : cuMemsetD2D8_v2(address, pitch, byte, width, rows));
}

void SetBox(cudaPitchedPtr to, int value, cudaExtent extent, std::optional<CUstream> stream) {
  Require(extent.depth <= 1 || extent.height <= to.ysize);
  for (size_t z = 0; z < extent.depth && extent.width != 0 && extent.height != 0; ++z) {
    SetRows(AddressOf(to.ptr) + z * to.ysize * to.pitch, to.pitch, value, extent.width,
            extent.height, stream);
  }
}

cudaPointerAttributes AttributesOfPointer(const void* pointer) {
  cudaPointerAttributes found = {};
  unsigned type = 0;
  unsigned is_managed = 0;
  std::array attributes = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                           CU_POINTER_ATTRIBUTE_DEVICE_POINTER, CU_POINTER_ATTRIBUTE_HOST_POINTER};
  std::array<void*, 4> values = {&type, &is_managed, &found.devicePointer, &found.hostPointer};
  Check(cuPointerGetAttributes(attributes.size(), attributes.data(), values.data(),
                               AddressOf(pointer)));
  if (type == 0) {
    return {cudaMemoryTypeUnregistered, kNoDevice, nullptr, const_cast<void*>(pointer)};
  }
  found.type = is_managed != 0              ? cudaMemoryTypeManaged
               : type == CU_MEMORYTYPE_HOST ? cudaMemoryTypeHost
                                            : cudaMemoryTypeDevice;
  return found;
}

CUdevice DeviceOfPool(const CUmemLocation* location, int type) {
  if (NotNull(location).type != CU_MEM_LOCATION_TYPE_DEVICE ||
      type != CU_MEM_ALLOCATION_TYPE_PINNED) {
    FailAsUnsupported("a pool of host or managed memory");
  }
  return location->id;
}

}  // namespace

extern "C" {

cudaError_t cudaMalloc(void** pointer, size_t bytes) {
  return Run(__func__, [&] {
    AllocateUnlessEmpty(pointer, bytes,
                        [&](CUdeviceptr* address) { return cuMemAlloc_v2(address, bytes); });
  });
}

cudaError_t cudaMallocAsync(void** pointer, size_t bytes, CUstream stream) {
  return Run(__func__, [&] {
    AllocateUnlessEmpty(pointer, bytes, [&](CUdeviceptr* address) {
      return cuMemAllocAsync(address, bytes, stream);
    });
  });
}

cudaError_t cudaMallocFromPoolAsync(void** pointer, size_t bytes, CUmemoryPool pool,
                                    CUstream stream) {
  return Run(__func__, [&] {
    AllocateUnlessEmpty(pointer, bytes, [&](CUdeviceptr* address) {
      return cuMemAllocFromPoolAsync(address, bytes, pool, stream);
    });
  });
}

cudaError_t cudaMallocPitch(void** pointer, size_t* pitch, size_t width, size_t height) {
  return Run(__func__, [&] { AllocateRows(pointer, pitch, width, height); });
}

cudaError_t cudaMalloc3D(cudaPitchedPtr* box, cudaExtent extent) {
  return Run(__func__, [&] {
    NotNull(box) = {.xsize = extent.width, .ysize = extent.height};
    size_t rows = 0;
    Require(!__builtin_mul_overflow(extent.height, extent.depth, &rows), cudaErrorMemoryAllocation);
    AllocateRows(&box->ptr, &box->pitch, extent.width, rows);
  });
}

cudaError_t cudaMallocHost(void** pointer, size_t bytes) {
  return Run(__func__, [&] { AllocateOnHost(pointer, bytes, 0); });
}

cudaError_t cudaHostAlloc(void** pointer, size_t bytes, unsigned flags) {
  return Run(__func__, [&] { AllocateOnHost(pointer, bytes, flags); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) {
  return Run(__func__, [&] {
    if (bytes != 0) Check(cuMemsetD8_v2(AddressOf(to), value, bytes));
  });
}

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, CUstream stream) {
  return Run(__func__, [&] {
    if (bytes != 0) Check(cuMemsetD8Async(AddressOf(to), value, bytes, stream));
  });
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return Run(__func__, [&] { SetRows(AddressOf(to), pitch, value, width, height, std::nullopt); });
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height,
                              CUstream stream) {
  return Run(__func__, [&] { SetRows(AddressOf(to), pitch, value, width, height, stream); });
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) {
  return Run(__func__, [&] { SetBox(to, value, extent, std::nullopt); });
}

cudaError_t cudaMemset3DAsync(cudaPitchedPtr to, int value, cudaExtent extent, CUstream stream) {
  return Run(__func__, [&] { SetBox(to, value, extent, stream); });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  return Run(__func__, [&] { NotNull(attributes) = AttributesOfPointer(pointer); });
}

cudaError_t cudaMemRangeGetAttributes(void** values, size_t* sizes, int* attributes, size_t count,
                                      const void* start, size_t bytes) {
  return Run(__func__, [&] {
    Require(values != nullptr && sizes != nullptr && attributes != nullptr);
    for (size_t i = 0; i < count; ++i) {
      Check(cuMemRangeGetAttribute(values[i], sizes[i], attributes[i], AddressOf(start), bytes));
    }
  });
}

cudaError_t cudaMemGetDefaultMemPool(CUmemoryPool* pool, CUmemLocation* location, int type) {
  return Run(__func__,
             [&] { Check(cuDeviceGetDefaultMemPool(pool, DeviceOfPool(location, type))); });
}

cudaError_t cudaMemGetMemPool(CUmemoryPool* pool, CUmemLocation* location, int type) {
  return Run(__func__, [&] { Check(cuDeviceGetMemPool(pool, DeviceOfPool(location, type))); });
}

cudaError_t cudaMemSetMemPool(CUmemLocation* location, int type, CUmemoryPool pool) {
  return Run(__func__, [&] { Check(cuDeviceSetMemPool(DeviceOfPool(location, type), pool)); });
}

// It only fills in a struct. What would use that is unsupported.
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, int kind) {
  return {x, y, z, w, kind};
}

}  // extern "C"
}  // namespace doorbell::libcudart
