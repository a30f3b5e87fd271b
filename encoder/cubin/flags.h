// The flags that nvcc is given.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

namespace doorbell::cubin {

// Into words, which quotes may join. Throws Error if one is left open.
std::vector<std::string> SplitFlags(const std::string& flags);

// The environment's variables that give nvcc or its programs more flags, each as NAME=VALUE.
std::set<std::string> FlagsFromEnvironment();

// The files that the flags or the environment's name, as in `--options-file=a,b` and
// `-Xcompiler @c`, and those that such a file of options names in turn. Every program that nvcc
// runs has flags of its own, so any part of a flag counts if a file of that name is there.
std::set<std::string> FilesNamedBy(std::vector<std::string> flags,
                                   const std::filesystem::path& directory);

}  // namespace doorbell::cubin
