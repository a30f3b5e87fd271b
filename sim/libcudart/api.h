// Every function of the CUDA Runtime API, by how this library provides it. api_test.py holds the
// lists against cuda_runtime_api.h and cuda_profiler_api.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "sim/libcudart/errors.h"
#include "sim/libcudart/types.h"

// clang-format off
// Those that are one driver call with the same arguments. X(name, that call, parameter count).
#define DOORBELL_CUDART_FORWARDED_CALLS(X) \
  X(cudaCtxResetPersistingL2Cache, cuCtxResetPersistingL2Cache, 0) \
  X(cudaDeviceGetCacheConfig, cuCtxGetCacheConfig, 1) \
  X(cudaDeviceGetDefaultMemPool, cuDeviceGetDefaultMemPool, 2) \
  X(cudaDeviceGetGraphMemAttribute, cuDeviceGetGraphMemAttribute, 3) \
  X(cudaDeviceGetLimit, cuCtxGetLimit, 2) \
  X(cudaDeviceGetMemPool, cuDeviceGetMemPool, 2) \
  X(cudaDeviceGetSharedMemConfig, cuCtxGetSharedMemConfig, 1) \
  X(cudaDeviceGetStreamPriorityRange, cuCtxGetStreamPriorityRange, 2) \
  X(cudaDeviceGraphMemTrim, cuDeviceGraphMemTrim, 1) \
  X(cudaDeviceSetCacheConfig, cuCtxSetCacheConfig, 1) \
  X(cudaDeviceSetGraphMemAttribute, cuDeviceSetGraphMemAttribute, 3) \
  X(cudaDeviceSetLimit, cuCtxSetLimit, 2) \
  X(cudaDeviceSetMemPool, cuDeviceSetMemPool, 2) \
  X(cudaDeviceSetSharedMemConfig, cuCtxSetSharedMemConfig, 1) \
  X(cudaDeviceSynchronize, cuCtxSynchronize, 0) \
  X(cudaEventCreateWithFlags, cuEventCreate, 2) \
  X(cudaEventDestroy, cuEventDestroy_v2, 1) \
  X(cudaEventElapsedTime, cuEventElapsedTime_v2, 3) \
  X(cudaEventQuery, cuEventQuery, 1) \
  X(cudaEventRecord, cuEventRecord, 2) \
  X(cudaEventRecordWithFlags, cuEventRecordWithFlags, 3) \
  X(cudaEventSynchronize, cuEventSynchronize, 1) \
  X(cudaFree, cuMemFree_v2, 1) \
  X(cudaFreeAsync, cuMemFreeAsync, 2) \
  X(cudaFreeHost, cuMemFreeHost, 1) \
  X(cudaGraphAddChildGraphNode, cuGraphAddChildGraphNode, 5) \
  X(cudaGraphAddDependencies, cuGraphAddDependencies_v2, 5) \
  X(cudaGraphAddEmptyNode, cuGraphAddEmptyNode, 4) \
  X(cudaGraphAddEventRecordNode, cuGraphAddEventRecordNode, 5) \
  X(cudaGraphAddEventWaitNode, cuGraphAddEventWaitNode, 5) \
  X(cudaGraphAddHostNode, cuGraphAddHostNode, 5) \
  X(cudaGraphAddMemAllocNode, cuGraphAddMemAllocNode, 5) \
  X(cudaGraphAddMemFreeNode, cuGraphAddMemFreeNode, 5) \
  X(cudaGraphChildGraphNodeGetGraph, cuGraphChildGraphNodeGetGraph, 2) \
  X(cudaGraphClone, cuGraphClone, 2) \
  X(cudaGraphCreate, cuGraphCreate, 2) \
  X(cudaGraphDebugDotPrint, cuGraphDebugDotPrint, 3) \
  X(cudaGraphDestroy, cuGraphDestroy, 1) \
  X(cudaGraphDestroyNode, cuGraphDestroyNode, 1) \
  X(cudaGraphEventRecordNodeGetEvent, cuGraphEventRecordNodeGetEvent, 2) \
  X(cudaGraphEventRecordNodeSetEvent, cuGraphEventRecordNodeSetEvent, 2) \
  X(cudaGraphEventWaitNodeGetEvent, cuGraphEventWaitNodeGetEvent, 2) \
  X(cudaGraphEventWaitNodeSetEvent, cuGraphEventWaitNodeSetEvent, 2) \
  X(cudaGraphExecChildGraphNodeSetParams, cuGraphExecChildGraphNodeSetParams, 3) \
  X(cudaGraphExecDestroy, cuGraphExecDestroy, 1) \
  X(cudaGraphExecEventRecordNodeSetEvent, cuGraphExecEventRecordNodeSetEvent, 3) \
  X(cudaGraphExecEventWaitNodeSetEvent, cuGraphExecEventWaitNodeSetEvent, 3) \
  X(cudaGraphExecGetFlags, cuGraphExecGetFlags, 2) \
  X(cudaGraphExecHostNodeSetParams, cuGraphExecHostNodeSetParams, 3) \
  X(cudaGraphExecUpdate, cuGraphExecUpdate_v2, 3) \
  X(cudaGraphGetEdges, cuGraphGetEdges_v2, 5) \
  X(cudaGraphGetNodes, cuGraphGetNodes, 3) \
  X(cudaGraphGetRootNodes, cuGraphGetRootNodes, 3) \
  X(cudaGraphHostNodeGetParams, cuGraphHostNodeGetParams, 2) \
  X(cudaGraphHostNodeSetParams, cuGraphHostNodeSetParams, 2) \
  X(cudaGraphInstantiate, cuGraphInstantiateWithFlags, 3) \
  X(cudaGraphInstantiateWithFlags, cuGraphInstantiateWithFlags, 3) \
  X(cudaGraphInstantiateWithParams, cuGraphInstantiateWithParams, 3) \
  X(cudaGraphKernelNodeGetAttribute, cuGraphKernelNodeGetAttribute, 3) \
  X(cudaGraphKernelNodeSetAttribute, cuGraphKernelNodeSetAttribute, 3) \
  X(cudaGraphLaunch, cuGraphLaunch, 2) \
  X(cudaGraphMemAllocNodeGetParams, cuGraphMemAllocNodeGetParams, 2) \
  X(cudaGraphMemsetNodeGetParams, cuGraphMemsetNodeGetParams, 2) \
  X(cudaGraphMemsetNodeSetParams, cuGraphMemsetNodeSetParams, 2) \
  X(cudaGraphNodeFindInClone, cuGraphNodeFindInClone, 3) \
  X(cudaGraphNodeGetDependencies, cuGraphNodeGetDependencies_v2, 4) \
  X(cudaGraphNodeGetDependentNodes, cuGraphNodeGetDependentNodes_v2, 4) \
  X(cudaGraphNodeGetEnabled, cuGraphNodeGetEnabled, 3) \
  X(cudaGraphNodeGetType, cuGraphNodeGetType, 2) \
  X(cudaGraphNodeSetEnabled, cuGraphNodeSetEnabled, 3) \
  X(cudaGraphRemoveDependencies, cuGraphRemoveDependencies_v2, 5) \
  X(cudaGraphUpload, cuGraphUpload, 2) \
  X(cudaHostGetDevicePointer, cuMemHostGetDevicePointer_v2, 3) \
  X(cudaHostGetFlags, cuMemHostGetFlags, 2) \
  X(cudaHostRegister, cuMemHostRegister_v2, 3) \
  X(cudaHostUnregister, cuMemHostUnregister, 1) \
  X(cudaLaunchHostFunc, cuLaunchHostFunc, 3) \
  X(cudaLibraryEnumerateKernels, cuLibraryEnumerateKernels, 3) \
  X(cudaLibraryGetGlobal, cuLibraryGetGlobal, 4) \
  X(cudaLibraryGetKernel, cuLibraryGetKernel, 3) \
  X(cudaLibraryGetKernelCount, cuLibraryGetKernelCount, 2) \
  X(cudaLibraryGetManaged, cuLibraryGetManaged, 4) \
  X(cudaLibraryLoadData, cuLibraryLoadData, 8) \
  X(cudaLibraryLoadFromFile, cuLibraryLoadFromFile, 8) \
  X(cudaLibraryUnload, cuLibraryUnload, 1) \
  X(cudaMallocManaged, cuMemAllocManaged, 3) \
  X(cudaMemAdvise, cuMemAdvise_v2, 4) \
  X(cudaMemGetInfo, cuMemGetInfo_v2, 2) \
  X(cudaMemPoolCreate, cuMemPoolCreate, 2) \
  X(cudaMemPoolDestroy, cuMemPoolDestroy, 1) \
  X(cudaMemPoolGetAccess, cuMemPoolGetAccess, 3) \
  X(cudaMemPoolGetAttribute, cuMemPoolGetAttribute, 3) \
  X(cudaMemPoolSetAccess, cuMemPoolSetAccess, 3) \
  X(cudaMemPoolSetAttribute, cuMemPoolSetAttribute, 3) \
  X(cudaMemPoolTrimTo, cuMemPoolTrimTo, 2) \
  X(cudaMemPrefetchAsync, cuMemPrefetchAsync_v2, 5) \
  X(cudaMemRangeGetAttribute, cuMemRangeGetAttribute, 5) \
  X(cudaStreamAddCallback, cuStreamAddCallback, 4) \
  X(cudaStreamAttachMemAsync, cuStreamAttachMemAsync, 4) \
  X(cudaStreamBeginCapture, cuStreamBeginCapture_v2, 2) \
  X(cudaStreamBeginCaptureToGraph, cuStreamBeginCaptureToGraph, 6) \
  X(cudaStreamCopyAttributes, cuStreamCopyAttributes, 2) \
  X(cudaStreamCreateWithFlags, cuStreamCreate, 2) \
  X(cudaStreamCreateWithPriority, cuStreamCreateWithPriority, 3) \
  X(cudaStreamDestroy, cuStreamDestroy_v2, 1) \
  X(cudaStreamEndCapture, cuStreamEndCapture, 2) \
  X(cudaStreamGetAttribute, cuStreamGetAttribute, 3) \
  X(cudaStreamGetCaptureInfo, cuStreamGetCaptureInfo_v3, 7) \
  X(cudaStreamGetDevice, cuStreamGetDevice, 2) \
  X(cudaStreamGetFlags, cuStreamGetFlags, 2) \
  X(cudaStreamGetId, cuStreamGetId, 2) \
  X(cudaStreamGetPriority, cuStreamGetPriority, 2) \
  X(cudaStreamIsCapturing, cuStreamIsCapturing, 2) \
  X(cudaStreamQuery, cuStreamQuery, 1) \
  X(cudaStreamSetAttribute, cuStreamSetAttribute, 3) \
  X(cudaStreamSynchronize, cuStreamSynchronize, 1) \
  X(cudaStreamUpdateCaptureDependencies, cuStreamUpdateCaptureDependencies_v2, 5) \
  X(cudaStreamWaitEvent, cuStreamWaitEvent, 3) \
  X(cudaThreadExchangeStreamCaptureMode, cuThreadExchangeStreamCaptureMode, 1)

