// What the driver does when the program ends: it runs the work that nobody waited for, and says
// what was never released.
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <mutex>
#include <string>

#include "sim/libcuda/allocations.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/executable_graphs.h"
#include "sim/libcuda/graphs.h"
#include "sim/libcuda/journal.h"
#include "sim/libcuda/queue.h"
#include "sim/libcuda/streams.h"

// The library's statics are never destroyed, since programs call it from the destructors of their
// own, and pending launches run later still. exports.lds keeps this definition within the library.
extern "C" int __cxa_atexit(void (* /*destructor*/)(void*), void* /*object*/,
                            void* /*library*/) noexcept {
  return 0;
}

namespace doorbell::libcuda {
namespace {

std::string CountsAndLeaks(const Driver& driver) {
  std::map<std::string, uint64_t> leaks = driver.swept;
  for (const auto& [handle, context] : driver.contexts) leaks["contexts"] += context.alive;
  for (const auto& [handle, stream] : Streams()) {
    leaks["streams"] += stream.type == StreamType::kCreated;
  }
  leaks["modules"] += driver.modules.size();
  leaks["events"] += Events().size();
  leaks["graphs"] += CountGraphs();
  leaks["executable graphs"] += CountExecutableGraphs();
  std::string report = fmt::format("calls: {}\nlaunches: {}\ngraph launches: {}\n", driver.calls,
                                   driver.launches, driver.graph_launches);
  for (const auto& [kind, count] : leaks) {
    if (count != 0) report += fmt::format("leaked {}: {}\n", kind, count);
  }
  return report;
}

void WriteReport() {
  const std::string path = Setting("REPORT");
  if (path.empty()) return;
  FILE* file = path == "-" ? stderr : std::fopen(path.c_str(), "w");
  if (file == nullptr) return Explain(fmt::format("cannot write '{}'", path));
  std::fputs(CountsAndLeaks(TheDriver()).c_str(), file);
  if (file != stderr) std::fclose(file);
}

// After the destructors of the program's own statics.
__attribute__((destructor)) void EndProcess() {
  // A forked child has copies of its parent's work and allocations, and perhaps of a held lock.
  if (TheDriver().process != getpid()) return;
  const std::lock_guard lock(DriverLock());
  FinishAtExit();
  JournalExit();
  NoteLeaks(LiveAllocations());
  WriteReport();
}

}  // namespace
}  // namespace doorbell::libcuda
