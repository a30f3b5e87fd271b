// The calls that copy and set, and how long each makes the host wait. The rules are those of "API
// synchronization behavior" in NVIDIA's manual; where that says "may", the host waits, except for
// an asynchronous copy from pageable memory, whose source is read at the call.
#include <optional>

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/operation.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"
#include "sim/libcuda/transfers.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

// A larger copy runs at once, which saves moving its bytes twice.
constexpr uint64_t kMostStagedBytes = 64 << 10;
// The stream of a call that is not asynchronous.
constexpr std::optional<CUstream> kSynchronous;

bool IsOnHost(const Allocation* allocation) {
  return allocation == nullptr || allocation->IsOnHost();
}

// Whether even a call that is not asynchronous may return before it is done with this memory.
bool NeedsNoWait(const Allocation* allocation) {
  return allocation != nullptr && !allocation->IsHostVisible() &&
         !allocation->has_synchronous_copies;
}

void SubmitCopy(const CUDA_MEMCPY3D& request, std::optional<CUstream> stream) {
  StreamOf(stream.value_or(nullptr));
  const Work work = PrepareCopy(request);
  if (BytesMoved(work) == 0) return;
  const Allocation* source = SourceOf(std::get<Copy>(work));
  const Allocation* target = TargetOf(std::get<Copy>(work));
  const bool waits = stream ? target == nullptr || (IsOnHost(source) && IsOnHost(target))
                            : !NeedsNoWait(source) || !NeedsNoWait(target);
  if (!stream) ExpectNotCapturing(nullptr);
  if (waits && StreamOf(stream.value_or(nullptr)).capture == nullptr) {
    return SubmitAndWait(stream.value_or(nullptr), work);
  }
  const OperationPtr operation = Submit(stream.value_or(nullptr), work);
  if (source != nullptr || operation == nullptr || operation->state == Operation::State::kRun) {
    return;
  }
  if (BytesMoved(work) > kMostStagedBytes && !operation->is_held) return RunEarly(operation);
  Stage(std::get<Copy>(operation->work));
}

// One end of a copy of a single row.
struct End {
  int memory_type;
  uint64_t address;
};

End OnHost(const void* pointer) { return {CU_MEMORYTYPE_HOST, AddressOf(pointer)}; }
End OnDevice(CUdeviceptr address) { return {CU_MEMORYTYPE_DEVICE, address}; }
End Anywhere(CUdeviceptr address) { return {CU_MEMORYTYPE_UNIFIED, address}; }

CUresult Copy1D(const char* symbol, End to, End from, size_t bytes,
                std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] {
    SubmitCopy({.srcMemoryType = from.memory_type,
                .srcHost = HostPointer(from.address),
                .srcDevice = from.address,
                .dstMemoryType = to.memory_type,
                .dstHost = HostPointer(to.address),
                .dstDevice = to.address,
                .WidthInBytes = bytes,
                .Height = 1,
                .Depth = 1},
               stream);
  });
}

CUresult Copy2D(const char* symbol, const CUDA_MEMCPY2D* request, std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] {
    const CUDA_MEMCPY2D& plane = Pointee(request);
    SubmitCopy({.srcXInBytes = plane.srcXInBytes,
                .srcY = plane.srcY,
                .srcMemoryType = plane.srcMemoryType,
                .srcHost = plane.srcHost,
                .srcDevice = plane.srcDevice,
                .srcPitch = plane.srcPitch,
                .dstXInBytes = plane.dstXInBytes,
                .dstY = plane.dstY,
                .dstMemoryType = plane.dstMemoryType,
                .dstHost = plane.dstHost,
                .dstDevice = plane.dstDevice,
                .dstPitch = plane.dstPitch,
                .WidthInBytes = plane.WidthInBytes,
                .Height = plane.Height,
                .Depth = 1},
               stream);
  });
}

CUresult Copy3D(const char* symbol, const CUDA_MEMCPY3D* request, std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] { SubmitCopy(Pointee(request), stream); });
}

template <typename Element>
CUresult Set2D(const char* symbol, CUdeviceptr address, size_t pitch, Element value, size_t width,
               size_t height, std::optional<CUstream> stream) {
  return Call(symbol, Kind::kWork, [&] {
    StreamOf(stream.value_or(nullptr));
    const Work work = PrepareSet({address, pitch, value, sizeof value, width, height});
    if (BytesMoved(work) == 0) return;
    if (!stream && !NeedsNoWait(AllocationNear(address))) return SubmitAndWait(nullptr, work);
    Submit(stream.value_or(nullptr), work);
  });
}

}  // namespace

extern "C" {

CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return Copy1D(__func__, Anywhere(to), Anywhere(from), bytes, kSynchronous);
}

CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Copy1D(__func__, Anywhere(to), Anywhere(from), bytes, stream);
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, size_t bytes) {
  return Copy1D(__func__, OnDevice(to), OnHost(from), bytes, kSynchronous);
}

CUresult cuMemcpyHtoDAsync_v2(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Copy1D(__func__, OnDevice(to), OnHost(from), bytes, stream);
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, size_t bytes) {
  return Copy1D(__func__, OnHost(to), OnDevice(from), bytes, kSynchronous);
}

CUresult cuMemcpyDtoHAsync_v2(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Copy1D(__func__, OnHost(to), OnDevice(from), bytes, stream);
}

CUresult cuMemcpyDtoD_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  return Copy1D(__func__, OnDevice(to), OnDevice(from), bytes, kSynchronous);
}

CUresult cuMemcpyDtoDAsync_v2(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Copy1D(__func__, OnDevice(to), OnDevice(from), bytes, stream);
}

CUresult cuMemcpyPeer(CUdeviceptr to, CUcontext /*context*/, CUdeviceptr from,
                      CUcontext /*context*/, size_t bytes) {
  return Copy1D(__func__, OnDevice(to), OnDevice(from), bytes, kSynchronous);
}

CUresult cuMemcpyPeerAsync(CUdeviceptr to, CUcontext /*context*/, CUdeviceptr from,
                           CUcontext /*context*/, size_t bytes, CUstream stream) {
  return Copy1D(__func__, OnDevice(to), OnDevice(from), bytes, stream);
}

CUresult cuMemcpy2DUnaligned_v2(const CUDA_MEMCPY2D* request) {
  return Copy2D(__func__, request, kSynchronous);
}

CUresult cuMemcpy2D_v2(const CUDA_MEMCPY2D* request) {
  return Copy2D(__func__, request, kSynchronous);
}

CUresult cuMemcpy2DAsync_v2(const CUDA_MEMCPY2D* request, CUstream stream) {
  return Copy2D(__func__, request, stream);
}

CUresult cuMemcpy3D_v2(const CUDA_MEMCPY3D* request) {
  return Copy3D(__func__, request, kSynchronous);
}

CUresult cuMemcpy3DAsync_v2(const CUDA_MEMCPY3D* request, CUstream stream) {
  return Copy3D(__func__, request, stream);
}

CUresult cuMemsetD8_v2(CUdeviceptr address, unsigned char value, size_t count) {
  return Set2D(__func__, address, 0, value, count, 1, kSynchronous);
}

CUresult cuMemsetD8Async(CUdeviceptr address, unsigned char value, size_t count, CUstream stream) {
  return Set2D(__func__, address, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D8_v2(CUdeviceptr address, size_t pitch, unsigned char value, size_t width,
                         size_t height) {
  return Set2D(__func__, address, pitch, value, width, height, kSynchronous);
}

CUresult cuMemsetD2D8Async(CUdeviceptr address, size_t pitch, unsigned char value, size_t width,
                           size_t height, CUstream stream) {
  return Set2D(__func__, address, pitch, value, width, height, stream);
}

CUresult cuMemsetD16_v2(CUdeviceptr address, unsigned short value, size_t count) {
  return Set2D(__func__, address, 0, value, count, 1, kSynchronous);
}

CUresult cuMemsetD16Async(CUdeviceptr address, unsigned short value, size_t count,
                          CUstream stream) {
  return Set2D(__func__, address, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D16_v2(CUdeviceptr address, size_t pitch, unsigned short value, size_t width,
                          size_t height) {
  return Set2D(__func__, address, pitch, value, width, height, kSynchronous);
}

CUresult cuMemsetD2D16Async(CUdeviceptr address, size_t pitch, unsigned short value, size_t width,
                            size_t height, CUstream stream) {
  return Set2D(__func__, address, pitch, value, width, height, stream);
}

CUresult cuMemsetD32_v2(CUdeviceptr address, unsigned value, size_t count) {
  return Set2D(__func__, address, 0, value, count, 1, kSynchronous);
}

CUresult cuMemsetD32Async(CUdeviceptr address, unsigned value, size_t count, CUstream stream) {
  return Set2D(__func__, address, 0, value, count, 1, stream);
}

CUresult cuMemsetD2D32_v2(CUdeviceptr address, size_t pitch, unsigned value, size_t width,
                          size_t height) {
  return Set2D(__func__, address, pitch, value, width, height, kSynchronous);
}

CUresult cuMemsetD2D32Async(CUdeviceptr address, size_t pitch, unsigned value, size_t width,
                            size_t height, CUstream stream) {
  return Set2D(__func__, address, pitch, value, width, height, stream);
}

}  // extern "C"
}  // namespace doorbell::libcuda
