#include "verify/audit/home_audit.h"

#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "base/diagnostic.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/placement.h"
#include "program/variables.h"

namespace doorbell::verify {
namespace {

// A kernel's data in the globals region: its globals, and some of its banks.
using KernelData = std::map<std::optional<uint32_t>, Region>;

void ExpectOfHomes(bool condition, const char* problem) {
  if (!condition) throw Error(problem);
}

KernelData DataOf(const Manifest& manifest, const PlacedKernel& kernel) {
  KernelData data;
  if (kernel.globals.bytes != 0) data[std::nullopt] = kernel.globals;
  for (const auto& [number, bank] : kernel.banks) {
    if (manifest.regions.globals.Overlaps(bank)) data[number] = bank;
  }
  return data;
}

// `named` are the buffers that are the kernel's variables.
void CheckKernelData(const Manifest& manifest, const KernelData& data,
                     const std::vector<size_t>& named) {
  for (const size_t index : named) {
    const PlacedBuffer& placed = manifest.buffers[index];
    const VariableSlot& slot = placed.buffer.variable->slot;
    const auto home = data.find(slot.bank);
    ExpectOfHomes(home != data.end() && home->second.base + slot.offset == placed.base &&
                      home->second.Contains(placed.region()),
                  "a buffer is not where a kernel has its variable");
  }
  for (const auto& [bank, region] : data) {
    bool holds_a_buffer = false;
    for (size_t index = 0; index < manifest.buffers.size(); ++index) {
      const PlacedBuffer& placed = manifest.buffers[index];
      if (!placed.buffer.variable || !region.Overlaps(placed.region())) continue;
      ExpectOfHomes(
          std::ranges::count(named, index) > 0 && placed.buffer.variable->slot.bank == bank,
          "a kernel's data holds a buffer that is not its variable");
      holds_a_buffer = true;
    }
    ExpectOfHomes(!bank || holds_a_buffer, "a bank that holds no buffer lies in the globals");
  }
}

}  // namespace

void AuditHomes(const Program& program, const Build& build) {
  const Manifest& manifest = build.manifest;
  for (const PlacedBuffer& placed : manifest.buffers) {
    ExpectOfHomes(!placed.buffer.variable || manifest.regions.globals.Contains(placed.region()),
                  "a variable lies outside the globals");
  }
  const std::vector<std::vector<size_t>> named = VariablesByImage(build.images, program.buffers);
  std::vector<KernelData> all;
  for (const PlacedKernel& kernel : manifest.kernels) all.push_back(DataOf(manifest, kernel));
  for (size_t i = 0; i < all.size(); ++i) {
    CheckKernelData(manifest, all[i], named[i]);
    for (const auto& [bank, region] : all[i]) {
      if (!bank) continue;  // CheckGlobals has kept the kernels' globals apart.
      for (size_t j = 0; j < all.size(); ++j) {
        for (const auto& [other_bank, other] : all[j]) {
          ExpectOfHomes((named[i] == named[j] && bank == other_bank) || !region.Overlaps(other),
                        "a constant bank overlaps other data");
        }
      }
    }
  }
}

}  // namespace doorbell::verify
