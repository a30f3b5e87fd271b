// The runtime's errors. One that the driver has too has the same number there.
#pragma once

// X(name after cudaError, value, what cudaGetErrorString says)
#define DOORBELL_CUDART_ERRORS(X)                                                            \
  X(InvalidValue, 1, "invalid argument")                                                     \
  X(MemoryAllocation, 2, "out of memory")                                                    \
  X(InitializationError, 3, "initialization error")                                          \
  X(CudartUnloading, 4, "driver shutting down")                                              \
  X(ProfilerDisabled, 5, "the profiler is disabled")                                         \
  X(ProfilerNotInitialized, 6, "the profiler is not initialized")                            \
  X(ProfilerAlreadyStarted, 7, "the profiler has already started")                           \
  X(ProfilerAlreadyStopped, 8, "the profiler has already stopped")                           \
  X(InvalidConfiguration, 9, "invalid configuration argument")                               \
  X(InvalidPitchValue, 12, "invalid pitch argument")                                         \
  X(InvalidSymbol, 13, "invalid device symbol")                                              \
  X(InvalidHostPointer, 16, "invalid host pointer")                                          \
  X(InvalidDevicePointer, 17, "invalid device pointer")                                      \
  X(InvalidTexture, 18, "invalid texture")                                                   \
  X(InvalidTextureBinding, 19, "invalid texture binding")                                    \
  X(InvalidChannelDescriptor, 20, "invalid channel descriptor")                              \
  X(InvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                         \
  X(AddressOfConstant, 22, "the address of a constant was taken")                            \
  X(TextureFetchFailed, 23, "texture fetch failed")                                          \
  X(TextureNotBound, 24, "texture not bound")                                                \
  X(SynchronizationError, 25, "synchronization error")                                       \
  X(InvalidFilterSetting, 26, "invalid filter setting")                                      \
  X(InvalidNormSetting, 27, "invalid norm setting")                                          \
  X(MixedDeviceExecution, 28, "mixed device execution")                                      \
  X(NotYetImplemented, 31, "not yet implemented")                                            \
  X(MemoryValueTooLarge, 32, "memory value too large")                                       \
  X(StubLibrary, 34, "the driver is a stub library")                                         \
  X(InsufficientDriver, 35, "the driver does not suit this runtime")                         \
  X(CallRequiresNewerDriver, 36, "the call needs a newer driver")                            \
  X(InvalidSurface, 37, "invalid surface")                                                   \
  X(DuplicateVariableName, 43, "duplicate variable name")                                    \
  X(DuplicateTextureName, 44, "duplicate texture name")                                      \
  X(DuplicateSurfaceName, 45, "duplicate surface name")                                      \
  X(DevicesUnavailable, 46, "all devices are busy or unavailable")                           \
  X(IncompatibleDriverContext, 49, "incompatible driver context")                            \
  X(MissingConfiguration, 52, "the launch has no configuration")                             \
  X(PriorLaunchFailure, 53, "prior launch failure")                                          \
  X(LaunchMaxDepthExceeded, 65, "launch max depth exceeded")                                 \
  X(LaunchFileScopedTex, 66, "a device-side launch uses a texture of file scope")            \
  X(LaunchFileScopedSurf, 67, "a device-side launch uses a surface of file scope")           \
  X(SyncDepthExceeded, 68, "sync depth exceeded")                                            \
  X(LaunchPendingCountExceeded, 69, "launch pending count exceeded")                         \
  X(InvalidDeviceFunction, 98, "invalid device function")                                    \
  X(NoDevice, 100, "no CUDA-capable device is detected")                                     \
  X(InvalidDevice, 101, "invalid device ordinal")                                            \
  X(DeviceNotLicensed, 102, "device not licensed")                                           \
  X(SoftwareValidityNotEstablished, 103, "software validity not established")                \
  X(StartupFailure, 127, "startup failure")                                                  \
  X(InvalidKernelImage, 200, "device kernel image is invalid")                               \
  X(DeviceUninitialized, 201, "invalid device context")                                      \
  X(MapBufferObjectFailed, 205, "map buffer object failed")                                  \
  X(UnmapBufferObjectFailed, 206, "unmap buffer object failed")                              \
  X(ArrayIsMapped, 207, "array is mapped")                                                   \
  X(AlreadyMapped, 208, "already mapped")                                                    \
  X(NoKernelImageForDevice, 209, "no kernel image is available for execution on the device") \
  X(AlreadyAcquired, 210, "already acquired")                                                \
  X(NotMapped, 211, "not mapped")                                                            \
  X(NotMappedAsArray, 212, "not mapped as array")                                            \
  X(NotMappedAsPointer, 213, "not mapped as pointer")                                        \
  X(ECCUncorrectable, 214, "uncorrectable ECC error")                                        \
  X(UnsupportedLimit, 215, "unsupported limit")                                              \
  X(DeviceAlreadyInUse, 216, "device already in use")                                        \
  X(PeerAccessUnsupported, 217, "peer access unsupported")                                   \
  X(InvalidPtx, 218, "the PTX does not compile")                                             \
  X(InvalidGraphicsContext, 219, "invalid graphics context")                                 \
  X(NvlinkUncorrectable, 220, "uncorrectable NVLink error")                                  \
  X(JitCompilerNotFound, 221, "there is no PTX compiler")                                    \
  X(UnsupportedPtxVersion, 222, "unsupported PTX version")                                   \
  X(JitCompilationDisabled, 223, "compiling PTX is disabled")                                \
  X(UnsupportedExecAffinity, 224, "unsupported execution affinity")                          \
  X(UnsupportedDevSideSync, 225, "device-side synchronization is not supported")             \
  X(Contained, 226, "the device contained an error")                                         \
  X(InvalidSource, 300, "invalid source")                                                    \
  X(FileNotFound, 301, "file not found")                                                     \
  X(SharedObjectSymbolNotFound, 302, "shared object symbol not found")                       \
  X(SharedObjectInitFailed, 303, "a shared object failed to initialize")                     \
  X(OperatingSystem, 304, "a call to the operating system failed")                           \
  X(InvalidResourceHandle, 400, "invalid resource handle")                                   \
  X(IllegalState, 401, "illegal state")                                                      \
  X(LossyQuery, 402, "the answer would leave something out")                                 \
  X(SymbolNotFound, 500, "named symbol not found")                                           \
  X(NotReady, 600, "device not ready")                                                       \
  X(IllegalAddress, 700, "an illegal memory access was encountered")                         \
  X(LaunchOutOfResources, 701, "too many resources requested for launch")                    \
  X(LaunchTimeout, 702, "the launch timed out and was terminated")                           \
  X(LaunchIncompatibleTexturing, 703, "launch incompatible texturing")                       \
  X(PeerAccessAlreadyEnabled, 704, "peer access already enabled")                            \
  X(PeerAccessNotEnabled, 705, "peer access not enabled")                                    \
  X(SetOnActiveProcess, 708, "this cannot be set while the device is active")                \
  X(ContextIsDestroyed, 709, "context is destroyed")                                         \
  X(Assert, 710, "device-side assert triggered")                                             \
  X(TooManyPeers, 711, "too many peers")                                                     \
  X(HostMemoryAlreadyRegistered, 712, "host memory already registered")                      \
  X(HostMemoryNotRegistered, 713, "host memory not registered")                              \
  X(HardwareStackError, 714, "hardware stack error")                                         \
  X(IllegalInstruction, 715, "an illegal instruction was encountered")                       \
  X(MisalignedAddress, 716, "misaligned address")                                            \
  X(InvalidAddressSpace, 717, "invalid address space")                                       \
  X(InvalidPc, 718, "invalid program counter")                                               \
  X(LaunchFailure, 719, "unspecified launch failure")                                        \
  X(CooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")                 \
  X(TensorMemoryLeak, 721, "tensor memory leak")                                             \
  X(NotPermitted, 800, "operation not permitted")                                            \
  X(NotSupported, 801, "operation not supported")                                            \
  X(SystemNotReady, 802, "system not ready")                                                 \
  X(SystemDriverMismatch, 803, "system driver mismatch")                                     \
  X(CompatNotSupportedOnDevice, 804, "the device lacks forward compatibility")               \
  X(MpsConnectionFailed, 805, "MPS connection failed")                                       \
  X(MpsRpcFailure, 806, "a call to the MPS server failed")                                   \
  X(MpsServerNotReady, 807, "MPS server not ready")                                          \
  X(MpsMaxClientsReached, 808, "MPS max clients reached")                                    \
  X(MpsMaxConnectionsReached, 809, "MPS max connections reached")                            \
  X(MpsClientTerminated, 810, "MPS client terminated")                                       \
  X(CdpNotSupported, 811, "dynamic parallelism is not supported")                            \
  X(CdpVersionMismatch, 812, "versions of dynamic parallelism are mixed")                    \
  X(StreamCaptureUnsupported, 900, "operation not permitted when stream is capturing")       \
  X(StreamCaptureInvalidated, 901, "an earlier error spoilt the capture")                    \
  X(StreamCaptureMerge, 902, "this would merge two captures")                                \
  X(StreamCaptureUnmatched, 903, "the capture began in another stream")                      \
  X(StreamCaptureUnjoined, 904, "a forked stream was not joined")                            \
  X(StreamCaptureIsolation, 905, "a dependency would leave the capture")                     \
  X(StreamCaptureImplicit, 906, "the legacy stream would wait for a capture")                \
  X(CapturedEvent, 907, "the event was recorded in a capture")                               \
  X(StreamCaptureWrongThread, 908, "the capture began in another thread")                    \
  X(Timeout, 909, "the wait timed out")                                                      \
  X(GraphExecUpdateFailure, 910, "the graph differs too much to update")                     \
  X(ExternalDevice, 911, "an external device failed")                                        \
  X(InvalidClusterSize, 912, "invalid cluster size")                                         \
  X(FunctionNotLoaded, 913, "function not loaded")                                           \
  X(InvalidResourceType, 914, "invalid resource type")                                       \
  X(InvalidResourceConfiguration, 915, "invalid resource configuration")                     \
  X(Unknown, 999, "unknown error")                                                           \
  X(ApiFailureBase, 10000, "internal error")

namespace doorbell::libcudart {

#define DOORBELL_ENUMERATOR(name, value, meaning) cudaError##name = (value),
enum cudaError_t : int { cudaSuccess = 0, DOORBELL_CUDART_ERRORS(DOORBELL_ENUMERATOR) };
#undef DOORBELL_ENUMERATOR

// What cudaGetLastError would give the calling thread.
cudaError_t& LastError();

}  // namespace doorbell::libcudart
