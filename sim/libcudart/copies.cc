#include "sim/libcudart/copies.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"
#include "sim/libcudart/registry.h"

namespace doorbell::libcudart {
namespace {

struct Direction {
  int from, to;  // Memory types.

  friend bool operator==(const Direction&, const Direction&) = default;
};

// By kind, from cudaMemcpyHostToHost to cudaMemcpyDefault.
constexpr std::array<Direction, 5> kDirections = {{{CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_HOST},
                                                   {CU_MEMORYTYPE_HOST, CU_MEMORYTYPE_DEVICE},
                                                   {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_HOST},
                                                   {CU_MEMORYTYPE_DEVICE, CU_MEMORYTYPE_DEVICE},
                                                   {CU_MEMORYTYPE_UNIFIED, CU_MEMORYTYPE_UNIFIED}}};

Direction DirectionOf(int kind) {
  Require(kind >= cudaMemcpyHostToHost && kind <= cudaMemcpyDefault,
          cudaErrorInvalidMemcpyDirection);
  return kDirections.at(kind);
}

// The driver keeps a module's variables in one allocation, so it would not see this overrun.
void* PartOfVariable(const void* symbol, size_t offset, size_t bytes) {
  const std::optional<DeviceVariable> variable = FindVariable(symbol);
  if (!variable) {
    FailAsFault("bounds", "is given a symbol that is not a __device__ or __constant__ variable",
                cudaErrorInvalidSymbol);
  }
  if (offset > variable->bytes || bytes > variable->bytes - offset) {
    FailAsFault("bounds",
                "copies " + std::to_string(bytes) + " bytes at offset " + std::to_string(offset) +
                    " of a variable of " + std::to_string(variable->bytes) + " bytes",
                cudaErrorInvalidValue);
  }
  return PointerTo(variable->address + offset);
}

// Without a stream, here and below, it is the call that has none.
void CopyLinear(const cudaMemcpy3DParms& copy, std::optional<CUstream> stream) {
  DirectionOf(copy.kind);
  const size_t bytes = copy.extent.width;
  if (bytes == 0) return;
  const CUdeviceptr to = AddressOf(copy.dstPtr.ptr);
  const CUdeviceptr from = AddressOf(copy.srcPtr.ptr);
  switch (copy.kind) {
    case cudaMemcpyHostToDevice:
      return Check(stream ? cuMemcpyHtoDAsync_v2(to, copy.srcPtr.ptr, bytes, *stream)
                          : cuMemcpyHtoD_v2(to, copy.srcPtr.ptr, bytes));
    case cudaMemcpyDeviceToHost:
      return Check(stream ? cuMemcpyDtoHAsync_v2(copy.dstPtr.ptr, from, bytes, *stream)
                          : cuMemcpyDtoH_v2(copy.dstPtr.ptr, from, bytes));
    case cudaMemcpyDeviceToDevice:
      return Check(stream ? cuMemcpyDtoDAsync_v2(to, from, bytes, *stream)
                          : cuMemcpyDtoD_v2(to, from, bytes));
    default:
      return Check(stream ? cuMemcpyAsync(to, from, bytes, *stream) : cuMemcpy(to, from, bytes));
  }
}

void CopyBox(const cudaMemcpy3DParms& copy, std::optional<CUstream> stream) {
  const CUDA_MEMCPY3D translated = DriverCopyOf(copy);
  if (copy.extent.width == 0 || copy.extent.height == 0 || copy.extent.depth == 0) return;
  Check(stream ? cuMemcpy3DAsync_v2(&translated, *stream) : cuMemcpy3D_v2(&translated));
}

cudaMemcpy3DParms CopyOfRows(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                             size_t width, size_t height, int kind) {
  return {.srcPtr = {const_cast<void*>(from), from_pitch, width, height},
          .dstPtr = {to, to_pitch, width, height},
          .extent = {width, height, 1},
          .kind = kind};
}

cudaMemcpy3DParms PeerCopy(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  RequireDevice(to_device);
  RequireDevice(from_device);
  return LinearCopy(to, from, bytes, cudaMemcpyDeviceToDevice);
}

cudaMemcpy3DParms PeerCopy(const cudaMemcpy3DPeerParms& copy) {
  RequireDevice(copy.dstDevice);
  RequireDevice(copy.srcDevice);
  return {copy.srcArray, copy.srcPos, copy.srcPtr, copy.dstArray,
          copy.dstPos,   copy.dstPtr, copy.extent, cudaMemcpyDeviceToDevice};
}

// A length of 0 means that the rows, or the layers, are packed.
cudaPitchedPtr BoxOf(const cudaMemcpy3DOperand& operand, cudaExtent extent) {
  Require(operand.type == cudaMemcpyOperandTypePointer);
  const auto& [pointer, row_length, layer_height, hint] = operand.op.ptr;
  return {pointer, row_length != 0 ? row_length : extent.width, extent.width,
          layer_height != 0 ? layer_height : extent.height};
}

// With this order, the program may reuse the source as soon as the call returns.
template <typename Attributes>
void AwaitSourcesIfAsked(std::span<Attributes> attributes, CUstream stream) {
  if (std::ranges::count(attributes, cudaMemcpySrcAccessOrderDuringApiCall,
                         &Attributes::srcAccessOrder) != 0) {
    Check(cuStreamSynchronize(stream));
  }
}

}  // namespace

cudaMemcpy3DParms LinearCopy(void* to, const void* from, size_t bytes, int kind) {
  return CopyOfRows(to, bytes, from, bytes, bytes, 1, kind);
}

cudaMemcpy3DParms CopyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               int kind) {
  Require(DirectionOf(kind).to != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return LinearCopy(PartOfVariable(symbol, offset, bytes), from, bytes, kind);
}

cudaMemcpy3DParms CopyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 int kind) {
  Require(DirectionOf(kind).from != CU_MEMORYTYPE_HOST, cudaErrorInvalidMemcpyDirection);
  return LinearCopy(to, PartOfVariable(symbol, offset, bytes), bytes, kind);
}

