#include "sim/libcuda/kernel_build.h"

#include <algorithm>

#include "base/bytes.h"
#include "encoder/submit/local_memory.h"
#include "encoder/submit/methods.h"
#include "encoder/submit/pushbuffer_writer.h"
#include "encoder/submit/qmd_layout.h"
#include "encoder/submit/qmd_writer.h"
#include "program/placement.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {
namespace {

constexpr uint64_t kGiB = uint64_t{1} << 30;

// The code, then each bank as it is now.
void WriteProgram(const Image& image, const LoadedModule& module, submit::Qmd& qmd, Build& build) {
  qmd.program_address = build.manifest.regions.program.base;
  build.program = image.code;
  build.program.resize(image.code.size() + build.manifest.target->prefetch_bytes);
  for (const auto& [number, contents] : image.banks) {
    const uint64_t start = AlignUp(build.program.size(), submit::kBankAlignment);
    build.program.resize(start + AlignUp(contents.size(), submit::kBankGranule));
    qmd.banks[number] = {qmd.program_address + start, contents.size()};
    if (number == 3) {
      std::copy_n(DeviceMemory().Find({module.constants, contents.size()}), contents.size(),
                  &build.program[start]);
      continue;
    }
    std::ranges::copy(contents, &build.program[start]);
    for (const Relocation& relocation : image.relocations) {
      if (relocation.bank != number) continue;
      Store(&build.program[start + relocation.position], module.globals + relocation.offset);
    }
    for (const auto& [bank, position, offset] : image.constant_pointers) {
      if (bank == number) Store(&build.program[start + position], module.constants + offset);
    }
  }
}

Build BuildOf(const KernelLaunch& launch) {
  const Target& target = *TheDriver().target;
  const Function& function = TheDriver().functions.At(launch.function);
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

  WriteProgram(image, TheDriver().modules.At(function.module), qmd, build);
  build.manifest.kernels = {{.name = image.name, .code = {qmd.program_address, image.code.size()}}};
  const uint64_t qmd_bytes = submit::QmdLayoutOf(target).bytes;
  qmd.banks[0] = {regions.qmd.base + qmd_bytes,
                  target.ParametersAt(image.parameter_bytes) + image.parameter_bytes};
  build.qmd.resize(qmd_bytes + AlignUp(qmd.banks[0].bytes, submit::kBankGranule));
  qmd.end_report = regions.semaphores.base + StartReportOffset(0) + kReportBytes;
  submit::WriteQmd(target, qmd, build.qmd);
  submit::WriteBank0(target, regions, qmd, launch.dynamic_shared_bytes, launch.parameters,
                     std::span(build.qmd).subspan(qmd_bytes));
  submit::WriteSubmissions(std::array{submit::Submission{0, 1}}, std::array{regions.qmd.base},
                           build);
  return build;
}

}  // namespace

sim::DecodedBuild& KernelBuild::For(const KernelLaunch& launch) {
  build_ = BuildOf(launch);
  if (!decoded_) decoded_.emplace(build_, std::nullopt);
  return *decoded_;
}

uint64_t DurationOf(const sim::Execution& execution) {
  return Load<uint64_t>(&execution.semaphores[StartReportOffset(0) + kReportBytes + 8]);
}

}  // namespace doorbell::libcuda
