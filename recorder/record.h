// Turns what a CUDA program did on the simulated driver into a plan that does the same.
#pragma once

#include <filesystem>
#include <vector>

namespace doorbell::recorder {

// The variable that names the directory in which the simulated driver writes its journals.
inline constexpr char kJournalVariable[] = "DOORBELL_JOURNAL";

// Throws Error unless Record may write `directory`: it must be missing, empty, or hold only an
// earlier recording that nobody has changed. Call it before a long run, to fail early.
void RequireRecordable(const std::filesystem::path& directory);

// Reads the `journals` of a command that has ended, and writes `directory`/run.plan, its cubins
// and tensors, and the script `replay`. If several processes launched kernels, each gets a
// subdirectory. Returns the plans' paths.
//
// Throws Error, with the reason, if a run cannot be said as a plan. Nothing is written then.
std::vector<std::filesystem::path> Record(const std::filesystem::path& journals,
                                          const std::filesystem::path& directory);

}  // namespace doorbell::recorder
