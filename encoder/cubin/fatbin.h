// A fatbin holds one translation unit's GPU code in several forms, of which a driver picks one.
//
//   nvcc -arch=sm_80 -fatbin k.cu      wrapper (in programs only) -> container
//                                        entry: cubin for sm_80
//                                        entry: PTX for compute_80, compressed
//
//   const std::vector<FatbinEntry> entries = ReadFatbin(bytes);
//   Unpack(*ChooseEntry(entries, kSm86))   the cubin, since sm_86 runs sm_80's code
//   Unpack(*ChooseEntry(entries, kSm90))   the PTX, which is still to be compiled
//
// device_code.h does all of this in one call. docs/gpu.md has the layout. A damaged fatbin throws
// Error with the code CUBIN.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "program/target/target.h"

namespace doorbell::cubin {

// The most that one entry may hold once it is decompressed.
inline constexpr uint64_t kUnpackedLimit = uint64_t{256} << 20;

// Points into the bytes that it was read from.
struct FatbinEntry {
  enum class Kind : uint8_t { kPtx, kCubin, kOther };  // Such as the IR of -dlto.
  // Which GPUs after `sm` can use it: as for sm_90, sm_100f and sm_90a.
  enum class Reach : uint8_t { kLater, kFamily, kExact };
  enum class Compression : uint8_t { kNone, kLz4, kZstd };

  Kind kind = Kind::kOther;
  int sm = 0;
  Reach reach = Reach::kLater;
  Compression compression = Compression::kNone;
  ByteView payload;
  uint64_t unpacked_bytes = 0;
  std::string ptxas_options;  // Such as "--generate-line-info".
};

// Whether the bytes start as a container does.
bool IsFatbin(ByteView bytes);

// The containers that lie one after another, as they do in a program's .nv_fatbin section.
std::vector<ByteView> SplitFatbins(ByteView bytes);
// The entries of the container that the bytes start with.
std::vector<FatbinEntry> ReadFatbin(ByteView container);

// CUDA's rule: the newest cubin that the target runs, or else the newest PTX that is not newer than
// the target. Null if there is neither.
const FatbinEntry* ChooseEntry(const std::vector<FatbinEntry>& entries, const Target& target);

// The cubin, or the PTX without its closing NULs. Throws LimitError past kUnpackedLimit.
Bytes Unpack(const FatbinEntry& entry);

// For messages, as in "sm_75, compute_75".
std::string DescribeEntries(const std::vector<FatbinEntry>& entries);

// A fatbin in this process's memory, where CUDA's interfaces give no length.
struct FatbinInMemory {
  ByteView container;  // Empty if the address is neither a wrapper's nor a container's.
  std::vector<ByteView> link_inputs;  // With -rdc, the containers that it was linked from.
};
FatbinInMemory FatbinAt(const void* wrapper_or_container);

}  // namespace doorbell::cubin
