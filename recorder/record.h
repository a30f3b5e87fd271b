// Turns what a CUDA program did on the simulated driver into a plan that does the same.
//
//   journal   what one process did                               program/journal/
//   Run       the same, in terms of buffers                      run.h
//   Draft     the plan's text, with names, roles and loops       draft.h
//   trial     the plan is proved, and replayed against the run   trial.h
#pragma once

#include <filesystem>
#include <vector>

#include "program/journal/file.h"

namespace doorbell::recorder {

inline constexpr const char* kJournalVariable = journal::kDirectoryVariable;

// Throws Error if `directory` cannot be written, or if a recording there would lose a user's work.
// Call it before a long run, to fail early.
void RequireRecordable(const std::filesystem::path& directory);

// Reads the `journals` of a command that has ended, and writes `directory`/run.plan, its cubins
// and tensors, and the script `replay`. If several processes launched kernels, each gets a
// subdirectory. Returns the plans' paths. It leaves scratch files among the journals.
//
// Throws Error, with the reason, if a run cannot be said as a plan. Nothing is written then.
std::vector<std::filesystem::path> Record(const std::filesystem::path& journals,
                                          const std::filesystem::path& directory);

}  // namespace doorbell::recorder
