#include "sim/libcuda/launch.h"

#include <algorithm>

#include "base/bytes.h"
#include "encoder/submit/local_memory.h"
#include "encoder/submit/methods.h"
#include "encoder/submit/pushbuffer_writer.h"
#include "encoder/submit/qmd.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_writer.h"
#include "program/build/manifest.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/modules.h"
#include "sim/machine/gpu.h"

namespace doorbell::libcuda {
namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;

uint32_t ThreadsThatRegistersAllow(const Image& image) {
  const Target& target = *TheDriver().target;
  // Registers are given to a warp 256 at a time, and to warps four at a time.
  const uint64_t warps =
      target.max_registers_per_block / AlignUp(kWarpSize * uint64_t{image.registers}, 256);
  return std::min<uint64_t>(warps / 4 * 4 * kWarpSize, target.max_threads);
}

Bytes PackedParameters(const Image& image, void** extra) {
  const uint8_t* buffer = nullptr;
  const size_t* size = nullptr;
  for (; reinterpret_cast<uintptr_t>(extra[0]) != kLaunchEnd; extra += 2) {
    const auto key = reinterpret_cast<uintptr_t>(extra[0]);
    Expect(key == kLaunchBufferPointer || key == kLaunchBufferSize);
    if (key == kLaunchBufferPointer) buffer = static_cast<const uint8_t*>(extra[1]);
    if (key == kLaunchBufferSize) size = static_cast<const size_t*>(extra[1]);
  }
  const size_t bytes = size == nullptr ? 0 : *size;
  Expect(bytes <= image.parameter_bytes, CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  Expect(bytes == image.parameter_bytes && (buffer != nullptr || bytes == 0));
  return {buffer, buffer + bytes};
}

Bytes GatheredParameters(const Image& image, void** pointers) {
  Bytes bytes(image.parameter_bytes);
  for (size_t i = 0; i < image.parameters.size(); ++i) {
    Expect(pointers != nullptr && pointers[i] != nullptr);
    std::memcpy(bytes.data() + image.parameters[i].position, pointers[i], image.parameters[i].size);
  }
  return bytes;
}

// The code, then each bank as it is now.
void WriteProgram(const Image& image, const LoadedModule& module, sim::Memory& memory,
                  submit::Qmd& qmd, Build& build) {
  qmd.program_address = build.manifest.regions.program.base;
  build.program = image.code;
  build.program.resize(image.code.size() + build.manifest.target->prefetch_bytes);
  for (const auto& [number, contents] : image.banks) {
    const uint64_t start = AlignUp(build.program.size(), submit::kBankAlignment);
    build.program.resize(start + AlignUp(contents.size(), submit::kBankGranule));
    qmd.banks[number] = {qmd.program_address + start, contents.size()};
    if (number == 3) {
      std::copy_n(memory.Find({module.constants, contents.size()}), contents.size(),
                  &build.program[start]);
      continue;
    }
    std::ranges::copy(contents, &build.program[start]);
    for (const Relocation& relocation : image.relocations) {
      if (relocation.bank != number) continue;
      Store(&build.program[start + relocation.position], module.globals + relocation.offset);
    }
  }
}

Build BuildOf(const KernelLaunch& launch, const Function& function, sim::Memory& memory) {
  const Target& target = *TheDriver().target;
  const Image& image = *function.image;
  submit::Qmd qmd = submit::QmdFor(target, image, launch.geometry, launch.dynamic_shared_bytes);
  Build build{{.target = &target, .profiled = true, .launches = 1, .submissions = 1}};
  Regions& regions = build.manifest.regions;
  regions.program = {512 * kGiB, kGiB};
  regions.qmd = {514 * kGiB, kGiB};
  regions.pushbuffer = {516 * kGiB, kGiB};
  regions.gpfifo = {518 * kGiB, 2 * submit::kEntryBytes};
  regions.semaphores = {520 * kGiB, StartReportOffset(1)};
  regions.local_memory = {576 * kGiB, submit::LocalMemoryBytes(target, qmd.local_bytes)};
  // Where tinygrad has them.
  regions.shared_window = {0x7294'0000'0000, target.window_bytes};
  regions.local_window = {0x7293'0000'0000, target.window_bytes};

  WriteProgram(image, TheDriver().modules.At(function.module), memory, qmd, build);
  build.manifest.kernels = {{.name = image.name, .code = {qmd.program_address, image.code.size()}}};
  const uint64_t qmd_bytes = submit::QmdLayoutOf(target).bytes;
  qmd.banks[0] = {regions.qmd.base + qmd_bytes, target.bank.parameters + image.parameter_bytes};
  build.qmd.resize(qmd_bytes + AlignUp(qmd.banks[0].bytes, submit::kBankGranule));
  qmd.end_report = regions.semaphores.base + StartReportOffset(0) + kReportBytes;
  submit::WriteQmd(target, qmd, build.qmd);
  submit::WriteBank0(target, regions, qmd, launch.dynamic_shared_bytes, launch.parameters,
                     std::span(build.qmd).subspan(qmd_bytes));
  submit::WriteSubmissions(std::array{submit::Submission{0, 1}}, std::array{regions.qmd.base},
                           build);
  return build;
}

CUresult ResultOf(sim::FaultKind kind) {
  using enum sim::FaultKind;
  switch (kind) {
    case kMisaligned:
      return CUDA_ERROR_MISALIGNED_ADDRESS;
    case kUnmapped:
      return CUDA_ERROR_ILLEGAL_ADDRESS;
    case kUnknownInstruction:
      return CUDA_ERROR_ILLEGAL_INSTRUCTION;
    case kDeadlock:
    case kEndless:
      return CUDA_ERROR_LAUNCH_TIMEOUT;
    default:
      return CUDA_ERROR_LAUNCH_FAILED;
  }
}

}  // namespace

uint32_t MaxThreads(const Image& image) {
  return std::min(ThreadsThatRegistersAllow(image), image.max_threads.value_or(UINT32_MAX));
}

KernelLaunch Prepare(const CUDA_KERNEL_NODE_PARAMS_v2& request) {
  const Target& target = *TheDriver().target;
  const Function& function = TheDriver().functions.At(request.func);
  const Image& image = *function.image;
  const Geometry geometry{{request.gridDimX, request.gridDimY, request.gridDimZ},
                          {request.blockDimX, request.blockDimY, request.blockDimZ}};
  uint32_t threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    Expect(geometry.grid[axis] >= 1 && geometry.grid[axis] <= target.max_grid[axis]);
    Expect(geometry.block[axis] >= 1 && geometry.block[axis] <= target.max_block[axis]);
    threads *= geometry.block[axis];
  }
  Expect(threads <= std::min(target.max_threads, image.max_threads.value_or(UINT32_MAX)));
  Expect(geometry.block == image.required_block.value_or(geometry.block));
  Expect(threads <= ThreadsThatRegistersAllow(image), CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES);
  Expect(request.sharedMemBytes <= function.max_dynamic_shared_bytes);
  Expect(submit::LocalMemoryBytes(target, image.local_bytes) <= sim::kMemoryLimit,
         CUDA_ERROR_OUT_OF_MEMORY);
  Expect(request.kernelParams == nullptr || request.extra == nullptr);
  return {request.func, geometry, request.sharedMemBytes,
          request.extra != nullptr ? PackedParameters(image, request.extra)
                                   : GatheredParameters(image, request.kernelParams)};
}

