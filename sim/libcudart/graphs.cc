// The calls on graphs whose arguments differ from the driver's. A node's parameters can be given in
// three places, and a copy's in four shapes, so all are first put in a cudaGraphNodeParams.
#include <string>

#include "sim/libcudart/api.h"
#include "sim/libcudart/call.h"
#include "sim/libcudart/copies.h"
#include "sim/libcudart/kernels.h"
#include "sim/libcudart/registry.h"

namespace doorbell::libcudart {
namespace {

cudaGraphNodeParams NodeOf(const cudaKernelNodeParams& launch) {
  return {.type = CU_GRAPH_NODE_TYPE_KERNEL, .kernel = launch};
}

cudaGraphNodeParams NodeOf(const cudaMemcpy3DParms& copy) {
  return {.type = CU_GRAPH_NODE_TYPE_MEMCPY, .memcpy = {.copyParams = copy}};
}

[[noreturn]] void RefuseNodeType(int type) {
  Require(type >= 0 && type <= CU_GRAPH_NODE_TYPE_CONDITIONAL);
  FailAsUnsupported(type == CU_GRAPH_NODE_TYPE_CONDITIONAL
                        ? "a conditional node of a graph"
                        : CallInProgress().name + (" for nodes of type " + std::to_string(type)));
}

// Returns the address of what an allocation node allocates, and otherwise 0.
CUdeviceptr AddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after, size_t count,
                    cudaGraphNodeParams given) {
  switch (given.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      const CUDA_KERNEL_NODE_PARAMS_v2 launch = DriverLaunchOf(given.kernel);
      CheckLaunch(cuGraphAddKernelNode_v2(node, graph, after, count, &launch), given.kernel);
      break;
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
      const CUDA_MEMCPY3D copy = DriverCopyOf(given.memcpy.copyParams);
      Check(cuGraphAddMemcpyNode(node, graph, after, count, &copy, ContextInUse()));
      break;
    }
    case CU_GRAPH_NODE_TYPE_MEMSET:
      Check(cuGraphAddMemsetNode(node, graph, after, count, &given.memset, ContextInUse()));
      break;
    case CU_GRAPH_NODE_TYPE_HOST:
      Check(cuGraphAddHostNode(node, graph, after, count, &given.host));
      break;
    case CU_GRAPH_NODE_TYPE_GRAPH:
      if (given.graph.ownership != cudaGraphChildGraphOwnershipClone) {
        FailAsUnsupported("moving a graph into a node");
      }
      Check(cuGraphAddChildGraphNode(node, graph, after, count, given.graph.graph));
      break;
    case CU_GRAPH_NODE_TYPE_EMPTY:
      Check(cuGraphAddEmptyNode(node, graph, after, count));
      break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      Check(cuGraphAddEventWaitNode(node, graph, after, count, given.eventWait));
      break;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      Check(cuGraphAddEventRecordNode(node, graph, after, count, given.eventRecord));
      break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
      Check(cuGraphAddMemAllocNode(node, graph, after, count, &given.alloc));
      return given.alloc.dptr;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
      Check(cuGraphAddMemFreeNode(node, graph, after, count, given.free));
      break;
    default:
      RefuseNodeType(given.type);
  }
  return 0;
}

void SetNode(CUgraphNode node, const cudaGraphNodeParams& given) {
  switch (given.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      const CUDA_KERNEL_NODE_PARAMS_v2 launch = DriverLaunchOf(given.kernel);
      return CheckLaunch(cuGraphKernelNodeSetParams_v2(node, &launch), given.kernel);
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
      const CUDA_MEMCPY3D copy = DriverCopyOf(given.memcpy.copyParams);
      return Check(cuGraphMemcpyNodeSetParams(node, &copy));
    }
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return Check(cuGraphMemsetNodeSetParams(node, &given.memset));
    case CU_GRAPH_NODE_TYPE_HOST:
      return Check(cuGraphHostNodeSetParams(node, &given.host));
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return Check(cuGraphEventWaitNodeSetEvent(node, given.eventWait));
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return Check(cuGraphEventRecordNodeSetEvent(node, given.eventRecord));
    default:
      RefuseNodeType(given.type);
  }
}

