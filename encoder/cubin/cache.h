// Files by key, in $DOORBELL_CACHE or else in the XDG cache directory. Any number of processes may
// share it. A cache that is damaged, or cannot be read or written, only misses.
#pragma once

#include <optional>
#include <string>

#include "base/bytes.h"

namespace doorbell::cubin {

// Whether the environment names a place for it.
bool HasCache();
std::optional<Bytes> FindCached(const std::string& key);
void Cache(const std::string& key, ByteView contents);

}  // namespace doorbell::cubin