void Execute(const KernelLaunch& launch) {
  Driver& driver = TheDriver();
  const Function& function = driver.functions.At(launch.function);
  Context& context = driver.contexts.At(function.context);
  ++driver.launches;
  try {
    const sim::Execution execution =
        sim::Submit(BuildOf(launch, function, context.memory), context.memory);
    context.clock += Load<uint64_t>(&execution.semaphores[StartReportOffset(0) + kReportBytes + 8]);
  } catch (const sim::Fault& fault) {
    // The simulator counts launches within a submission, where this is always the first.
    Explain(fmt::format("launch {}, kernel {}: {}", driver.launches - 1, function.image->name,
                        fault.WithoutLaunch()));
    driver.sticky = ResultOf(fault.kind());
  }
}

extern "C" CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, CUstream stream,
                                   void** parameters, void** extra) {
  return Call(__func__, Kind::kWork, [&] {
    Context& context = ContextOf(stream);
    Expect(TheDriver().functions.At(function).context == CurrentContext(),
           CUDA_ERROR_INVALID_HANDLE);
    context.pending.emplace_back(
        std::bind_front(Execute, Prepare({function, grid_x, grid_y, grid_z, block_x, block_y,
                                          block_z, shared_bytes, parameters, extra})));
  });
}

}  // namespace doorbell::libcuda
