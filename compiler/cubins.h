// Cubins from source, and to SASS text.
#pragma once

#include <set>
#include <string>

#include "base/bytes.h"

namespace doorbell {

// All throw Error.
std::string DisassembleCubin(const std::string& path);
// `target` is for a text that names none.
Bytes AssembleCubin(const std::string& path, const std::string& target = {});
// Of a .cu or .ptx file: the bytes that a plan's `from` and `flags` would give. Adds the
// headers and the files of options to `files_read`.
Bytes CompileCubin(const std::string& path, const std::string& target, const std::string& flags,
                   std::set<std::string>& files_read);

}  // namespace doorbell