// The same, but they need no context.
#define DOORBELL_CUDART_FORWARDED_QUERIES(X) \
  X(cudaDeviceCanAccessPeer, cuDeviceCanAccessPeer, 3) \
  X(cudaDeviceGetAttribute, cuDeviceGetAttribute, 3) \
  X(cudaDeviceGetByPCIBusId, cuDeviceGetByPCIBusId, 2) \
  X(cudaDeviceGetP2PAttribute, cuDeviceGetP2PAttribute, 4) \
  X(cudaDeviceGetPCIBusId, cuDeviceGetPCIBusId, 3)

// Those that are written out. X(name, parameters).
#define DOORBELL_CUDART_WRITTEN_CALLS(X) \
  X(cudaChooseDevice, (int*, const cudaDeviceProp*)) \
  X(cudaDeviceDisablePeerAccess, (int)) \
  X(cudaDeviceEnablePeerAccess, (int, unsigned)) \
  X(cudaDeviceReset, ()) \
  X(cudaDriverGetVersion, (int*)) \
  X(cudaEventCreate, (CUevent*)) \
  X(cudaFuncGetAttributes, (cudaFuncAttributes*, const void*)) \
  X(cudaFuncGetName, (const char**, const void*)) \
  X(cudaFuncGetParamInfo, (const void*, size_t, size_t*, size_t*)) \
  X(cudaFuncSetAttribute, (const void*, int, int)) \
  X(cudaFuncSetCacheConfig, (const void*, int)) \
  X(cudaFuncSetSharedMemConfig, (const void*, int)) \
  X(cudaGetDevice, (int*)) \
  X(cudaGetDeviceCount, (int*)) \
  X(cudaGetDeviceFlags, (unsigned*)) \
  X(cudaGetDeviceProperties, (cudaDeviceProp*, int)) \
  X(cudaGetDriverEntryPoint, (const char*, void**, uint64_t, int*)) \
  X(cudaGetDriverEntryPointByVersion, (const char*, void**, unsigned, uint64_t, int*)) \
  X(cudaGetFuncBySymbol, (CUfunction*, const void*)) \
  X(cudaGetKernel, (CUkernel*, const void*)) \
  X(cudaGetLastError, ()) \
  X(cudaGetSymbolAddress, (void**, const void*)) \
  X(cudaGetSymbolSize, (size_t*, const void*)) \
  X(cudaGraphAddKernelNode, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const cudaKernelNodeParams*)) \
  X(cudaGraphAddMemcpyNode, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const cudaMemcpy3DParms*)) \
  X(cudaGraphAddMemcpyNode1D, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, void*, const void*, size_t, int)) \
  X(cudaGraphAddMemcpyNodeFromSymbol, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, void*, const void*, size_t, size_t, int)) \
  X(cudaGraphAddMemcpyNodeToSymbol, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const void*, const void*, size_t, size_t, \
    int)) \
  X(cudaGraphAddMemsetNode, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, size_t, const CUDA_MEMSET_NODE_PARAMS*)) \
  X(cudaGraphAddNode, \
    (CUgraphNode*, CUgraph, const CUgraphNode*, const CUgraphEdgeData*, size_t, \
    cudaGraphNodeParams*)) \
  X(cudaGraphExecKernelNodeSetParams, (CUgraphExec, CUgraphNode, const cudaKernelNodeParams*)) \
  X(cudaGraphExecMemcpyNodeSetParams, (CUgraphExec, CUgraphNode, const cudaMemcpy3DParms*)) \
  X(cudaGraphExecMemcpyNodeSetParams1D, \
    (CUgraphExec, CUgraphNode, void*, const void*, size_t, int)) \
  X(cudaGraphExecMemcpyNodeSetParamsFromSymbol, \
    (CUgraphExec, CUgraphNode, void*, const void*, size_t, size_t, int)) \
  X(cudaGraphExecMemcpyNodeSetParamsToSymbol, \
    (CUgraphExec, CUgraphNode, const void*, const void*, size_t, size_t, int)) \
  X(cudaGraphExecMemsetNodeSetParams, (CUgraphExec, CUgraphNode, const CUDA_MEMSET_NODE_PARAMS*)) \
  X(cudaGraphExecNodeSetParams, (CUgraphExec, CUgraphNode, cudaGraphNodeParams*)) \
  X(cudaGraphKernelNodeGetParams, (CUgraphNode, cudaKernelNodeParams*)) \
  X(cudaGraphKernelNodeSetParams, (CUgraphNode, const cudaKernelNodeParams*)) \
  X(cudaGraphMemFreeNodeGetParams, (CUgraphNode, void*)) \
  X(cudaGraphMemcpyNodeGetParams, (CUgraphNode, cudaMemcpy3DParms*)) \
  X(cudaGraphMemcpyNodeSetParams, (CUgraphNode, const cudaMemcpy3DParms*)) \
  X(cudaGraphMemcpyNodeSetParams1D, (CUgraphNode, void*, const void*, size_t, int)) \
  X(cudaGraphMemcpyNodeSetParamsFromSymbol, \
    (CUgraphNode, void*, const void*, size_t, size_t, int)) \
  X(cudaGraphMemcpyNodeSetParamsToSymbol, \
    (CUgraphNode, const void*, const void*, size_t, size_t, int)) \
  X(cudaGraphNodeSetParams, (CUgraphNode, cudaGraphNodeParams*)) \
  X(cudaHostAlloc, (void**, size_t, unsigned)) \
  X(cudaInitDevice, (int, unsigned, unsigned)) \
  X(cudaKernelSetAttributeForDevice, (CUkernel, int, int, int)) \
  X(cudaLaunchCooperativeKernel, (const void*, dim3, dim3, void**, size_t, CUstream)) \
  X(cudaLaunchKernel, (const void*, dim3, dim3, void**, size_t, CUstream)) \
  X(cudaLaunchKernelExC, (const cudaLaunchConfig_t*, const void*, void**)) \
  X(cudaMalloc, (void**, size_t)) \
  X(cudaMalloc3D, (cudaPitchedPtr*, cudaExtent)) \
  X(cudaMallocAsync, (void**, size_t, CUstream)) \
  X(cudaMallocFromPoolAsync, (void**, size_t, CUmemoryPool, CUstream)) \
  X(cudaMallocHost, (void**, size_t)) \
  X(cudaMallocPitch, (void**, size_t*, size_t, size_t)) \
  X(cudaMemGetDefaultMemPool, (CUmemoryPool*, CUmemLocation*, int)) \
  X(cudaMemGetMemPool, (CUmemoryPool*, CUmemLocation*, int)) \
  X(cudaMemRangeGetAttributes, (void**, size_t*, int*, size_t, const void*, size_t)) \
  X(cudaMemSetMemPool, (CUmemLocation*, int, CUmemoryPool)) \
  X(cudaMemcpy, (void*, const void*, size_t, int)) \
  X(cudaMemcpy2D, (void*, size_t, const void*, size_t, size_t, size_t, int)) \
  X(cudaMemcpy2DAsync, (void*, size_t, const void*, size_t, size_t, size_t, int, CUstream)) \
  X(cudaMemcpy3D, (const cudaMemcpy3DParms*)) \
  X(cudaMemcpy3DAsync, (const cudaMemcpy3DParms*, CUstream)) \
  X(cudaMemcpy3DBatchAsync, (size_t, cudaMemcpy3DBatchOp*, uint64_t, CUstream)) \
  X(cudaMemcpy3DPeer, (const cudaMemcpy3DPeerParms*)) \
  X(cudaMemcpy3DPeerAsync, (const cudaMemcpy3DPeerParms*, CUstream)) \
  X(cudaMemcpyAsync, (void*, const void*, size_t, int, CUstream)) \
  X(cudaMemcpyBatchAsync, \
    (void* const*, const void* const*, const size_t*, size_t, cudaMemcpyAttributes*, size_t*, \
    size_t, CUstream)) \
  X(cudaMemcpyFromSymbol, (void*, const void*, size_t, size_t, int)) \
  X(cudaMemcpyFromSymbolAsync, (void*, const void*, size_t, size_t, int, CUstream)) \
  X(cudaMemcpyPeer, (void*, int, const void*, int, size_t)) \
  X(cudaMemcpyPeerAsync, (void*, int, const void*, int, size_t, CUstream)) \
  X(cudaMemcpyToSymbol, (const void*, const void*, size_t, size_t, int)) \
  X(cudaMemcpyToSymbolAsync, (const void*, const void*, size_t, size_t, int, CUstream)) \
  X(cudaMemset, (void*, int, size_t)) \
  X(cudaMemset2D, (void*, size_t, int, size_t, size_t)) \
  X(cudaMemset2DAsync, (void*, size_t, int, size_t, size_t, CUstream)) \
  X(cudaMemset3D, (cudaPitchedPtr, int, cudaExtent)) \
  X(cudaMemset3DAsync, (cudaPitchedPtr, int, cudaExtent, CUstream)) \
  X(cudaMemsetAsync, (void*, int, size_t, CUstream)) \
  X(cudaOccupancyAvailableDynamicSMemPerBlock, (size_t*, const void*, int, int)) \
  X(cudaOccupancyMaxActiveBlocksPerMultiprocessor, (int*, const void*, int, size_t)) \
  X(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, \
    (int*, const void*, int, size_t, unsigned)) \
  X(cudaPeekAtLastError, ()) \
  X(cudaPointerGetAttributes, (cudaPointerAttributes*, const void*)) \
  X(cudaProfilerStart, ()) \
  X(cudaProfilerStop, ()) \
  X(cudaRuntimeGetVersion, (int*)) \
  X(cudaSetDevice, (int)) \
  X(cudaSetDeviceFlags, (unsigned)) \
  X(cudaSetValidDevices, (int*, int)) \
  X(cudaStreamCreate, (CUstream*))

