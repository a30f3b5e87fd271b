#pragma once

#include <functional>
#include <string>

#include "base/bytes.h"

namespace doorbell::tools {

using CubinVisitor = std::function<void(ByteView cubin, const std::string& origin)>;

// `path` is a cubin, a folder with cubins anywhere under it, or a library. A library's cubins for
// doorbell's targets are unpacked by the cuobjdump that DOORBELL_CUOBJDUMP names. Of a folder's
// cubins or a library's fatbins, one in `every` is taken. Throws Error.
void ForEachCubin(const std::string& path, size_t every, const CubinVisitor& visit);

}  // namespace doorbell::tools
