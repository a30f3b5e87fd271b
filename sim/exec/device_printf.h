// What a kernel's printf prints. As in CUDA, each value is formatted by the host's C library.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace doorbell::sim {

// The most that one call may print.
inline constexpr size_t kPrintLimit = 64 << 20;

// Loads 1, 4 or 8 bytes from a generic address, as the calling thread would. Throws Fault.
using LoadBytes = std::function<uint64_t(uint64_t address, int bytes)>;

// Up to its NUL, or `most` characters.
std::string LoadString(const LoadBytes& load, uint64_t address, size_t most = SIZE_MAX);

// Appends to `text`, and returns what printf does on a GPU: the number of arguments, or -1 if
// `format` is null. Throws Fault.
int DevicePrintf(const LoadBytes& load, uint64_t format, uint64_t arguments, std::string& text);

}  // namespace doorbell::sim