void SetNodeIn(CUgraphExec executable, CUgraphNode node, const cudaGraphNodeParams& given) {
  switch (given.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL: {
      const CUDA_KERNEL_NODE_PARAMS_v2 launch = DriverLaunchOf(given.kernel);
      return CheckLaunch(cuGraphExecKernelNodeSetParams_v2(executable, node, &launch),
                         given.kernel);
    }
    case CU_GRAPH_NODE_TYPE_MEMCPY: {
      const CUDA_MEMCPY3D copy = DriverCopyOf(given.memcpy.copyParams);
      return Check(cuGraphExecMemcpyNodeSetParams(executable, node, &copy, ContextInUse()));
    }
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return Check(cuGraphExecMemsetNodeSetParams(executable, node, &given.memset, ContextInUse()));
    case CU_GRAPH_NODE_TYPE_HOST:
      return Check(cuGraphExecHostNodeSetParams(executable, node, &given.host));
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return Check(cuGraphExecChildGraphNodeSetParams(executable, node, given.graph.graph));
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return Check(cuGraphExecEventWaitNodeSetEvent(executable, node, given.eventWait));
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return Check(cuGraphExecEventRecordNodeSetEvent(executable, node, given.eventRecord));
    default:
      RefuseNodeType(given.type);
  }
}

}  // namespace

extern "C" {

cudaError_t cudaGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                             const CUgraphEdgeData* edges, size_t count,
                             cudaGraphNodeParams* given) {
  return Run(__func__, [&] {
    for (size_t i = 0; edges != nullptr && i < count; ++i) {
      if ((edges[i].type | edges[i].from_port | edges[i].to_port) != 0) {
        FailAsUnsupported("an edge of a graph with a port or a type");
      }
    }
    const CUdeviceptr allocated = AddNode(node, graph, after, count, NotNull(given));
    if (allocated != 0) given->alloc.dptr = allocated;
  });
}

cudaError_t cudaGraphNodeSetParams(CUgraphNode node, cudaGraphNodeParams* given) {
  return Run(__func__, [&] { SetNode(node, NotNull(given)); });
}

cudaError_t cudaGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                       cudaGraphNodeParams* given) {
  return Run(__func__, [&] { SetNodeIn(executable, node, NotNull(given)); });
}

cudaError_t cudaGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                   size_t count, const cudaKernelNodeParams* launch) {
  return Run(__func__, [&] { AddNode(node, graph, after, count, NodeOf(NotNull(launch))); });
}

cudaError_t cudaGraphKernelNodeSetParams(CUgraphNode node, const cudaKernelNodeParams* launch) {
  return Run(__func__, [&] { SetNode(node, NodeOf(NotNull(launch))); });
}

cudaError_t cudaGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const cudaKernelNodeParams* launch) {
  return Run(__func__, [&] { SetNodeIn(executable, node, NodeOf(NotNull(launch))); });
}

cudaError_t cudaGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                   size_t count, const cudaMemcpy3DParms* copy) {
  return Run(__func__, [&] { AddNode(node, graph, after, count, NodeOf(NotNull(copy))); });
}

