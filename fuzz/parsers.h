// Each parser of outside bytes, as a function that may throw Error and must do nothing worse.
#pragma once

#include <map>
#include <string_view>

#include "base/bytes.h"

namespace doorbell::fuzz {

using Parser = void (*)(ByteView);

// By name. Call them in the `files` directory that fuzz/seeds.py writes, since some read from it.
const std::map<std::string_view, Parser>& Parsers();

}  // namespace doorbell::fuzz