// The second names that `nvcc -default-stream per-thread` calls. X(name, suffix, parameter count).
#define DOORBELL_CUDART_PER_THREAD_CALLS(X) \
  X(cudaEventRecord, _ptsz, 2) \
  X(cudaEventRecordWithFlags, _ptsz, 3) \
  X(cudaFreeAsync, _ptsz, 2) \
  X(cudaGetDriverEntryPoint, _ptsz, 4) \
  X(cudaGetDriverEntryPointByVersion, _ptsz, 5) \
  X(cudaGraphInstantiateWithParams, _ptsz, 3) \
  X(cudaGraphLaunch, _ptsz, 2) \
  X(cudaGraphUpload, _ptsz, 2) \
  X(cudaLaunchCooperativeKernel, _ptsz, 6) \
  X(cudaLaunchHostFunc, _ptsz, 3) \
  X(cudaLaunchKernel, _ptsz, 6) \
  X(cudaLaunchKernelExC, _ptsz, 3) \
  X(cudaMallocAsync, _ptsz, 3) \
  X(cudaMallocFromPoolAsync, _ptsz, 4) \
  X(cudaMemPrefetchAsync, _ptsz, 5) \
  X(cudaMemcpy, _ptds, 4) \
  X(cudaMemcpy2D, _ptds, 7) \
  X(cudaMemcpy2DAsync, _ptsz, 8) \
  X(cudaMemcpy3D, _ptds, 1) \
  X(cudaMemcpy3DAsync, _ptsz, 2) \
  X(cudaMemcpy3DBatchAsync, _ptsz, 4) \
  X(cudaMemcpy3DPeer, _ptds, 1) \
  X(cudaMemcpy3DPeerAsync, _ptsz, 2) \
  X(cudaMemcpyAsync, _ptsz, 5) \
  X(cudaMemcpyBatchAsync, _ptsz, 8) \
  X(cudaMemcpyFromSymbol, _ptds, 5) \
  X(cudaMemcpyFromSymbolAsync, _ptsz, 6) \
  X(cudaMemcpyToSymbol, _ptds, 5) \
  X(cudaMemcpyToSymbolAsync, _ptsz, 6) \
  X(cudaMemset, _ptds, 3) \
  X(cudaMemset2D, _ptds, 5) \
  X(cudaMemset2DAsync, _ptsz, 6) \
  X(cudaMemset3D, _ptds, 3) \
  X(cudaMemset3DAsync, _ptsz, 4) \
  X(cudaMemsetAsync, _ptsz, 4) \
  X(cudaStreamAddCallback, _ptsz, 4) \
  X(cudaStreamAttachMemAsync, _ptsz, 4) \
  X(cudaStreamBeginCapture, _ptsz, 2) \
  X(cudaStreamBeginCaptureToGraph, _ptsz, 6) \
  X(cudaStreamCopyAttributes, _ptsz, 2) \
  X(cudaStreamEndCapture, _ptsz, 2) \
  X(cudaStreamGetAttribute, _ptsz, 3) \
  X(cudaStreamGetCaptureInfo, _ptsz, 7) \
  X(cudaStreamGetDevice, _ptsz, 2) \
  X(cudaStreamGetFlags, _ptsz, 2) \
  X(cudaStreamGetId, _ptsz, 2) \
  X(cudaStreamGetPriority, _ptsz, 2) \
  X(cudaStreamIsCapturing, _ptsz, 2) \
  X(cudaStreamQuery, _ptsz, 1) \
  X(cudaStreamSetAttribute, _ptsz, 3) \
  X(cudaStreamSynchronize, _ptsz, 1) \
  X(cudaStreamUpdateCaptureDependencies, _ptsz, 5) \
  X(cudaStreamWaitEvent, _ptsz, 3)

