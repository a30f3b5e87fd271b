#pragma once

#include <set>
#include <string>

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::cubin {

struct Compiled {
  Bytes cubin;
  // Where the flags do not ask for source lines: the same code with them. Unlike `cubin`, it holds
  // all the PTX, so it is not for shipping. It may be empty.
  Bytes cubin_with_lines;
  std::string ptx;
  std::string preprocessed;          // Empty for a .ptx file.
  std::set<std::string> files_read;  // The headers, and the files of options.
};

// Compiles a .cu or .ptx file, or takes it from the cache. Neither the file's directory nor the
// time leaves a trace in a cubin. Paths in `flags` start at the file's directory. Throws Error,
// with nvcc's own messages.
Compiled CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target);

// Flags to add for code that is nearer to the source: it keeps lane masks and shared variables, and
// takes no promise from __restrict__.
std::string PlainFlags(const std::string& path);

}  // namespace doorbell::cubin
