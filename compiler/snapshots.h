// The kernels' __device__ variables as bytes that can be saved, and given to a later run.
//
// A snapshot has two fields, a name and a value, for each variable that is not as it was loaded.
// Each field follows its length in eight bytes. After one run of `y[0] = ++calls`:
//
//   5 "calls" 4 {1, 0, 0, 0}
//
// So tables that nothing writes take no room, and an empty snapshot means the first values.
// Generated programs write the same, in host/codegen/runtime/globals.c.
#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/build/device.h"
#include "program/build/manifest.h"

namespace doorbell {

class Snapshots {
 public:
  // The device has not run yet.
  Snapshots(const Build& build, Device& device);

  bool HasVariables() const { return !variables_.empty(); }
  Bytes Take(Device& device) const;
  // Throws Error, having changed nothing, if the snapshot is damaged or is of other variables.
  void Restore(ByteView snapshot, Device& device) const;

 private:
  // Addresses differ from one device to the next, so a snapshot holds how far each that the loader
  // filled in has moved. `sign` is -1 on the way there, and 1 on the way back.
  void RebasePointers(size_t index, int sign, Bytes& value) const;

  std::vector<DeviceVariable> variables_;
  std::vector<std::string> names_;
  std::vector<Bytes> first_values_;
};

}  // namespace doorbell
