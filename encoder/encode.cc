#include "encoder/encode.h"

#include <algorithm>
#include <set>

#include "base/digest.h"
#include "encoder/kernels/telemetry.h"
#include "encoder/submit/local_memory.h"
#include "encoder/submit/pushbuffer_writer.h"
#include "encoder/submit/qmd_writer.h"
#include "schedule/expand.h"

namespace doorbell::encoder {
namespace {

// The unit of instruction prefetch.
constexpr uint64_t kCodeAlignment = 256;

Geometry GeometryOf(const schedule::LaunchTemplate& launch) {
  Geometry geometry{};
  for (size_t axis = 0; axis < 3; ++axis) {
    geometry.grid[axis] = launch.grid[axis].constant().As<uint32_t>();
    geometry.block[axis] = launch.block[axis].As<uint32_t>();
  }
  return geometry;
}

// Returns the address of each image that is launched.
std::map<size_t, uint64_t> WriteProgram(const Program& program, const schedule::Node& tree,
                                        Build& build) {
  std::map<size_t, std::set<Geometry>> geometries;
  for (const auto* launch : schedule::Templates(tree)) {
    geometries[launch->image].insert(GeometryOf(*launch));
  }
  std::map<size_t, uint64_t> addresses;
  for (const auto& [index, used] : geometries) {
    const Image& image = program.images[index];
    build.program.resize(AlignUp(build.program.size(), kCodeAlignment));
    addresses[index] = build.manifest.regions.program.base + build.program.size();
    build.program.insert(build.program.end(), image.code.begin(), image.code.end());
    build.manifest.kernels.push_back({image.name,
                                      {addresses[index], image.code.size()},
                                      image.sha256,
                                      image.registers,
                                      image.shared_bytes,
                                      kernels::CountTelemetry(image.code),
                                      {used.begin(), used.end()}});
  }
  build.program.resize(build.program.size() + program.target->prefetch_bytes);
  return addresses;
}

// Each launch gets its QMD, then its constant bank 0. Returns the QMDs' addresses.
std::vector<uint64_t> WriteQmds(const Program& program, const schedule::Node& tree,
                                const Placement& placement,
                                const std::map<size_t, uint64_t>& code_addresses, Build& build) {
  const Target& target = *program.target;
  const uint64_t qmd_bytes = submit::QmdLayoutOf(target).bytes;
  const auto bank_bytes = [&](size_t image) {
    return target.bank.parameters + program.images[image].parameter_bytes;
  };
  const auto record_bytes = [&](size_t image) {
    return AlignUp(qmd_bytes + bank_bytes(image), submit::kQmdAlignment);
  };
  uint64_t largest = 0;
  for (const auto& [image, address] : code_addresses) {
    largest = std::max(largest, record_bytes(image));
  }
  build.qmd.reserve(largest * build.manifest.launches);

  std::vector<uint64_t> addresses;
  schedule::Expand(
      tree, placement.buffers, [&](const schedule::LaunchTemplate& launch, ByteView parameters) {
        const Image& image = program.images[launch.image];
        const uint64_t address =
            addresses.emplace_back(placement.regions.qmd.base + build.qmd.size());
        build.qmd.resize(build.qmd.size() + record_bytes(launch.image));
        const std::span<uint8_t> record = std::span(build.qmd).last(record_bytes(launch.image));
        submit::Qmd qmd = submit::QmdFor(target, image, GeometryOf(launch), 0);
        qmd.program_address = code_addresses.at(launch.image);
        qmd.banks[0] = {address + qmd_bytes, bank_bytes(launch.image)};
        qmd.site = launch.site;
        submit::WriteQmd(target, qmd, record);
        submit::WriteBank0(target, placement.regions, qmd, 0, parameters,
                           record.subspan(qmd_bytes));
      });
  return addresses;
}

}  // namespace

Build EncodeBuild(const Program& program, const schedule::Node& tree, const Placement& placement,
                  const Options& options) {
  const Int launches = schedule::CountLaunches(tree);
  if (launches > kLaunchLimit) {
    throw LimitError(fmt::format("the plan makes {} launches, and a build holds at most {}",
                                 launches, kLaunchLimit));
  }
  Build build{{.target = program.target,
               .profiled = options.profile,
               .regions = placement.regions,
               .launches = launches.As<uint64_t>()}};
  Manifest& manifest = build.manifest;
  for (size_t i = 0; i < program.buffers.size(); ++i) {
    manifest.buffers.push_back({program.buffers[i], placement.buffers[i]});
  }
  for (const Site& site : program.sites) manifest.sites.push_back({site.name, site.location.line});

  uint32_t stack = 0;
  for (const Image& image : program.images) {
    stack = std::max(stack, submit::QmdFor(*program.target, image, {}, 0).local_bytes);
  }
  manifest.regions.local_memory.bytes = submit::LocalMemoryBytes(*program.target, stack);

  const auto code_addresses = WriteProgram(program, tree, build);
  const auto qmd_addresses = WriteQmds(program, tree, placement, code_addresses, build);
  const auto submissions = submit::PlanSubmissions(manifest.launches, options.profile,
                                                   options.max_segment_words, stack != 0);
  submit::WriteSubmissions(submissions, qmd_addresses, build);

  manifest.submissions = submissions.size();
  for (const submit::Submission& submission : submissions) {
    manifest.launch_references += submission.launches;
  }
  for (const auto& [name, bytes, region] : kComponents) {
    (manifest.regions.*region).bytes = (build.*bytes).size();
    manifest.sha256[std::string(name)] = Sha256(build.*bytes);
  }
  manifest.regions.gpfifo.bytes = std::bit_ceil(submissions.size() + 1) * submit::kEntryBytes;
  manifest.regions.semaphores.bytes = StartReportOffset(options.profile ? manifest.launches : 0);
  return build;
}

}  // namespace doorbell::encoder
