#include "sim/libcuda/executable_graphs.h"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/files.h"
#include "sim/libcuda/capture.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/graphs.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/operation.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"

namespace doorbell::libcuda {
namespace {

struct Step;

// A copy of a graph, which does not change with it.
struct Steps {
  std::vector<Step> steps;  // In the order in which the nodes were added.
  std::map<CUgraphNode, size_t> index_of;
  std::vector<size_t> order;  // In which they are submitted.
};

struct Step {
  CUgraphNode node;
  Work work;
  std::vector<size_t> dependencies;
  Steps child;  // Of a ChildGraph, whose handle is not used here.
  uint64_t path = 0;
  bool is_enabled = true;
};

struct Executable {
  Steps top;
  uint64_t flags = 0;
  uintptr_t id = 0;
  uint64_t number = 0;  // From 1, for findings.
  OperationPtr last_launch;
};

Table<CUgraphExec, Executable, CUDA_ERROR_INVALID_VALUE>& Executables() {
  static auto& executables = *new Table<CUgraphExec, Executable, CUDA_ERROR_INVALID_VALUE>;
  return executables;
}

// Of the nodes that are ready, the newest goes first, so that a missing dependency shows.
std::vector<size_t> SubmissionOrder(const std::vector<Step>& steps) {
  std::vector<size_t> awaited(steps.size());
  std::vector<std::vector<size_t>> dependents(steps.size());
  std::vector<size_t> ready;
  for (size_t i = 0; i < steps.size(); ++i) {
    awaited[i] = steps[i].dependencies.size();
    for (const size_t dependency : steps[i].dependencies) dependents[dependency].push_back(i);
    if (awaited[i] == 0) ready.push_back(i);
  }
  std::vector<size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.back());
    ready.pop_back();
    for (const size_t dependent : dependents[order.back()]) {
      if (--awaited[dependent] == 0) ready.push_back(dependent);
    }
  }
  Expect(order.size() == steps.size());  // Otherwise there is a cycle.
  return order;
}

// `paths` counts the tracks that the executable graph has so far.
Steps StepsOf(const Graph& graph, uint64_t& paths) {
  Steps result;
  for (const auto& [handle, node] : graph.nodes) {
    result.index_of[handle] = result.steps.size();
    Step& step = result.steps.emplace_back(Step{handle, node.work});
    if (const auto* child = std::get_if<ChildGraph>(&node.work)) {
      step.child = StepsOf(GraphOf(child->graph), paths);
    }
  }
  for (Step& step : result.steps) {
    for (CUgraphNode dependency : graph.nodes.at(step.node).dependencies) {
      step.dependencies.push_back(result.index_of.at(dependency));
    }
  }
  result.order = SubmissionOrder(result.steps);
  // A step goes on with the path of a dependency, unless another step has.
  std::vector<bool> is_continued(result.steps.size());
  for (const size_t i : result.order) {
    Step& step = result.steps[i];
    const auto open =
        std::ranges::find_if(step.dependencies, [&](size_t other) { return !is_continued[other]; });
    step.path = open == step.dependencies.end() ? ++paths : result.steps[*open].path;
    if (open != step.dependencies.end()) is_continued[*open] = true;
  }
  return result;
}

Steps StepsOf(const Graph& graph) {
  uint64_t paths = 0;
  return StepsOf(graph, paths);
}

// Null if neither these steps nor their children have it.
Step* FindStep(Steps& steps, CUgraphNode node) {
  if (steps.index_of.contains(node)) return &steps.steps[steps.index_of[node]];
  for (Step& step : steps.steps) {
    if (Step* found = FindStep(step.child, node)) return found;
  }
  return nullptr;
}

Step& StepOf(CUgraphExec executable, CUgraphNode node) {
  return Pointee(FindStep(Executables().At(executable).top, node));
}

Step& StepToEnable(CUgraphExec executable, CUgraphNode node) {
  Step& step = StepOf(executable, node);
  const int type = NodeTypeOf(step.work);
  Expect(type == CU_GRAPH_NODE_TYPE_KERNEL || type == CU_GRAPH_NODE_TYPE_MEMCPY ||
         type == CU_GRAPH_NODE_TYPE_MEMSET);
  return step;
}

// A line for each node, in the order that they were added: its number, its kernel, and the nodes
// that it waits for.
void WriteEdges(const Steps& steps, const std::string& path) {
  std::string text;
  for (const Step& step : steps.steps) {
    text += fmt::format("{} {}:", steps.index_of.at(step.node), LabelOf(step.work));
    for (const size_t dependency : step.dependencies) text += fmt::format(" {}", dependency);
    text += '\n';
  }
  WriteFiles({{path, AsBytes(text)}});
}

