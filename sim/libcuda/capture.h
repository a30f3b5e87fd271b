// Turns what is submitted to a stream into the nodes of a graph. Another stream joins a capture by
// waiting for an event that was recorded in it, and must be waited for in turn before it ends.
#pragma once

#include <cstdint>

#include "sim/libcuda/streams.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {

struct Capture {
  uint64_t id = 0;
  CUgraph graph = nullptr;
  bool owns_graph = true;
  uint64_t origin = 0;  // The id of the stream in which it began.
  uintptr_t thread = 0;
  int mode = 0;
  bool is_spoilt = false;
  bool has_ended = false;
};

// Adds a node after the stream's last ones.
void CaptureWork(Stream& stream, Work work);
// A wait in which the stream, the event or both belong to a capture.
void CaptureWait(Stream& stream, const Event& event);

// Ends the call with `result`. The capture will give no graph.
[[noreturn]] void Spoil(Capture& capture, CUresult result);
// Before work goes to the legacy stream, which would have to wait for such a capture.
void ExpectNoBlockingCapture(CUcontext context);
// Before a call that a graph would not repeat, such as cuMemAlloc. The modes of the thread and of
// the captures say whether it is allowed.
void ExpectCapturesAllowCall();

}  // namespace doorbell::libcuda
