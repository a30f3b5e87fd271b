#include "host/cuda/device_variables.h"

#include <algorithm>
#include <set>
#include <span>

#include "base/diagnostic.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/writer.h"
#include "program/build/homes.h"
#include "program/placement.h"
#include "program/target/image.h"

namespace doorbell::cuda {
namespace {

bool IsCompilersOwn(const std::string& symbol) {
  return symbol.starts_with("$str") || symbol.starts_with("__cudart_");
}

// Where functions and constants lie differs from one load to the next, and no driver call tells it.
// So a table of their addresses, such as a vtable, keeps what its loader wrote.
bool HoldsUnsavableAddress(const Module& module, const Region& variable) {
  const auto is_inside = [&](uint64_t position) { return variable.Contains({position, 1}); };
  return std::ranges::any_of(module.function_pointers, is_inside) ||
         std::ranges::any_of(module.data.constant_pointers, [&](const ConstantPointer& pointer) {
           return !pointer.bank && is_inside(pointer.position);
         });
}

void AddVariablesOf(const Build& build, size_t kernel, std::vector<DeviceVariable>& variables) {
  const Image& image = build.images[kernel];
  const Module module = cubin::ReadCubin(
      image.cubin.empty() ? cubin::WriteCubin({build.manifest.target, {image}}) : image.cubin);
  const std::vector<size_t> named = BuffersNamedBy(build.manifest, kernel);
  for (const auto& [symbol, variable] : module.variables) {
    if (variable.bank || variable.bytes == 0 || IsCompilersOwn(symbol)) continue;
    const Region region{variable.offset, variable.bytes};
    if (!Region{0, image.globals.size()}.Contains(region)) {
      throw Error(fmt::format("the cubin of kernel {} has its variable {} outside its data",
                              image.name, symbol),
                  "CUBIN");
    }
    // One that the plan has made a buffer is given, kept and saved as that buffer.
    const auto is_it = [&, &name = symbol](size_t index) {
      return build.manifest.buffers[index].buffer.variable->symbol == name;
    };
    if (std::ranges::any_of(named, is_it)) continue;
    if (HoldsUnsavableAddress(module, region)) continue;
    DeviceVariable& added = variables.emplace_back(DeviceVariable{symbol, kernel, region});
    for (const auto& [position, target] : image.global_pointers) {
      if (region.Contains({position, sizeof(uint64_t)})) {
        added.pointers.push_back(position - region.base);
      }
    }
  }
}

}  // namespace

std::vector<DeviceVariable> DeviceVariablesOf(const Build& build) {
  std::vector<DeviceVariable> variables;
  // Kernels that share their variables have them at one address.
  std::set<uint64_t> bases;
  for (size_t kernel = 0; kernel < build.images.size(); ++kernel) {
    const Region& globals = build.manifest.kernels[kernel].globals;
    if (globals.bytes != 0 && bases.insert(globals.base).second) {
      AddVariablesOf(build, kernel, variables);
    }
  }
  return variables;
}

std::string SnapshotName(const std::vector<DeviceVariable>& variables, size_t index) {
  const std::string& symbol = variables[index].symbol;
  const auto earlier =
      std::ranges::count(std::span(variables).first(index), symbol, &DeviceVariable::symbol);
  return earlier == 0 ? symbol : fmt::format("{}#{}", symbol, earlier + 1);
}

}  // namespace doorbell::cuda
