#pragma once

#include <cstddef>
#include <functional>

namespace doorbell {

// One for each core that this process may use.
int CountCores();

// Calls `work` once with each index below `count`, on up to `threads` threads, the caller's among
// them. If calls throw, no more are begun, and the exception of the lowest index is thrown once all
// have ended.
void ForEachInParallel(size_t count, int threads, const std::function<void(size_t)>& work);

}  // namespace doorbell
