#pragma once

#include <set>
#include <string>

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// The cubin of a .cu or .ptx file, from the cache if it is there. Neither the file's directory nor
// the time leaves a trace in it. Paths in `flags` start at the file's directory. Adds the headers
// and the files of options to `files_read`. Throws Error, with nvcc's own messages.
Bytes CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target,
                      std::set<std::string>* files_read = nullptr);

}  // namespace doorbell::cubin
