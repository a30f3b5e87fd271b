// The calls that add each kind of node to a graph, and that read and change a node's work.
#include <type_traits>
#include <utility>
#include <vector>

#include "program/placement.h"
#include "program/target/image.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/executable_graphs.h"
#include "sim/libcuda/graphs.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/memory.h"
#include "sim/libcuda/pools.h"
#include "sim/libcuda/streams.h"
#include "sim/libcuda/transfers.h"
#include "sim/libcuda/work.h"

namespace doorbell::libcuda {
namespace {

// Each checks a request, and makes work of it.
KernelLaunch WorkFor(const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  CurrentContext();
  return Prepare(Pointee(request));
}

Copy WorkFor(const CUDA_MEMCPY3D* request) { return PrepareCopy(Pointee(request)); }

Set WorkFor(const CUDA_MEMSET_NODE_PARAMS* request) { return PrepareSet(Pointee(request)); }

HostFunction WorkFor(const CUDA_HOST_NODE_PARAMS* request) {
  Expect(Pointee(request).fn != nullptr);
  return {*request};
}

template <typename EventWork>
EventWork WorkFor(EventWork request) {
  Events().At(request.event);
  return request;
}

template <typename MakeWork>
CUresult AddMade(const char* symbol, CUgraphNode* result, CUgraph handle,
                 const CUgraphNode* dependencies, size_t count, MakeWork make_work) {
  return Call(symbol, Kind::kWork, [&] {
    Graph& graph = GraphOf(handle);
    Expect(result != nullptr);
    std::vector<CUgraphNode> nodes = NodesOf(graph, dependencies, count);
    *result = AddNode(graph, std::move(nodes), make_work());
  });
}

template <typename Request>
CUresult AddRequested(const char* symbol, CUgraphNode* result, CUgraph graph,
                      const CUgraphNode* dependencies, size_t count, Request request) {
  return AddMade(symbol, result, graph, dependencies, count, [&] { return WorkFor(request); });
}

// A node keeps its kind, and a launch stays cooperative.
template <typename Request>
void ReplaceWork(Work& work, Request request) {
  auto replacement = WorkFor(request);
  auto& old = WorkAs<decltype(replacement)>(work);
  if constexpr (std::is_same_v<decltype(replacement), KernelLaunch>) {
    if (old.is_cooperative) MakeCooperative(replacement);
  }
  old = std::move(replacement);
}

template <typename Request>
CUresult SetInGraph(const char* symbol, CUgraphNode node, Request request) {
  return Call(symbol, Kind::kWork, [&] { ReplaceWork(NodeOf(node).work, request); });
}

template <typename Request>
CUresult SetInExecutable(const char* symbol, CUgraphExec executable, CUgraphNode node,
                         Request request) {
  return Call(symbol, Kind::kWork, [&] { ReplaceWork(WorkOf(executable, node), request); });
}

template <typename T, typename Value>
CUresult GetMember(const char* symbol, CUgraphNode node, Value T::*member, Value* value) {
  return Call(symbol, Kind::kQuery, [&] { Pointee(value) = WorkAs<T>(NodeOf(node).work).*member; });
}

}  // namespace

extern "C" {

CUresult cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                             size_t count) {
  return AddMade(__func__, node, graph, dependencies, count, [] { return Marker{}; });
}

CUresult cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, CUgraph child) {
  return AddMade(__func__, node, graph, dependencies, count,
                 [&] { return EmbedClone(GraphOf(child)); });
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* graph) {
  return GetMember(__func__, node, &ChildGraph::graph, graph);
}

CUresult cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                size_t count, CUDA_MEM_ALLOC_NODE_PARAMS* request) {
  return AddMade(__func__, node, graph, dependencies, count, [&] {
    ExpectDevicePool(Pointee(request).poolProps);
    Expect(request->bytesize != 0 && !GraphOf(graph).is_child);
    Allocation& allocation = ReserveForGraph(request->bytesize);
    request->dptr = allocation.region.base;
    return OrderedAllocation{&allocation};
  });
}

CUresult cuGraphMemAllocNodeGetParams(CUgraphNode node, CUDA_MEM_ALLOC_NODE_PARAMS* request) {
  return Call(__func__, Kind::kQuery, [&] {
    const Region region = WorkAs<OrderedAllocation>(NodeOf(node).work).allocation->region;
    Pointee(request) = {.poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                      .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}},
                        .bytesize = region.bytes,
                        .dptr = region.base};
  });
}

CUresult cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                               size_t count, CUdeviceptr address) {
  return AddMade(__func__, node, graph, dependencies, count, [&] {
    Allocation& allocation = AllocationToFree(address, {MemoryKind::kDevice});
    Expect(allocation.IsOfGraph() && !GraphOf(graph).is_child);
    return OrderedFree{&allocation, "a graph's free node"};
  });
}