// Nodes are paired in the order in which they were added.
CUgraphExecUpdateResultInfo CompareForUpdate(const Steps& old, const Steps& updated) {
  if (old.steps.size() != updated.steps.size()) {
    return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED};
  }
  for (size_t i = 0; i < old.steps.size(); ++i) {
    const Step& before = old.steps[i];
    const Step& after = updated.steps[i];
    if (!std::ranges::is_permutation(before.dependencies, after.dependencies)) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED, after.node};
    }
    if (before.work.index() != after.work.index()) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED, after.node};
    }
    const auto* launch = std::get_if<KernelLaunch>(&before.work);
    if (launch && launch->is_cooperative != std::get<KernelLaunch>(after.work).is_cooperative) {
      return {CU_GRAPH_EXEC_UPDATE_ERROR_ATTRIBUTES_CHANGED, after.node};
    }
    const CUgraphExecUpdateResultInfo inner = CompareForUpdate(before.child, after.child);
    if (inner.result != CU_GRAPH_EXEC_UPDATE_SUCCESS) return inner;
  }
  return {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

void TakeWork(Steps& old, const Steps& updated) {
  for (size_t i = 0; i < old.steps.size(); ++i) {
    old.steps[i].work = updated.steps[i].work;
    TakeWork(old.steps[i].child, updated.steps[i].child);
  }
}

// So that a launch is submitted whole or not at all.
void ExpectLaunchable(const Steps& steps, CUcontext context, bool frees_first) {
  for (const Step& step : steps.steps) {
    const Work& work = step.work;
    if (const auto* launch = std::get_if<KernelLaunch>(&work); launch && step.is_enabled) {
      Expect(TheDriver().functions.At(launch->function).context == context);
    } else if (const auto* record = std::get_if<EventRecord>(&work)) {
      Events().At(record->event);
    } else if (const auto* wait = std::get_if<EventWait>(&work)) {
      Events().At(wait->event);
    } else if (const auto* made = std::get_if<OrderedAllocation>(&work)) {
      Expect(frees_first || !made->allocation->is_left_by_graph);
    }
    ExpectLaunchable(step.child, context, frees_first);
  }
}

class GraphLaunch {
 public:
  GraphLaunch(Executable& executable, Stream& stream) : executable_(executable), stream_(stream) {}

  void Submit() {
    // A launch also comes after the same graph's last one, in whichever stream that was.
    OperationPtr start = Append(stream_, Marker{}, {executable_.last_launch});
    for (const Step& step : executable_.top.steps) {
      const auto* made = std::get_if<OrderedAllocation>(&step.work);
      if (made == nullptr || !made->allocation->is_left_by_graph) continue;
      start = Append(stream_, OrderedFree{made->allocation, "its graph's next launch"});
    }
    const OperationPtr end = Append(stream_, Marker{}, SubmitSteps(executable_.top, {start}, ""));
    *end_ = end->position;
    std::erase_if(end->clock,
                  [&](const auto& entry) { return entry.first.owner == executable_.id; });
    executable_.last_launch = end;
  }

 private:
  // Returns the operations on which no other depends.
  std::vector<OperationPtr> SubmitSteps(const Steps& steps, const std::vector<OperationPtr>& start,
                                        const std::string& prefix) {
    if (steps.steps.empty()) return start;
    std::vector<OperationPtr> operations(steps.steps.size());
    for (const size_t i : steps.order) {
      const Step& step = steps.steps[i];
      std::vector<OperationPtr> after;
      for (const size_t dependency : step.dependencies) after.push_back(operations[dependency]);
      operations[i] = SubmitStep(step, after.empty() ? start : after, prefix + std::to_string(i));
    }
    for (const Step& step : steps.steps) {
      for (const size_t dependency : step.dependencies) operations[dependency] = nullptr;
    }
    std::erase(operations, nullptr);
    return operations;
  }

  OperationPtr SubmitStep(const Step& step, std::vector<OperationPtr> after,
                          const std::string& name) {
    const auto* record = std::get_if<EventRecord>(&step.work);
    const auto* wait = std::get_if<EventWait>(&step.work);
    const bool is_child = std::holds_alternative<ChildGraph>(step.work);
    if (wait != nullptr) after.push_back(Events().At(wait->event).record);
    if (is_child) after = SubmitSteps(step.child, after, name + ".");
    if (const auto* made = std::get_if<OrderedAllocation>(&step.work)) {
      made->allocation->is_left_by_graph = true;
    } else if (const auto* free = std::get_if<OrderedFree>(&step.work)) {
      free->allocation->is_left_by_graph = false;
    }
    Operation operation{.context = stream_.context,
                        .position = {{executable_.id, step.path}},
                        .predecessors = std::move(after),
                        .place = fmt::format("node {} of graph {}", name, executable_.number),
                        .end_of_graph = end_};
    if (step.is_enabled && !record && !wait && !is_child) operation.work = step.work;
    OperationPtr submitted = Enqueue(std::move(operation));
    if (record != nullptr) {
      Event& event = Events().At(record->event);
      event.record = submitted;
      event.capture = nullptr;
    }
    return submitted;
  }

  Executable& executable_;
  Stream& stream_;
  std::shared_ptr<Position> end_ = std::make_shared<Position>();
};

// A graph with the same work, for a capture to embed.
ChildGraph GraphFrom(const Steps& steps) {
  Graph& graph = GraphOf(CreateGraph());
  graph.is_child = true;
  std::vector<CUgraphNode> nodes(steps.steps.size());
  for (const size_t i : steps.order) {
    const Step& step = steps.steps[i];
    std::vector<CUgraphNode> dependencies;
    for (const size_t dependency : step.dependencies) dependencies.push_back(nodes[dependency]);
    Work work = step.is_enabled ? step.work : Marker{};
    if (std::holds_alternative<ChildGraph>(work)) work = GraphFrom(step.child);
    nodes[i] = AddNode(graph, std::move(dependencies), std::move(work));
  }
  return {graph.handle};
}

void Instantiate(CUgraphExec* executable, CUgraph graph, uint64_t flags) {
  static uint64_t instantiated = 0;
  CurrentContext();
  Expect(executable != nullptr && flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  Steps steps = StepsOf(GraphOf(graph));
  if (const std::string path = Setting("GRAPH"); !path.empty()) WriteEdges(steps, path);
  *executable = Executables().Add({std::move(steps), flags, NewHandle(), ++instantiated});
}

void Upload(CUgraphExec handle, CUstream stream) {
  Executable& executable = Executables().At(handle);
  ExpectNotCapturing(stream);
  executable.last_launch = Append(StreamOf(stream), Marker{}, {executable.last_launch});
  FinishSubmitting();
}

}  // namespace

Work& WorkOf(CUgraphExec executable, CUgraphNode node) { return StepOf(executable, node).work; }

size_t CountExecutableGraphs() { return Executables().size(); }

extern "C" {

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, uint64_t flags) {
  return Call(__func__, Kind::kWork, [&] { Instantiate(executable, graph, flags); });
}

CUresult cuGraphInstantiateWithParams(CUgraphExec* executable, CUgraph graph,
                                      CUDA_GRAPH_INSTANTIATE_PARAMS* request) {
  return Call(__func__, Kind::kWork, [&] {
    Pointee(request).hErrNode_out = nullptr;
    request->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
    Instantiate(executable, graph, request->flags);
    if ((request->flags & CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD) != 0) {
      Upload(*executable, request->hUploadStream);
    }
    request->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
  });
}

// Its launches go on.
CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return Call(__func__, Kind::kRelease, [&] { Executables().Remove(executable); });
}

