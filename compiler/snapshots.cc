#include "compiler/snapshots.h"

#include <absl/strings/escaping.h>

#include <algorithm>

#include "base/diagnostic.h"
#include "host/cuda/device_variables.h"

namespace doorbell {
namespace {

void AppendField(Bytes& snapshot, ByteView field) {
  AppendBytes<uint64_t>(snapshot, field.size());
  snapshot.insert(snapshot.end(), field.begin(), field.end());
}

ByteView TakeField(ByteView& rest) {
  constexpr size_t kHeader = sizeof(uint64_t);
  if (rest.size() < kHeader || Load<uint64_t>(rest.data()) > rest.size() - kHeader) {
    throw Error("the saved __device__ variables are damaged", "TENSOR");
  }
  const ByteView field = rest.subspan(kHeader, Load<uint64_t>(rest.data()));
  rest = rest.subspan(kHeader + field.size());
  return field;
}

}  // namespace

Snapshots::Snapshots(const Build& build, Device& device)
    : variables_(cuda::DeviceVariablesOf(build)) {
  for (const DeviceVariable& variable : variables_) {
    names_.push_back(cuda::SnapshotName(variables_, names_.size()));
    const ByteView in_image = ByteView(build.images[variable.kernel].globals)
                                  .subspan(variable.region.base, variable.region.bytes);
    // Only the device knows the addresses that its loader filled in.
    first_values_.push_back(variable.pointers.empty() ? Bytes(in_image.begin(), in_image.end())
                                                      : device.ReadVariable(variable));
  }
}

Bytes Snapshots::Take(Device& device) const {
  Bytes snapshot;
  for (size_t i = 0; i < variables_.size(); ++i) {
    Bytes value = device.ReadVariable(variables_[i]);
    if (value == first_values_[i]) continue;
    RebasePointers(i, -1, value);
    AppendField(snapshot, AsBytes(names_[i]));
    AppendField(snapshot, value);
  }
  return snapshot;
}

void Snapshots::Restore(ByteView snapshot, Device& device) const {
  std::vector<Bytes> values = first_values_;
  while (!snapshot.empty()) {
    const std::string name(AsText(TakeField(snapshot)));
    const ByteView value = TakeField(snapshot);
    const size_t i = std::ranges::find(names_, name) - names_.begin();
    if (i == names_.size() || value.size() != values[i].size()) {
      throw Error(fmt::format("{} bytes were saved for __device__ variable {}, but {}",
                              value.size(), absl::CHexEscape(name),
                              i == names_.size() ? "the kernels have no such variable"
                                                 : "its size is another"),
                  "TENSOR");
    }
    values[i].assign(value.begin(), value.end());
    RebasePointers(i, 1, values[i]);
  }
  for (size_t i = 0; i < values.size(); ++i) device.WriteVariable(variables_[i], values[i]);
}

void Snapshots::RebasePointers(size_t index, int sign, Bytes& value) const {
  for (const uint64_t at : variables_[index].pointers) {
    Store(&value[at],
          Load<uint64_t>(&value[at]) + sign * Load<uint64_t>(&first_values_[index][at]));
  }
}

}  // namespace doorbell