// Those that report their name as unsupported.
#define DOORBELL_CUDART_UNSUPPORTED_CALLS(X) \
  X(cudaArrayGetInfo) \
  X(cudaArrayGetMemoryRequirements) \
  X(cudaArrayGetPlane) \
  X(cudaArrayGetSparseProperties) \
  X(cudaCreateSurfaceObject) \
  X(cudaCreateTextureObject) \
  X(cudaDestroyExternalMemory) \
  X(cudaDestroyExternalSemaphore) \
  X(cudaDestroySurfaceObject) \
  X(cudaDestroyTextureObject) \
  X(cudaDeviceFlushGPUDirectRDMAWrites) \
  X(cudaDeviceGetHostAtomicCapabilities) \
  X(cudaDeviceGetNvSciSyncAttributes) \
  X(cudaDeviceGetP2PAtomicCapabilities) \
  X(cudaDeviceGetTexture1DLinearMaxWidth) \
  X(cudaDeviceRegisterAsyncNotification) \
  X(cudaDeviceUnregisterAsyncNotification) \
  X(cudaExternalMemoryGetMappedBuffer) \
  X(cudaExternalMemoryGetMappedMipmappedArray) \
  X(cudaFreeArray) \
  X(cudaFreeMipmappedArray) \
  X(cudaGetChannelDesc) \
  X(cudaGetExportTable) \
  X(cudaGetMipmappedArrayLevel) \
  X(cudaGetSurfaceObjectResourceDesc) \
  X(cudaGetTextureObjectResourceDesc) \
  X(cudaGetTextureObjectResourceViewDesc) \
  X(cudaGetTextureObjectTextureDesc) \
  X(cudaGraphAddExternalSemaphoresSignalNode) \
  X(cudaGraphAddExternalSemaphoresWaitNode) \
  X(cudaGraphConditionalHandleCreate) \
  X(cudaGraphExecExternalSemaphoresSignalNodeSetParams) \
  X(cudaGraphExecExternalSemaphoresWaitNodeSetParams) \
  X(cudaGraphExternalSemaphoresSignalNodeGetParams) \
  X(cudaGraphExternalSemaphoresSignalNodeSetParams) \
  X(cudaGraphExternalSemaphoresWaitNodeGetParams) \
  X(cudaGraphExternalSemaphoresWaitNodeSetParams) \
  X(cudaGraphKernelNodeCopyAttributes) \
  X(cudaGraphReleaseUserObject) \
  X(cudaGraphRetainUserObject) \
  X(cudaGraphicsMapResources) \
  X(cudaGraphicsResourceGetMappedMipmappedArray) \
  X(cudaGraphicsResourceGetMappedPointer) \
  X(cudaGraphicsResourceSetMapFlags) \
  X(cudaGraphicsSubResourceGetMappedArray) \
  X(cudaGraphicsUnmapResources) \
  X(cudaGraphicsUnregisterResource) \
  X(cudaImportExternalMemory) \
  X(cudaImportExternalSemaphore) \
  X(cudaIpcCloseMemHandle) \
  X(cudaIpcGetEventHandle) \
  X(cudaIpcGetMemHandle) \
  X(cudaIpcOpenEventHandle) \
  X(cudaIpcOpenMemHandle) \
  X(cudaLibraryGetUnifiedFunction) \
  X(cudaLogsCurrent) \
  X(cudaLogsDumpToFile) \
  X(cudaLogsDumpToMemory) \
  X(cudaLogsRegisterCallback) \
  X(cudaLogsUnregisterCallback) \
  X(cudaMalloc3DArray) \
  X(cudaMallocArray) \
  X(cudaMallocMipmappedArray) \
  X(cudaMemDiscardAndPrefetchBatchAsync) \
  X(cudaMemDiscardAndPrefetchBatchAsync_ptsz) \
  X(cudaMemDiscardBatchAsync) \
  X(cudaMemDiscardBatchAsync_ptsz) \
  X(cudaMemPoolExportPointer) \
  X(cudaMemPoolExportToShareableHandle) \
  X(cudaMemPoolImportFromShareableHandle) \
  X(cudaMemPoolImportPointer) \
  X(cudaMemPrefetchBatchAsync) \
  X(cudaMemPrefetchBatchAsync_ptsz) \
  X(cudaMemcpy2DArrayToArray) \
  X(cudaMemcpy2DArrayToArray_ptds) \
  X(cudaMemcpy2DFromArray) \
  X(cudaMemcpy2DFromArrayAsync) \
  X(cudaMemcpy2DFromArrayAsync_ptsz) \
  X(cudaMemcpy2DFromArray_ptds) \
  X(cudaMemcpy2DToArray) \
  X(cudaMemcpy2DToArrayAsync) \
  X(cudaMemcpy2DToArrayAsync_ptsz) \
  X(cudaMemcpy2DToArray_ptds) \
  X(cudaMemcpyArrayToArray) \
  X(cudaMemcpyArrayToArray_ptds) \
  X(cudaMemcpyFromArray) \
  X(cudaMemcpyFromArrayAsync) \
  X(cudaMemcpyFromArrayAsync_ptsz) \
  X(cudaMemcpyFromArray_ptds) \
  X(cudaMemcpyToArray) \
  X(cudaMemcpyToArrayAsync) \
  X(cudaMemcpyToArrayAsync_ptsz) \
  X(cudaMemcpyToArray_ptds) \
  X(cudaMipmappedArrayGetMemoryRequirements) \
  X(cudaMipmappedArrayGetSparseProperties) \
  X(cudaOccupancyMaxActiveClusters) \
  X(cudaOccupancyMaxPotentialClusterSize) \
  X(cudaSignalExternalSemaphoresAsync) \
  X(cudaSignalExternalSemaphoresAsync_ptsz) \
  X(cudaUserObjectCreate) \
  X(cudaUserObjectRelease) \
  X(cudaUserObjectRetain) \
  X(cudaWaitExternalSemaphoresAsync) \
  X(cudaWaitExternalSemaphoresAsync_ptsz)
// clang-format on

namespace doorbell::libcudart {
extern "C" {

#define DOORBELL_DECLARE(name, parameters) cudaError_t name parameters;
DOORBELL_CUDART_WRITTEN_CALLS(DOORBELL_DECLARE)
#undef DOORBELL_DECLARE

// The three that return something else.
const char* cudaGetErrorName(cudaError_t error);
const char* cudaGetErrorString(cudaError_t error);
cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, int kind);

}  // extern "C"
}  // namespace doorbell::libcudart
