// Tells a monitor what each launch of a run may touch, from the build's list of launches.
#pragma once

#include "program/launch_list.h"
#include "sim/monitor.h"

namespace doorbell::sim {

class Watch {
 public:
  // Races are looked for where they have not been proved absent, or with `all_races` everywhere.
  Watch(const Build& build, const Invocation& run, bool all_races = false);

  // All three throw Fault. Launches are taken in the order that they are sent, and begun in any.
  SentLaunch TakeLaunch();
  Monitor& BeginLaunch(const SentLaunch& launch);
  void Finish() const;

 private:
  const Build& build_;
  size_t entry_;
  bool all_races_;
  LaunchStream launches_;
  Monitor monitor_;
};

}  // namespace doorbell::sim
