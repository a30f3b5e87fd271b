#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/target.h"

namespace doorbell::cubin {

// Into words, which quotes may join. Throws Error if one is left open.
std::vector<std::string> SplitFlags(const std::string& flags);

// The cubin of a .cu or .ptx file, from the cache if it is there. Neither the file's directory nor
// the time leaves a trace in it. Paths in `flags` start at the file's directory. Throws Error, with
// nvcc's own messages.
Bytes CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target);

}  // namespace doorbell::cubin
