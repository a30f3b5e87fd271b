// printf's values are stored on the stack just before the call. The analysis seldom follows what
// the stack holds, but it must know which pointer a %s is given.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <vector>

#include "program/target/image.h"
#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// The text from byte `skipped` of the string literal at `start` of the globals. Nothing if no
// literal starts there, or if it is shorter.
std::optional<std::string_view> LiteralAt(const Image& image, uint64_t start, int64_t skipped = 0);

// The STLs that every thread has run on its way to `call`, with no other store to the stack between
// them and it. The latest is first.
std::vector<size_t> StoresBefore(const Kernel& kernel, size_t call);

// Those stores for all system calls, or none if no format has a %s.
std::set<size_t> StoresOfPrintArguments(const Kernel& kernel);

}  // namespace doorbell::verify