CUresult cuGraphExecGetFlags(CUgraphExec executable, uint64_t* flags) {
  return Call(__func__, Kind::kQuery, [&] {
    Pointee(flags) =
        Executables().At(executable).flags & ~uint64_t{CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD};
  });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return Call(__func__, Kind::kWork,
              [&] { StepToEnable(executable, node).is_enabled = enabled != 0; });
}

CUresult cuGraphNodeGetEnabled(CUgraphExec executable, CUgraphNode node, unsigned* enabled) {
  return Call(__func__, Kind::kQuery,
              [&] { Pointee(enabled) = StepToEnable(executable, node).is_enabled ? 1 : 0; });
}

CUresult cuGraphExecUpdate_v2(CUgraphExec executable, CUgraph graph,
                              CUgraphExecUpdateResultInfo* info) {
  return Call(__func__, Kind::kWork, [&] {
    Pointee(info) = {CU_GRAPH_EXEC_UPDATE_ERROR};
    Steps& old = Executables().At(executable).top;
    const Steps updated = StepsOf(GraphOf(graph));
    *info = CompareForUpdate(old, updated);
    Expect(info->result == CU_GRAPH_EXEC_UPDATE_SUCCESS, CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE);
    TakeWork(old, updated);
  });
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            CUgraph graph) {
  return Call(__func__, Kind::kWork, [&] {
    Step& step = StepOf(executable, node);
    WorkAs<ChildGraph>(step.work);
    const Steps updated = StepsOf(GraphOf(graph));
    Expect(CompareForUpdate(step.child, updated).result == CU_GRAPH_EXEC_UPDATE_SUCCESS);
    TakeWork(step.child, updated);
  });
}

CUresult cuGraphUpload(CUgraphExec handle, CUstream stream) {
  return Call(__func__, Kind::kWork, [&] { Upload(handle, stream); });
}

CUresult cuGraphLaunch(CUgraphExec handle, CUstream stream_handle) {
  return Call(__func__, Kind::kWork, [&] {
    Stream& stream = StreamOf(stream_handle);
    Executable& executable = Executables().At(handle);
    if (stream.capture != nullptr) return CaptureWork(stream, GraphFrom(executable.top));
    ExpectLaunchable(executable.top, stream.context,
                     (executable.flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0);
    GraphLaunch(executable, stream).Submit();
    ++TheDriver().graph_launches;
    FinishSubmitting();
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
