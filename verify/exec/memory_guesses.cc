#include "verify/exec/memory_guesses.h"

#include <algorithm>

#include "verify/trace/events.h"

namespace doorbell::verify {

bool MemoryGuesses::NoteWrites(const Trace& trace, const LaunchInputs& launch) {
  const auto storage_of = [&](size_t pointer) { return launch.arguments[pointer].bound->buffer; };
  for (const Access& access : trace.accesses()) {
    // `readonly` refutes a store to any other.
    if (access.space == Space::kGlobal && access.Writes() &&
        !launch.StorageOf(access.source).is_read_only) {
      written_.insert(storage_of(access.source));
    }
  }
  return std::ranges::any_of(trace.opaque, [&](const auto& entry) {
    return entry.second.cell && MayChange(storage_of(entry.second.cell->argument));
  });
}

}  // namespace doorbell::verify
