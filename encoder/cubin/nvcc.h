#pragma once

#include <string>

#include "base/bytes.h"
#include "program/target.h"

namespace doorbell::cubin {

// The cubin of a .cu or .ptx file, from the cache if it is there. Neither the file's directory nor
// the time leaves a trace in it. `flags` is split into words, which quotes may join; paths in it
// start at the file's directory. Throws Error, with nvcc's own messages.
Bytes CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target);

}  // namespace doorbell::cubin
