// The calls that make, record and wait for events.
#include "sim/libcuda/capture.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/operation.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

// Null if it has never been recorded.
OperationPtr RecordOf(CUevent handle) {
  const Event& event = Events().At(handle);
  if (event.capture != nullptr) Spoil(*event.capture, CUDA_ERROR_CAPTURED_EVENT);
  return event.record;
}

CUresult RecordEvent(const char* symbol, CUevent handle, CUstream stream_handle, unsigned flags) {
  return Call(symbol, Kind::kWork, [&] {
    Stream& stream = StreamOf(stream_handle);
    Event& event = Events().At(handle);
    Expect(event.context == stream.context, CUDA_ERROR_INVALID_HANDLE);
    Expect(flags <= CU_EVENT_RECORD_EXTERNAL);
    if (flags == CU_EVENT_RECORD_EXTERNAL) {
      Expect(stream.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
      return CaptureWork(stream, EventRecord{handle});
    }
    if (stream.capture == nullptr) event.record = Append(stream, Marker{});
    event.capture = stream.capture;
    event.capture_tail = stream.capture_tail;
    FinishSubmitting();
  });
}

CUresult AwaitEvent(const char* symbol, CUevent event) {
  return Call(symbol, Kind::kWork, [&] {
    if (const OperationPtr record = RecordOf(event)) WaitFor(record);
  });
}

CUresult Elapsed(const char* symbol, float* milliseconds, CUevent start, CUevent end) {
  return Call(symbol, Kind::kWork, [&] {
    Expect(milliseconds != nullptr);
    const OperationPtr first = RecordOf(start);
    const OperationPtr last = RecordOf(end);
    Expect(first && last && Events().At(start).is_timed && Events().At(end).is_timed,
           CUDA_ERROR_INVALID_HANDLE);
    Expect(last->state == Operation::State::kRun, CUDA_ERROR_NOT_READY);
    // An answer tells the host that both have finished.
    WaitFor(first);
    WaitFor(last);
    const auto nanoseconds = static_cast<int64_t>(last->nanoseconds - first->nanoseconds);
    *milliseconds = static_cast<float>(static_cast<double>(nanoseconds) * 1e-6);
  });
}

}  // namespace

Table<CUevent, Event>& Events() {
  static auto& events = *new Table<CUevent, Event>;
  return events;
}

extern "C" {

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    CUcontext context = CurrentContext();
    Expect(event != nullptr &&
           flags <= (CU_EVENT_BLOCKING_SYNC | CU_EVENT_DISABLE_TIMING | CU_EVENT_INTERPROCESS));
    *event = Events().Add({context, (flags & CU_EVENT_DISABLE_TIMING) == 0});
  });
}

CUresult cuEventDestroy_v2(CUevent event) {
  return Call(__func__, Kind::kRelease, [&] { Events().Remove(event); });
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return RecordEvent(__func__, event, stream, 0);
}

CUresult cuEventRecordWithFlags(CUevent event, CUstream stream, unsigned flags) {
  return RecordEvent(__func__, event, stream, flags);
}

CUresult cuStreamWaitEvent(CUstream stream_handle, CUevent handle, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Stream& stream = StreamOf(stream_handle);
    const Event& event = Events().At(handle);
    Expect(flags <= CU_EVENT_WAIT_EXTERNAL);
    if (flags == CU_EVENT_WAIT_EXTERNAL) {
      Expect(stream.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
      return CaptureWork(stream, EventWait{handle});
    }
    if (stream.capture != nullptr || event.capture != nullptr) return CaptureWait(stream, event);
    Append(stream, Marker{}, {event.record});
    FinishSubmitting();
  });
}

CUresult cuEventSynchronize(CUevent event) { return AwaitEvent(__func__, event); }

// Asking whether work has finished makes it finish.
CUresult cuEventQuery(CUevent event) { return AwaitEvent(__func__, event); }

CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return Elapsed(__func__, milliseconds, start, end);
}

CUresult cuEventElapsedTime_v2(float* milliseconds, CUevent start, CUevent end) {
  return Elapsed(__func__, milliseconds, start, end);
}

}  // extern "C"
}  // namespace doorbell::libcuda