CUDA_MEMCPY3D DriverCopyOf(const cudaMemcpy3DParms& copy) {
  const auto& [from_array, from_corner, from, to_array, to_corner, to, extent, kind] = copy;
  Require(from_array == nullptr && to_array == nullptr, cudaErrorInvalidResourceHandle);
  const Direction direction = DirectionOf(kind);
  if ((extent.height > 1 || extent.depth > 1) && extent.width > std::min(from.pitch, to.pitch)) {
    FailAsFault("bounds",
                "copies rows of " + std::to_string(extent.width) + " bytes with a pitch of " +
                    std::to_string(std::min(from.pitch, to.pitch)),
                cudaErrorInvalidPitchValue);
  }
  // The driver reads the host's pointer or the device's, as the memory type says.
  return {.srcXInBytes = from_corner.x,
          .srcY = from_corner.y,
          .srcZ = from_corner.z,
          .srcMemoryType = direction.from,
          .srcHost = from.ptr,
          .srcDevice = AddressOf(from.ptr),
          .srcPitch = from.pitch,
          .srcHeight = from.ysize,
          .dstXInBytes = to_corner.x,
          .dstY = to_corner.y,
          .dstZ = to_corner.z,
          .dstMemoryType = direction.to,
          .dstHost = to.ptr,
          .dstDevice = AddressOf(to.ptr),
          .dstPitch = to.pitch,
          .dstHeight = to.ysize,
          .WidthInBytes = extent.width,
          .Height = extent.height,
          .Depth = extent.depth};
}

