#include "sim/libcuda/capture.h"

#include <algorithm>
#include <set>
#include <span>
#include <utility>

#include "sim/libcuda/driver.h"
#include "sim/libcuda/graphs.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

thread_local int thread_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
// Saves looking through the streams at every call.
uint64_t open_captures = 0;

void ExpectCaptureMode(int mode) {
  Expect(mode >= CU_STREAM_CAPTURE_MODE_GLOBAL && mode <= CU_STREAM_CAPTURE_MODE_RELAXED);
}

void AddToTail(Stream& stream, std::span<const CUgraphNode> nodes) {
  for (CUgraphNode node : nodes) {
    if (std::ranges::count(stream.capture_tail, node) == 0) stream.capture_tail.push_back(node);
  }
}

// Null if there is none.
Capture* BlockingCapture(CUcontext context) {
  if (open_captures == 0) return nullptr;
  for (const auto& [handle, stream] : Streams()) {
    if (stream.capture && stream.context == context && stream.flags != CU_STREAM_NON_BLOCKING) {
      return stream.capture.get();
    }
  }
  return nullptr;
}

// `graph` is null if the capture is to make its own.
void BeginCapture(CUstream handle, CUgraph graph, std::span<const CUgraphNode> tail, int mode) {
  Stream& stream = StreamOf(handle);
  ExpectCaptureMode(mode);
  Expect(stream.type != StreamType::kLegacy, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  Expect(stream.capture == nullptr, CUDA_ERROR_ILLEGAL_STATE);
  stream.capture = std::make_shared<Capture>(Capture{.id = NewHandle(),
                                                     .graph = graph ? graph : CreateGraph(),
                                                     .owns_graph = graph == nullptr,
                                                     .origin = stream.id,
                                                     .thread = ThisThread(),
                                                     .mode = mode});
  AddToTail(stream, tail);
  ++open_captures;
}

std::set<CUgraphNode> WithAncestors(Graph& graph, std::vector<CUgraphNode> todo) {
  std::set<CUgraphNode> found;
  while (!todo.empty()) {
    CUgraphNode next = todo.back();
    todo.pop_back();
    if (!found.insert(next).second) continue;
    const std::vector<CUgraphNode>& dependencies = graph.nodes.At(next).dependencies;
    todo.insert(todo.end(), dependencies.begin(), dependencies.end());
  }
  return found;
}

// Takes every stream out of the capture. Returns whether the origin had waited for them all.
bool ReleaseStreams(const Stream& origin) {
  const std::shared_ptr<Capture> capture = origin.capture;
  const std::set<CUgraphNode> joined = WithAncestors(GraphOf(capture->graph), origin.capture_tail);
  bool is_joined = true;
  for (auto& [handle, stream] : Streams()) {
    if (stream.capture != capture) continue;
    for (CUgraphNode node : std::exchange(stream.capture_tail, {})) {
      is_joined &= joined.contains(node);
    }
    stream.capture = nullptr;
  }
  capture->has_ended = true;
  --open_captures;
  return is_joined;
}

int CaptureStatus(const Stream& stream) {
  Expect(stream.type != StreamType::kLegacy || BlockingCapture(stream.context) == nullptr,
         CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream.capture == nullptr) return CU_STREAM_CAPTURE_STATUS_NONE;
  return stream.capture->is_spoilt ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                                   : CU_STREAM_CAPTURE_STATUS_ACTIVE;
}

}  // namespace

