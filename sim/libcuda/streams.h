// Streams and events: what orders one operation after another.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "sim/libcuda/driver.h"
#include "sim/libcuda/operation.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {

struct Capture;

enum class StreamType { kCreated, kLegacy, kPerThread };

struct Stream {
  CUcontext context = nullptr;
  StreamType type = StreamType::kCreated;
  unsigned flags = 0;
  int priority = 0;
  uint64_t id = 0;
  std::string name;  // Such as "stream 2".
  OperationPtr last;
  std::map<int, CUlaunchAttributeValue> attributes;

  // For the legacy stream: the last operation of each blocking stream that has had one since its
  // own.
  std::map<uint64_t, OperationPtr> blocking_work;

  // While work goes into a graph: that capture, and the nodes on which the next one will depend.
  std::shared_ptr<Capture> capture;
  std::vector<CUgraphNode> capture_tail;
  std::vector<CUgraphEdgeData> capture_edges;  // All zero, for cuStreamGetCaptureInfo.
};

struct Event {
  CUcontext context = nullptr;
  bool is_timed = true;
  OperationPtr record;  // Null until it is recorded.
  // If it was last recorded in a capture.
  std::shared_ptr<Capture> capture;
  std::vector<CUgraphNode> capture_tail;
};

Table<CUstream, Stream>& Streams();
Table<CUevent, Event>& Events();

// A default stream's handle names one of the current context.
Stream& StreamOf(CUstream handle);

// Puts work at the end of a stream. If the stream is being captured, the work becomes a node of
// the graph, and the result is null.
OperationPtr Submit(CUstream handle, Work work);
// The same, and the host waits for it. That is an error during a capture.
void SubmitAndWait(CUstream handle, Work work);
// The first half of Submit, for a stream that is not being captured. The operation also comes after
// `also_after`.
OperationPtr Append(Stream& stream, Work work, std::vector<OperationPtr> also_after = {});

// Ends the call, and spoils the capture, if the stream is being captured.
void ExpectNotCapturing(CUstream handle);

// Destroys a context's streams and events.
void SweepStreams(CUcontext context);

}  // namespace doorbell::libcuda
