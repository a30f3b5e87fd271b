// What doorbell reads from PTX, and changes before ptxas reads it. No change alters what the code
// does.
#pragma once

#include <string>
#include <string_view>

namespace doorbell::cubin {

// Unless a .file line gives a time and a size other than 0, ptxas records the file's own.
std::string WithoutFileTimes(std::string_view ptx);

// Directories reach PTX in .file lines, and as a hash in the names of what has internal linkage.
std::string WithoutDirectories(const std::string& ptx);

// ptxas makes one instruction of `brkpt` and `trap`, though only the first returns. A pause of no
// length after it tells the verifier which it is, so that the code that follows is checked.
std::string WithBreakpointsMarked(const std::string& ptx);

// Without the lines that -lineinfo adds, since with them ptxas copies all the PTX into the cubin.
std::string WithoutLineInfo(const std::string& ptx);

// Whether a shuffle, a vote, a match, a reduction or a __syncwarp of the kernel, or of any
// function, has a mask that is not plainly the whole warp.
bool HasPartialMasks(std::string_view ptx, std::string_view kernel);

}  // namespace doorbell::cubin
