// What nvcc leaves in a host program, shared library or object file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace doorbell::cubin {

inline constexpr uint64_t kHostFileLimit = uint64_t{2} << 30;

// Points into the bytes that it was read from.
struct HostFile {
  std::vector<ByteView> fatbins;              // A container for each translation unit.
  std::vector<ByteView> relocatable_fatbins;  // With -rdc, the containers before linking.
  // NVIDIA's runtime is linked in, so no libcudart.so can take its place.
  bool has_static_runtime = false;
  std::optional<std::string> shared_runtime;  // The one that it needs, as in "libcudart.so.12".
};

// Whether the bytes start as a 64-bit little-endian ELF file for a CPU does.
bool IsHostFile(ByteView bytes);
// Throws Error if it is damaged.
HostFile ReadHostFile(ByteView bytes);

// The members of a static library, or nothing if the bytes are not one.
std::optional<std::vector<ByteView>> ArchiveMembers(ByteView bytes);

// Why the program or library at `path` would not use doorbell's libcudart.so.13, and how to build
// it so that it does. Nothing if it would, if it needs no runtime, or if it is no readable ELF
// file.
std::optional<std::string> RuntimeProblem(const std::string& path);

}  // namespace doorbell::cubin
