#include "sim/conflicts.h"

#include "sim/fault.h"

namespace doorbell::sim {

void ConflictMonitor::Touch(Region bytes, bool writes) {
  for (uint64_t address = bytes.base; address < bytes.end(); ++address) {
    Use& use = touched_.try_emplace(address, Use{launch_}).first->second;
    use.written = use.written || writes;
    if (use.written && use.first_launch != launch_) {
      throw Fault(
          fmt::format("it conflicts at {:#x} with launch {}, and no wait and cache invalidation "
                      "lie between them",
                      address, use.first_launch));
    }
  }
}

}  // namespace doorbell::sim
