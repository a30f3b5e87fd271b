// Compiles PTX and links relocatable code, as a driver does when a program has no cubin for its
// GPU.
//
// ptxas and nvlink are looked for beside nvcc, in $CUDA_HOME/bin, and on PATH. Results are cached.
// Both functions may be called from any thread of a user's program: they leave its signal handlers
// and its child processes alone. They throw Error with the code NVCC if the tool is missing, and
// with PTXAS and the tool's own messages if it refuses the input.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// `options` are ptxas's, as a fatbin's entry records them; "-c" gives relocatable code.
Bytes CompilePtx(std::string_view ptx, const Target& target, const std::string& options = "");

// Links relocatable cubins into one that can be loaded.
Bytes LinkCubins(const std::vector<Bytes>& cubins, const Target& target);

}  // namespace doorbell::cubin