void CaptureWork(Stream& stream, Work work) {
  Expect(!stream.capture->is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  stream.capture_tail = {
      AddNode(GraphOf(stream.capture->graph), stream.capture_tail, std::move(work))};
}

void CaptureWait(Stream& stream, const Event& event) {
  if (event.capture == nullptr) {
    // Waiting for an event that was never recorded does nothing.
    if (event.record != nullptr) Spoil(*stream.capture, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
    return;
  }
  Capture& capture = *event.capture;
  Expect(!capture.has_ended, CUDA_ERROR_CAPTURED_EVENT);
  if (stream.type == StreamType::kLegacy) Spoil(capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  if (stream.capture != nullptr && stream.capture != event.capture) {
    stream.capture->is_spoilt = true;
    Spoil(capture, CUDA_ERROR_STREAM_CAPTURE_MERGE);
  }
  stream.capture = event.capture;
  AddToTail(stream, event.capture_tail);
}

void Spoil(Capture& capture, CUresult result) {
  capture.is_spoilt = true;
  throw Failure{result};
}

void ExpectNoBlockingCapture(CUcontext context) {
  if (Capture* capture = BlockingCapture(context)) {
    Spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  }
}

void ExpectCapturesAllowCall() {
  if (open_captures == 0 || thread_capture_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return;
  for (const auto& [handle, stream] : Streams()) {
    Capture* capture = stream.capture.get();
    if (capture == nullptr || capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED) continue;
    if (capture->thread == ThisThread() || (capture->mode == CU_STREAM_CAPTURE_MODE_GLOBAL &&
                                            thread_capture_mode == CU_STREAM_CAPTURE_MODE_GLOBAL)) {
      Spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
    }
  }
}

extern "C" {

CUresult cuStreamBeginCapture_v2(CUstream stream, int mode) {
  return Call(__func__, Kind::kWork, [&] { BeginCapture(stream, nullptr, {}, mode); });
}

// An edge's data can only weaken it, so a full dependency always does in its place.
CUresult cuStreamBeginCaptureToGraph(CUstream stream, CUgraph graph, const CUgraphNode* nodes,
                                     const CUgraphEdgeData* /*edges*/, size_t count, int mode) {
  return Call(__func__, Kind::kWork,
              [&] { BeginCapture(stream, graph, NodesOf(GraphOf(graph), nodes, count), mode); });
}

CUresult cuStreamEndCapture(CUstream handle, CUgraph* graph) {
  return Call(__func__, Kind::kWork, [&] {
    const Stream& stream = StreamOf(handle);
    const std::shared_ptr<Capture> capture = stream.capture;
    if (graph != nullptr) *graph = nullptr;
    Expect(capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    if (capture->origin != stream.id) Spoil(*capture, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
    Expect(capture->mode == CU_STREAM_CAPTURE_MODE_RELAXED || capture->thread == ThisThread(),
           CUDA_ERROR_STREAM_CAPTURE_WRONG_THREAD);
    const bool is_joined = ReleaseStreams(stream);
    if (capture->owns_graph && (capture->is_spoilt || !is_joined || graph == nullptr)) {
      DestroyGraph(capture->graph);
    }
    Expect(!capture->is_spoilt, CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
    Expect(is_joined, CUDA_ERROR_STREAM_CAPTURE_UNJOINED);
    if (graph != nullptr) *graph = capture->graph;
  });
}

CUresult cuStreamIsCapturing(CUstream stream, int* status) {
  return Call(__func__, Kind::kQuery, [&] { Pointee(status) = CaptureStatus(StreamOf(stream)); });
}

CUresult cuStreamGetCaptureInfo_v3(CUstream handle, int* status, uint64_t* id, CUgraph* graph,
                                   const CUgraphNode** nodes, const CUgraphEdgeData** edges,
                                   size_t* count) {
  return Call(__func__, Kind::kQuery, [&] {
    Stream& stream = StreamOf(handle);
    Pointee(status) = CaptureStatus(stream);
    if (*status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return;
    stream.capture_edges.resize(stream.capture_tail.size());
    if (id != nullptr) *id = stream.capture->id;
    if (graph != nullptr) *graph = stream.capture->graph;
    if (nodes != nullptr) *nodes = stream.capture_tail.data();
    if (edges != nullptr) *edges = stream.capture_edges.data();
    if (count != nullptr) *count = stream.capture_tail.size();
  });
}

CUresult cuStreamUpdateCaptureDependencies_v2(CUstream handle, CUgraphNode* nodes,
                                              const CUgraphEdgeData* /*edges*/, size_t count,
                                              unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Stream& stream = StreamOf(handle);
    Expect(flags <= CU_STREAM_SET_CAPTURE_DEPENDENCIES);
    Expect(stream.capture != nullptr, CUDA_ERROR_ILLEGAL_STATE);
    const std::vector<CUgraphNode> added = NodesOf(GraphOf(stream.capture->graph), nodes, count);
    if (flags == CU_STREAM_SET_CAPTURE_DEPENDENCIES) stream.capture_tail.clear();
    AddToTail(stream, added);
  });
}

CUresult cuThreadExchangeStreamCaptureMode(int* mode) {
  return Call(__func__, Kind::kEarly, [&] {
    ExpectCaptureMode(Pointee(mode));
    std::swap(*mode, thread_capture_mode);
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
