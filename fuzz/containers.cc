#include "fuzz/containers.h"

#include <vector>

#include "encoder/cubin/fatbin.h"
#include "encoder/cubin/host_file.h"
#include "program/target/target.h"

namespace doorbell::fuzz {
namespace {

void UnpackAll(const std::vector<ByteView>& containers) {
  // Clearing a larger buffer would take most of the fuzzer's time.
  constexpr uint64_t kLarge = 1 << 20;
  for (const ByteView container : containers) {
    const std::vector<cubin::FatbinEntry> entries = cubin::ReadFatbin(container);
    cubin::DescribeEntries(entries);
    for (const Target* target : kTargets) cubin::ChooseEntry(entries, *target);
    for (const cubin::FatbinEntry& entry : entries) {
      if (entry.unpacked_bytes < kLarge || entry.unpacked_bytes > cubin::kUnpackedLimit) {
        cubin::Unpack(entry);
      }
    }
  }
}

}  // namespace

void Containers(ByteView bytes) {
  if (cubin::IsFatbin(bytes)) return UnpackAll(cubin::SplitFatbins(bytes));
  for (const ByteView member : cubin::ArchiveMembers(bytes).value_or(std::vector{bytes})) {
    const cubin::HostFile file = cubin::ReadHostFile(member);
    UnpackAll(file.fatbins);
    UnpackAll(file.relocatable_fatbins);
  }
}

}  // namespace doorbell::fuzz