cudaError_t cudaGraphMemcpyNodeSetParams(CUgraphNode node, const cudaMemcpy3DParms* copy) {
  return Run(__func__, [&] { SetNode(node, NodeOf(NotNull(copy))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const cudaMemcpy3DParms* copy) {
  return Run(__func__, [&] { SetNodeIn(executable, node, NodeOf(NotNull(copy))); });
}

cudaError_t cudaGraphAddMemcpyNode1D(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                     size_t count, void* to, const void* from, size_t bytes,
                                     int kind) {
  return Run(__func__, [&] {
    AddNode(node, graph, after, count, NodeOf(LinearCopy(to, from, bytes, kind)));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParams1D(CUgraphNode node, void* to, const void* from,
                                           size_t bytes, int kind) {
  return Run(__func__, [&] { SetNode(node, NodeOf(LinearCopy(to, from, bytes, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParams1D(CUgraphExec executable, CUgraphNode node, void* to,
                                               const void* from, size_t bytes, int kind) {
  return Run(__func__,
             [&] { SetNodeIn(executable, node, NodeOf(LinearCopy(to, from, bytes, kind))); });
}

cudaError_t cudaGraphAddMemcpyNodeToSymbol(CUgraphNode* node, CUgraph graph,
                                           const CUgraphNode* after, size_t count,
                                           const void* symbol, const void* from, size_t bytes,
                                           size_t offset, int kind) {
  return Run(__func__, [&] {
    AddNode(node, graph, after, count, NodeOf(CopyToSymbol(symbol, from, bytes, offset, kind)));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsToSymbol(CUgraphNode node, const void* symbol,
                                                 const void* from, size_t bytes, size_t offset,
                                                 int kind) {
  return Run(__func__,
             [&] { SetNode(node, NodeOf(CopyToSymbol(symbol, from, bytes, offset, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsToSymbol(CUgraphExec executable, CUgraphNode node,
                                                     const void* symbol, const void* from,
                                                     size_t bytes, size_t offset, int kind) {
  return Run(__func__, [&] {
    SetNodeIn(executable, node, NodeOf(CopyToSymbol(symbol, from, bytes, offset, kind)));
  });
}

cudaError_t cudaGraphAddMemcpyNodeFromSymbol(CUgraphNode* node, CUgraph graph,
                                             const CUgraphNode* after, size_t count, void* to,
                                             const void* symbol, size_t bytes, size_t offset,
                                             int kind) {
  return Run(__func__, [&] {
    AddNode(node, graph, after, count, NodeOf(CopyFromSymbol(to, symbol, bytes, offset, kind)));
  });
}

cudaError_t cudaGraphMemcpyNodeSetParamsFromSymbol(CUgraphNode node, void* to, const void* symbol,
                                                   size_t bytes, size_t offset, int kind) {
  return Run(__func__,
             [&] { SetNode(node, NodeOf(CopyFromSymbol(to, symbol, bytes, offset, kind))); });
}

cudaError_t cudaGraphExecMemcpyNodeSetParamsFromSymbol(CUgraphExec executable, CUgraphNode node,
                                                       void* to, const void* symbol, size_t bytes,
                                                       size_t offset, int kind) {
  return Run(__func__, [&] {
    SetNodeIn(executable, node, NodeOf(CopyFromSymbol(to, symbol, bytes, offset, kind)));
  });
}

cudaError_t cudaGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                                   size_t count, const CUDA_MEMSET_NODE_PARAMS* set) {
  return Run(__func__,
             [&] { Check(cuGraphAddMemsetNode(node, graph, after, count, set, ContextInUse())); });
}

cudaError_t cudaGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                             const CUDA_MEMSET_NODE_PARAMS* set) {
  return Run(__func__,
             [&] { Check(cuGraphExecMemsetNodeSetParams(executable, node, set, ContextInUse())); });
}

cudaError_t cudaGraphKernelNodeGetParams(CUgraphNode node, cudaKernelNodeParams* launch) {
  return Run(__func__, [&] {
    CUDA_KERNEL_NODE_PARAMS_v2 held = {};
    Check(cuGraphKernelNodeGetParams_v2(node, &held));
    NotNull(launch) = {const_cast<void*>(HostTwinOf(held.func)),
                       {held.gridDimX, held.gridDimY, held.gridDimZ},
                       {held.blockDimX, held.blockDimY, held.blockDimZ},
                       held.sharedMemBytes,
                       held.kernelParams,
                       held.extra};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(CUgraphNode node, cudaMemcpy3DParms* copy) {
  return Run(__func__, [&] {
    CUDA_MEMCPY3D held = {};
    Check(cuGraphMemcpyNodeGetParams(node, &held));
    NotNull(copy) = RuntimeCopyOf(held);
  });
}

cudaError_t cudaGraphMemFreeNodeGetParams(CUgraphNode node, void* address) {
  return Run(__func__,
             [&] { Check(cuGraphMemFreeNodeGetParams(node, static_cast<CUdeviceptr*>(address))); });
}

}  // extern "C"
}  // namespace doorbell::libcudart
