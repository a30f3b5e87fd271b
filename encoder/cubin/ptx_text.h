// What doorbell changes in PTX before ptxas reads it. None of it changes what the code does.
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

}  // namespace doorbell::cubin
