#include "program/build/homes.h"

#include "program/buffer.h"

namespace doorbell {
namespace {

bool Names(const PlacedKernel& kernel, const PlacedBuffer& placed) {
  const std::optional<KernelVariable>& variable = placed.buffer.variable;
  if (!variable) return false;
  if (!variable->slot.bank) return kernel.globals.Contains(placed.region());
  const auto bank = kernel.banks.find(*variable->slot.bank);
  return bank != kernel.banks.end() && bank->second.Contains(placed.region());
}

}  // namespace

std::vector<Region> BanksAtHome(const Manifest& manifest, size_t kernel) {
  std::vector<Region> banks;
  for (const auto& [number, bank] : manifest.kernels[kernel].banks) {
    if (manifest.regions.globals.Contains(bank)) banks.push_back(bank);
  }
  return banks;
}

std::vector<size_t> BuffersNamedBy(const Manifest& manifest, size_t kernel) {
  std::vector<size_t> named;
  if (manifest.kernels[kernel].globals.bytes == 0 && BanksAtHome(manifest, kernel).empty()) {
    return named;
  }
  for (size_t i = 0; i < manifest.buffers.size(); ++i) {
    if (Names(manifest.kernels[kernel], manifest.buffers[i])) named.push_back(i);
  }
  return named;
}

std::optional<size_t> KernelNaming(const Manifest& manifest, const PlacedBuffer& buffer) {
  for (size_t kernel = 0; kernel < manifest.kernels.size() && buffer.buffer.variable; ++kernel) {
    if (Names(manifest.kernels[kernel], buffer)) return kernel;
  }
  return std::nullopt;
}

}  // namespace doorbell
