// Streams and events. Asking whether work has finished makes it finish.
#include "sim/libcuda/driver.h"

namespace doorbell::libcuda {
namespace {

CUresult AwaitStream(const char* symbol, CUstream stream) {
  return Call(symbol, Kind::kWork, [&] { Drain(ContextOf(stream)); });
}

void Await(CUevent event) { Drain(TheDriver().contexts.At(TheDriver().events.At(event).context)); }

// One warp instruction counts as a nanosecond.
CUresult Elapsed(const char* symbol, float* milliseconds, CUevent start, CUevent end) {
  return Call(symbol, Kind::kWork, [&] {
    const auto time_of = [](CUevent handle) {
      const Event& event = TheDriver().events.At(handle);
      Expect(event.timed && event.time != nullptr, CUDA_ERROR_INVALID_HANDLE);
      Expect(event.time->has_value(), CUDA_ERROR_NOT_READY);
      return static_cast<double>(event.time->value_or(0));
    };
    const double first = time_of(start);
    Pointee(milliseconds) = static_cast<float>((time_of(end) - first) * 1e-6);
  });
}

}  // namespace

extern "C" {

CUresult cuStreamCreate(CUstream* stream, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    Expect(stream != nullptr && flags <= CU_STREAM_NON_BLOCKING);
    *stream = TheDriver().streams.Add({context});
  });
}

CUresult cuStreamDestroy_v2(CUstream stream) {
  return Call(__func__, Kind::kRelease, [&] { TheDriver().streams.Remove(stream); });
}

CUresult cuStreamSynchronize(CUstream stream) { return AwaitStream(__func__, stream); }

CUresult cuStreamQuery(CUstream stream) { return AwaitStream(__func__, stream); }

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    ContextOf(stream);
    Expect(flags == 0);
    // Within a context, work keeps its order anyway.
    if (TheDriver().events.At(event).context != CurrentContext()) Await(event);
  });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    Expect(event != nullptr && flags <= 7);
    *event = TheDriver().events.Add({context, (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return Call(__func__, Kind::kRelease, [&] { TheDriver().events.Remove(event); });
}

CUresult cuEventRecord(CUevent handle, CUstream stream) {
  return Call(__func__, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    Event& event = TheDriver().events.At(handle);
    Expect(event.context == CurrentContext(), CUDA_ERROR_INVALID_HANDLE);
    event.time = std::make_shared<std::optional<uint64_t>>();
    context.pending.emplace_back([time = event.time, &context] { *time = context.clock; });
  });
}

CUresult cuEventSynchronize(CUevent event) {
  return Call(__func__, Kind::kWork, [&] { Await(event); });
}

CUresult cuEventQuery(CUevent event) {
  return Call(__func__, Kind::kWork, [&] { Await(event); });
}

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Elapsed(__func__, milliseconds, start, end);
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return Elapsed(__func__, milliseconds, start, end);
}

}  // extern "C"
}  // namespace doorbell::libcuda
