#pragma once

namespace doorbell::cli {

// Z3 may run out of memory in a destructor, where nothing can catch that. From now on the process
// then says so and exits with `status`, instead of aborting.
void ExitOnUncaughtLackOfMemory(int status);

}  // namespace doorbell::cli
