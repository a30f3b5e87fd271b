// Each parser of outside bytes, as a function that may throw Error and must do nothing worse.
#pragma once

#include <map>
#include <string_view>

#include "base/bytes.h"

namespace doorbell::fuzz {

using Parser = void (*)(ByteView);

// They read files that fuzz/seeds.py writes, from the current directory.
const std::map<std::string_view, Parser>& Parsers();

}  // namespace doorbell::fuzz