CUresult cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  return Call(__func__, Kind::kQuery, [&] {
    Pointee(address) = WorkAs<OrderedFree>(NodeOf(node).work).allocation->region.base;
  });
}

CUresult cuGraphKernelNodeGetParams_v2(CUgraphNode handle, CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return Call(__func__, Kind::kQuery, [&] {
    GraphNode& node = NodeOf(handle);
    auto& launch = WorkAs<KernelLaunch>(node.work);
    node.argument_pointers.clear();
    for (const ParameterSlot& slot : TheDriver().functions.At(launch.function).image->parameters) {
      node.argument_pointers.push_back(launch.parameters.data() + slot.position);
    }
    const auto& [grid, block] = launch.geometry;
    Pointee(request) = {launch.function,
                        grid[0],
                        grid[1],
                        grid[2],
                        block[0],
                        block[1],
                        block[2],
                        launch.dynamic_shared_bytes,
                        node.argument_pointers.data()};
  });
}

// But for these two, a launch's attributes are hints about speed, so they are only kept.
CUresult cuGraphKernelNodeSetAttribute(CUgraphNode handle, int attribute,
                                       const CUlaunchAttributeValue* value) {
  return Call(__func__, Kind::kWork, [&] {
    GraphNode& node = NodeOf(handle);
    auto& launch = WorkAs<KernelLaunch>(node.work);
    Expect(value != nullptr);
    if (attribute == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) Unsupported("a cluster of blocks");
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
      if (value->cooperative != 0) MakeCooperative(launch);
      launch.is_cooperative = value->cooperative != 0;
    }
    node.attributes[attribute] = *value;
  });
}

CUresult cuGraphKernelNodeGetAttribute(CUgraphNode handle, int attribute,
                                       CUlaunchAttributeValue* value) {
  return Call(__func__, Kind::kQuery, [&] {
    GraphNode& node = NodeOf(handle);
    const bool is_cooperative = WorkAs<KernelLaunch>(node.work).is_cooperative;
    Pointee(value) = node.attributes[attribute];
    if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) value->cooperative = is_cooperative ? 1 : 0;
  });
}

CUresult cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count, const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return AddRequested(__func__, node, graph, dependencies, count, request);
}

CUresult cuGraphKernelNodeSetParams_v2(CUgraphNode node,
                                       const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return SetInGraph(__func__, node, request);
}

CUresult cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS_v2* request) {
  return SetInExecutable(__func__, executable, node, request);
}

CUresult cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMCPY3D* request, CUcontext /*context*/) {
  return AddRequested(__func__, node, graph, dependencies, count, request);
}

CUresult cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* request) {
  return GetMember(__func__, node, &Copy::request, request);
}

CUresult cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* request) {
  return SetInGraph(__func__, node, request);
}

CUresult cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMCPY3D* request, CUcontext /*context*/) {
  return SetInExecutable(__func__, executable, node, request);
}

CUresult cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, const CUDA_MEMSET_NODE_PARAMS* request,
                              CUcontext /*context*/) {
  return AddRequested(__func__, node, graph, dependencies, count, request);
}

CUresult cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* request) {
  return GetMember(__func__, node, &Set::request, request);
}

CUresult cuGraphMemsetNodeSetParams(CUgraphNode node, const CUDA_MEMSET_NODE_PARAMS* request) {
  return SetInGraph(__func__, node, request);
}

CUresult cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* request,
                                        CUcontext /*context*/) {
  return SetInExecutable(__func__, executable, node, request);
}

CUresult cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, const CUDA_HOST_NODE_PARAMS* request) {
  return AddRequested(__func__, node, graph, dependencies, count, request);
}

CUresult cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* request) {
  return GetMember(__func__, node, &HostFunction::request, request);
}

CUresult cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* request) {
  return SetInGraph(__func__, node, request);
}

CUresult cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      const CUDA_HOST_NODE_PARAMS* request) {
  return SetInExecutable(__func__, executable, node, request);
}

CUresult cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph,
                                   const CUgraphNode* dependencies, size_t count, CUevent event) {
  return AddRequested(__func__, node, graph, dependencies, count, EventRecord{event});
}

CUresult cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  return GetMember(__func__, node, &EventRecord::event, event);
}

CUresult cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  return SetInGraph(__func__, node, EventRecord{event});
}

CUresult cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node,
                                            CUevent event) {
  return SetInExecutable(__func__, executable, node, EventRecord{event});
}

CUresult cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count, CUevent event) {
  return AddRequested(__func__, node, graph, dependencies, count, EventWait{event});
}

CUresult cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  return GetMember(__func__, node, &EventWait::event, event);
}

CUresult cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  return SetInGraph(__func__, node, EventWait{event});
}

CUresult cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node, CUevent event) {
  return SetInExecutable(__func__, executable, node, EventWait{event});
}

}  // extern "C"
}  // namespace doorbell::libcuda