cudaMemcpy3DParms RuntimeCopyOf(const CUDA_MEMCPY3D& copy) {
  const Direction direction = {copy.srcMemoryType, copy.dstMemoryType};
  void* from = direction.from == CU_MEMORYTYPE_HOST ? const_cast<void*>(copy.srcHost)
                                                    : PointerTo(copy.srcDevice);
  void* to = direction.to == CU_MEMORYTYPE_HOST ? copy.dstHost : PointerTo(copy.dstDevice);
  const auto kind =
      static_cast<int>(std::ranges::find(kDirections, direction) - kDirections.begin());
  return {.srcPos = {copy.srcXInBytes, copy.srcY, copy.srcZ},
          .srcPtr = {from, copy.srcPitch, copy.WidthInBytes, copy.srcHeight},
          .dstPos = {copy.dstXInBytes, copy.dstY, copy.dstZ},
          .dstPtr = {to, copy.dstPitch, copy.WidthInBytes, copy.dstHeight},
          .extent = {copy.WidthInBytes, copy.Height, copy.Depth},
          .kind = std::min(kind, cudaMemcpyDefault)};
}

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, int kind) {
  return Run(__func__, [&] { CopyLinear(LinearCopy(to, from, bytes, kind), std::nullopt); });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, int kind, CUstream stream) {
  return Run(__func__, [&] { CopyLinear(LinearCopy(to, from, bytes, kind), stream); });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset,
                               int kind) {
  return Run(__func__,
             [&] { CopyLinear(CopyToSymbol(symbol, from, bytes, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes,
                                    size_t offset, int kind, CUstream stream) {
  return Run(__func__,
             [&] { CopyLinear(CopyToSymbol(symbol, from, bytes, offset, kind), stream); });
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset,
                                 int kind) {
  return Run(__func__,
             [&] { CopyLinear(CopyFromSymbol(to, symbol, bytes, offset, kind), std::nullopt); });
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset,
                                      int kind, CUstream stream) {
  return Run(__func__,
             [&] { CopyLinear(CopyFromSymbol(to, symbol, bytes, offset, kind), stream); });
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device,
                           size_t bytes) {
  return Run(__func__,
             [&] { CopyLinear(PeerCopy(to, to_device, from, from_device, bytes), std::nullopt); });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device,
                                size_t bytes, CUstream stream) {
  return Run(__func__,
             [&] { CopyLinear(PeerCopy(to, to_device, from, from_device, bytes), stream); });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                         size_t width, size_t height, int kind) {
  return Run(__func__, [&] {
    CopyBox(CopyOfRows(to, to_pitch, from, from_pitch, width, height, kind), std::nullopt);
  });
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch,
                              size_t width, size_t height, int kind, CUstream stream) {
  return Run(__func__, [&] {
    CopyBox(CopyOfRows(to, to_pitch, from, from_pitch, width, height, kind), stream);
  });
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return Run(__func__, [&] { CopyBox(NotNull(copy), std::nullopt); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, CUstream stream) {
  return Run(__func__, [&] { CopyBox(NotNull(copy), stream); });
}

cudaError_t cudaMemcpy3DPeer(const cudaMemcpy3DPeerParms* copy) {
  return Run(__func__, [&] { CopyBox(PeerCopy(NotNull(copy)), std::nullopt); });
}

cudaError_t cudaMemcpy3DPeerAsync(const cudaMemcpy3DPeerParms* copy, CUstream stream) {
  return Run(__func__, [&] { CopyBox(PeerCopy(NotNull(copy)), stream); });
}

cudaError_t cudaMemcpyBatchAsync(void* const* to, const void* const* from, const size_t* bytes,
                                 size_t count, cudaMemcpyAttributes* attributes,
                                 size_t* /*first_copies*/, size_t attribute_count,
                                 CUstream stream) {
  return Run(__func__, [&] {
    Require(to != nullptr && from != nullptr && bytes != nullptr && attributes != nullptr);
    for (size_t i = 0; i < count; ++i) {
      CopyLinear(LinearCopy(to[i], from[i], bytes[i], cudaMemcpyDefault), stream);
    }
    AwaitSourcesIfAsked(std::span(attributes, attribute_count), stream);
  });
}

cudaError_t cudaMemcpy3DBatchAsync(size_t count, cudaMemcpy3DBatchOp* copies, uint64_t flags,
                                   CUstream stream) {
  return Run(__func__, [&] {
    Require(copies != nullptr && flags == 0);
    for (const cudaMemcpy3DBatchOp& copy : std::span(copies, count)) {
      CopyBox({.srcPtr = BoxOf(copy.src, copy.extent),
               .dstPtr = BoxOf(copy.dst, copy.extent),
               .extent = copy.extent,
               .kind = cudaMemcpyDefault},
              stream);
    }
    AwaitSourcesIfAsked(std::span(copies, count), stream);
  });
}

}  // extern "C"
}  // namespace doorbell::libcudart
