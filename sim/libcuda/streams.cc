#include "sim/libcuda/streams.h"

#include <algorithm>
#include <utility>

#include "sim/libcuda/capture.h"
#include "sim/libcuda/devices.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

// By context and thread, which is 0 for the legacy stream.
std::map<std::pair<CUcontext, uintptr_t>, CUstream>& DefaultStreams() {
  static auto& streams = *new std::map<std::pair<CUcontext, uintptr_t>, CUstream>;
  return streams;
}

CUstream AddStream(CUcontext context, StreamType type, std::string name) {
  return Streams().Add(
      {.context = context, .type = type, .id = NewHandle(), .name = std::move(name)});
}

Stream& DefaultStream(CUcontext context, StreamType type) {
  static uint64_t threads = 0;
  CUstream& handle = DefaultStreams()[{context, type == StreamType::kLegacy ? 0 : ThisThread()}];
  if (handle == nullptr) {
    handle =
        AddStream(context, type,
                  type == StreamType::kLegacy ? "the default stream"
                                              : fmt::format("per-thread stream {}", ++threads));
  }
  return Streams().At(handle);
}

CUresult CreateStream(const char* symbol, CUstream* result, unsigned flags, int priority) {
  return Call(symbol, Kind::kWork, [&] {
    static uint64_t created = 0;
    CUcontext context = CurrentContext();
    Expect(result != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    *result = AddStream(context, StreamType::kCreated, fmt::format("stream {}", ++created));
    Stream& stream = Streams().At(*result);
    stream.flags = flags;
    stream.priority = std::clamp(priority, kGreatestPriority, kLeastPriority);
  });
}

CUresult AwaitStream(const char* symbol, CUstream stream) {
  return Call(symbol, Kind::kWork, [&] { SubmitAndWait(stream, Marker{}); });
}

void ExpectStreamAttribute(int attribute) {
  Expect(attribute == CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW ||
         attribute == CU_LAUNCH_ATTRIBUTE_SYNCHRONIZATION_POLICY ||
         attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY ||
         attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP ||
         attribute == CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN);
}

}  // namespace

Table<CUstream, Stream>& Streams() {
  static auto& streams = *new Table<CUstream, Stream>;
  return streams;
}

Stream& StreamOf(CUstream handle) {
  const auto value = reinterpret_cast<uintptr_t>(ExplicitStream(handle));
  if (value > kLastDefaultStream) return Streams().At(handle);
  return DefaultStream(CurrentContext(),
                       value == kLegacyStream ? StreamType::kLegacy : StreamType::kPerThread);
}

OperationPtr Append(Stream& stream, Work work, std::vector<OperationPtr> also_after) {
  // The legacy stream and the blocking streams each wait for all that the others have been given.
  Stream& legacy = DefaultStream(stream.context, StreamType::kLegacy);
  const bool is_blocking = &stream != &legacy && stream.flags != CU_STREAM_NON_BLOCKING;
  if (&stream == &legacy) {
    ExpectNoBlockingCapture(stream.context);
    for (const auto& [id, last] : legacy.blocking_work) also_after.push_back(last);
  }
  if (is_blocking) also_after.push_back(legacy.last);
  also_after.push_back(stream.last);
  stream.last = Enqueue({.work = std::move(work),
                         .context = stream.context,
                         .position = {{stream.id}},
                         .predecessors = std::move(also_after),
                         .place = stream.name});
  if (is_blocking) legacy.blocking_work[stream.id] = stream.last;
  if (&stream == &legacy) legacy.blocking_work.clear();
  return stream.last;
}

OperationPtr Submit(CUstream handle, Work work) {
  Stream& stream = StreamOf(handle);
  if (stream.capture != nullptr) {
    CaptureWork(stream, std::move(work));
    return nullptr;
  }
  OperationPtr operation = Append(stream, std::move(work));
  FinishSubmitting();
  return operation;
}

void SubmitAndWait(CUstream handle, Work work) {
  ExpectNotCapturing(handle);
  WaitFor(Append(StreamOf(handle), std::move(work)));
}

void ExpectNotCapturing(CUstream handle) {
  if (const auto& capture = StreamOf(handle).capture) {
    Spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
}

void SweepStreams(CUcontext context) {
  auto& swept = TheDriver().swept;
  std::erase_if(DefaultStreams(), [&](const auto& entry) { return entry.first.first == context; });
  std::erase_if(Streams(), [&](auto& entry) {
    if (entry.second.context != context) return false;
    swept["streams"] += entry.second.type == StreamType::kCreated;
    return true;
  });
  swept["events"] +=
      std::erase_if(Events(), [&](const auto& entry) { return entry.second.context == context; });
}

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return CreateStream(__func__, stream, flags, 0);
}

CUresult cuStreamCreateWithPriority(CUstream* stream, unsigned flags, int priority) {
  return CreateStream(__func__, stream, flags, priority);
}

// Its work goes on.
CUresult cuStreamDestroy_v2(CUstream stream) {
  return Call(__func__, Kind::kRelease, [&] { Streams().Remove(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) { return AwaitStream(__func__, stream); }

// Asking whether work has finished makes it finish.
CUresult cuStreamQuery(CUstream stream) { return AwaitStream(__func__, stream); }

CUresult cuLaunchHostFunc(CUstream stream, CUhostFn function, void* data) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(function != nullptr);
    Submit(stream, HostFunction{{function, data}});
  });
}

CUresult cuStreamAddCallback(CUstream stream, CUstreamCallback callback, void* data,
                             unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(callback != nullptr && flags == 0);
    ExpectNotCapturing(stream);
    Submit(stream,
           HostFunction{.callback = [=](CUresult status) { callback(stream, status, data); }});
  });
}

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(context) = StreamOf(stream).context; });
}

CUresult cuStreamGetDevice(CUstream stream, CUdevice* device) {
  return Call(__func__, Kind::kQuery, [&] {
    StreamOf(stream);
    Pointee(device) = 0;
  });
}

CUresult cuStreamGetFlags(CUstream stream, unsigned* flags) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(flags) = StreamOf(stream).flags; });
}

CUresult cuStreamGetId(CUstream stream, uint64_t* id) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(id) = StreamOf(stream).id; });
}

CUresult cuStreamGetPriority(CUstream stream, int* priority) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(priority) = StreamOf(stream).priority; });
}

// A stream's attributes are hints about speed, so they are only kept.
CUresult cuStreamSetAttribute(CUstream handle, int attribute, const CUlaunchAttributeValue* value) {
  return Call(__func__, Kind::kWork, [&] {
    Stream& stream = StreamOf(handle);
    ExpectStreamAttribute(attribute);
    stream.attributes[attribute] = Pointee(value);
    if (attribute != CU_LAUNCH_ATTRIBUTE_PRIORITY) return;
    stream.priority = std::clamp(value->priority, kGreatestPriority, kLeastPriority);
  });
}

CUresult cuStreamGetAttribute(CUstream handle, int attribute, CUlaunchAttributeValue* value) {
  return Call(__func__, Kind::kQuery, [&] {
    Stream& stream = StreamOf(handle);
    ExpectStreamAttribute(attribute);
    Pointee(value) = stream.attributes[attribute];
    if (attribute == CU_LAUNCH_ATTRIBUTE_PRIORITY) value->priority = stream.priority;
  });
}

CUresult cuStreamCopyAttributes(CUstream to, CUstream from) {
  return Call(__func__, Kind::kWork, [&] {
    Stream& target = StreamOf(to);
    const Stream& source = StreamOf(from);
    Expect(target.context == source.context);
    target.attributes = source.attributes;
    target.priority = source.priority;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
