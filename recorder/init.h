// A plan to start from, for the kernels of one file.
#pragma once

#include <filesystem>
#include <string>

#include "program/target/target.h"

namespace doorbell::recorder {

// Declares each kernel of `file`, which is any that a kernel may come from, and shows in comments
// how to launch one. The plan is to lie in `plan_directory`. `flags` are for nvcc. Throws Error if
// the file cannot be read or has no kernel.
std::string StartingPlan(const std::filesystem::path& file, const Target& target,
                         const std::string& flags, const std::filesystem::path& plan_directory);

}  // namespace doorbell::recorder
