// Graphs of kernel nodes and empty nodes.
#include <set>

#include "base/bytes.h"
#include "base/files.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/launch.h"

namespace doorbell::libcuda {
namespace {

void AddNode(CUgraphNode* result, CUgraph handle, const CUgraphNode* dependencies, size_t count,
             std::optional<KernelLaunch> launch) {
  Graph& graph = TheDriver().graphs.At(handle);
  Expect(result != nullptr && (dependencies != nullptr || count == 0));
  GraphNode node{std::move(launch), {dependencies, dependencies + count}};
  for (CUgraphNode dependency : node.dependencies) graph.At(dependency);
  Expect(std::set(dependencies, dependencies + count).size() == count);
  *result = graph.Add(std::move(node));
}

// Of the nodes that are ready, the newest goes first, so that a missing dependency shows.
std::vector<KernelLaunch> InOrder(const Graph& graph) {
  std::map<CUgraphNode, size_t> awaited;
  std::map<CUgraphNode, std::vector<CUgraphNode>> dependents;
  std::vector<CUgraphNode> ready;
  for (const auto& [handle, node] : graph) {
    awaited[handle] = node.dependencies.size();
    for (CUgraphNode dependency : node.dependencies) dependents[dependency].push_back(handle);
    if (node.dependencies.empty()) ready.push_back(handle);
  }
  std::vector<KernelLaunch> launches;
  while (!ready.empty()) {
    CUgraphNode handle = ready.back();
    ready.pop_back();
    const GraphNode& node = graph.at(handle);
    if (node.launch && node.enabled) launches.push_back(*node.launch);
    for (CUgraphNode dependent : dependents[handle]) {
      if (--awaited[dependent] == 0) ready.push_back(dependent);
    }
  }
  return launches;
}

// A line for each node, in the order that they were added: its number, its kernel, and the nodes
// that it waits for.
void WriteEdges(const Graph& graph, const std::string& path) {
  std::map<CUgraphNode, size_t> numbers;
  std::string text;
  for (const auto& [handle, node] : graph) {
    text += fmt::format(
        "{} {}:", numbers.size(),
        node.launch ? TheDriver().functions.At(node.launch->function).image->name : "(empty)");
    for (CUgraphNode dependency : node.dependencies) {
      text += fmt::format(" {}", numbers.at(dependency));
    }
    text += '\n';
    numbers.emplace(handle, numbers.size());
  }
  WriteFiles({{path, AsBytes(text)}});
}

GraphNode& KernelNode(CUgraphExec executable, CUgraphNode handle) {
  GraphNode& node = TheDriver().executables.At(executable).At(handle);
  Expect(node.launch.has_value());
  return node;
}

}  // namespace

extern "C" {

CUresult cuGraphCreate(CUgraph* graph, unsigned flags) {
  return Call(__func__, Kind::kWork, [&] {
    Expect(graph != nullptr && flags == 0);
    *graph = TheDriver().graphs.Add({});
  });
}

CUresult cuGraphDestroy(CUgraph graph) {
  return Call(__func__, Kind::kRelease, [&] { TheDriver().graphs.Remove(graph); });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    AddNode(node, graph, dependencies, count, Prepare(Pointee(request)));
  });
}

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                             size_t count) {
  return Call(__func__, Kind::kWork, [&] { AddNode(node, graph, dependencies, count, {}); });
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, uint64_t flags) {
  return Call(__func__, Kind::kWork, [&] {
    CurrentContext();
    Expect(executable != nullptr && flags <= 0xf);
    if (const std::string path = Setting("GRAPH"); !path.empty()) {
      WriteEdges(TheDriver().graphs.At(graph), path);
    }
    *executable = TheDriver().executables.Add(TheDriver().graphs.At(graph));
  });
}

CUresult cuGraphExecDestroy(CUgraphExec executable) {
  return Call(__func__, Kind::kRelease, [&] { TheDriver().executables.Remove(executable); });
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return Call(__func__, Kind::kWork,
              [&] { KernelNode(executable, node).launch = Prepare(Pointee(request)); });
}

CUresult cuGraphNodeSetEnabled(CUgraphExec executable, CUgraphNode node, unsigned enabled) {
  return Call(__func__, Kind::kWork, [&] { KernelNode(executable, node).enabled = enabled != 0; });
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) {
  return Call(__func__, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    const std::vector<KernelLaunch> launches = InOrder(TheDriver().executables.At(executable));
    for (const KernelLaunch& launch : launches) {
      Expect(TheDriver().functions.At(launch.function).context == CurrentContext());
    }
    for (const KernelLaunch& launch : launches) {
      context.pending.emplace_back(std::bind_front(Execute, launch));
    }
    ++TheDriver().graph_launches;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
