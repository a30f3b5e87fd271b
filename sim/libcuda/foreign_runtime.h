// NVIDIA's own runtime needs private interfaces that this driver lacks. It then only returns
// errors, which a program may ignore, so `doorbell exec` must be told.
#pragma once

namespace doorbell::libcuda {

// `caller` is the code that has asked for one of the driver's calls, as that runtime does first.
void ReportForeignRuntime(const void* caller);

}  // namespace doorbell::libcuda
