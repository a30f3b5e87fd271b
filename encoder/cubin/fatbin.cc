#include "encoder/cubin/fatbin.h"

#include <fmt/format.h>
#include <lz4.h>
#include <zstd.h>

#include <algorithm>
#include <limits>
#include <tuple>

#include "base/diagnostic.h"
#include "encoder/cubin/format.h"

namespace doorbell::cubin {
namespace {

using Compression = FatbinEntry::Compression;
using EntryKind = FatbinEntry::Kind;
using Reach = FatbinEntry::Reach;

struct ContainerHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_bytes;
  uint64_t entry_bytes;
};

// Some bytes of an entry's header, which is longer than EntryHeader if it has any.
struct HeaderPart {
  uint32_t offset;
  uint32_t bytes;
};

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t payload_bytes;  // With padding.
  uint32_t compressed_bytes;
  uint32_t options;  // 0, or the offset of the HeaderPart of ptxas's options.
  uint32_t code_version;
  uint32_t sm;
  HeaderPart source_name;
  uint64_t flags;
  uint64_t unused;
  uint64_t unpacked_bytes;
};
static_assert(sizeof(EntryHeader) == 64);

constexpr uint16_t kPtxEntry = 1;
constexpr uint16_t kCubinEntry = 2;
constexpr uint64_t kLz4Flag = 0x2000;
constexpr uint64_t kZstdFlag = 0x8000;
constexpr uint64_t kExactFlag = 0x100000;
constexpr uint64_t kFamilyFlag = 0x200000;

[[noreturn]] void RejectFatbin(std::string_view problem) {
  throw Error(fmt::format("the fatbin is damaged: {}", problem), "CUBIN");
}

ByteView PartOfFatbin(ByteView bytes, uint64_t offset, uint64_t size, std::string_view what) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    RejectFatbin(fmt::format("{} is cut short", what));
  }
  return bytes.subspan(offset, size);
}

template <typename Header>
Header HeaderAt(ByteView bytes, uint64_t offset, std::string_view what) {
  return Load<Header>(PartOfFatbin(bytes, offset, sizeof(Header), what).data());
}

// The entries' bytes.
ByteView BodyOf(ByteView container) {
  if (!IsFatbin(container)) RejectFatbin("a container does not start with its magic number");
  const auto header = HeaderAt<ContainerHeader>(container, 0, "its header");
  if (header.version != 1 || header.header_bytes < sizeof header) {
    RejectFatbin(fmt::format("its header has version {} and {} bytes, where nvcc writes 1 and 16",
                             header.version, header.header_bytes));
  }
  return PartOfFatbin(container, header.header_bytes, header.entry_bytes, "it");
}

std::string OptionsIn(ByteView header, uint32_t offset) {
  if (offset == 0) return "";
  const auto part = HeaderAt<HeaderPart>(header, offset, "an entry's header");
  const std::string_view text =
      AsText(PartOfFatbin(header, part.offset, part.bytes, "an entry's list of options"));
  return std::string(text.substr(0, text.find('\0')));
}

// Takes the entry from the front of `rest`.
FatbinEntry TakeEntry(ByteView& rest) {
  const auto header = HeaderAt<EntryHeader>(rest, 0, "an entry's header");
  if (header.header_bytes < sizeof header) RejectFatbin("an entry's header is too short");
  FatbinEntry entry{.sm = static_cast<int>(header.sm)};
  entry.payload = PartOfFatbin(rest, header.header_bytes, header.payload_bytes, "an entry");
  entry.unpacked_bytes = header.payload_bytes;
  if (header.kind == kCubinEntry) entry.kind = EntryKind::kCubin;
  if (header.kind == kPtxEntry) {
    entry.kind = EntryKind::kPtx;
    entry.ptxas_options = OptionsIn(rest.first(header.header_bytes), header.options);
  }
  if ((header.flags & kFamilyFlag) != 0) entry.reach = Reach::kFamily;
  if ((header.flags & kExactFlag) != 0) entry.reach = Reach::kExact;
  if ((header.flags & (kLz4Flag | kZstdFlag)) != 0) {
    entry.compression = (header.flags & kZstdFlag) != 0 ? Compression::kZstd : Compression::kLz4;
    entry.payload = PartOfFatbin(entry.payload, 0, header.compressed_bytes, "a compressed entry");
    entry.unpacked_bytes = header.unpacked_bytes;
  }
  rest = rest.subspan(header.header_bytes + header.payload_bytes);
  return entry;
}

bool Suits(const FatbinEntry& entry, const Target& target) {
  if (entry.kind == EntryKind::kOther) return false;
  if (entry.reach == Reach::kExact) return entry.sm == target.sm;
  const bool is_portable = entry.kind == EntryKind::kPtx && entry.reach == Reach::kLater;
  return is_portable ? entry.sm <= target.sm : target.RunsCodeFor(entry.sm);
}

// Whether the payload gave exactly as many bytes as `out` has.
bool Decompress(const FatbinEntry& entry, Bytes& out) {
  const ByteView in = entry.payload;
  switch (entry.compression) {
    case Compression::kNone:
      std::ranges::copy(in, out.begin());
      return true;
    case Compression::kZstd:
      return ZSTD_decompress(out.data(), out.size(), in.data(), in.size()) == out.size();
    case Compression::kLz4:
      return in.size() <= LZ4_MAX_INPUT_SIZE &&
             LZ4_decompress_safe(AsText(in).data(), reinterpret_cast<char*>(out.data()),
                                 static_cast<int>(in.size()),
                                 static_cast<int>(out.size())) == std::ssize(out);
  }
  return false;
}

ByteView ContainerAt(const void* address) {
  const auto* bytes = static_cast<const uint8_t*>(address);
  if (bytes == nullptr || Load<uint32_t>(bytes) != kFatbinMagic) {
    RejectFatbin("its wrapper does not point at a container");
  }
  const auto header = Load<ContainerHeader>(bytes);
  if (header.entry_bytes > std::numeric_limits<uint32_t>::max()) {
    RejectFatbin(fmt::format("it claims to hold {} bytes", header.entry_bytes));
  }
  return {bytes, std::max<uint64_t>(header.header_bytes, sizeof header) + header.entry_bytes};
}

// Reads no further than the first byte that differs, so `address` may hold a short text.
bool HasMagic(const void* address, uint32_t magic) {
  const auto* wanted = reinterpret_cast<const uint8_t*>(&magic);
  const auto* found = static_cast<const uint8_t*>(address);
  return std::mismatch(wanted, wanted + sizeof magic, found).second == found + sizeof magic;
}

}  // namespace

bool IsFatbin(ByteView bytes) { return bytes.size() >= 4 && HasMagic(bytes.data(), kFatbinMagic); }

std::vector<ByteView> SplitFatbins(ByteView bytes) {
  std::vector<ByteView> containers;
  while (!bytes.empty()) {
    // The linker pads between them with zeros.
    if (bytes[0] == 0) {
      bytes = bytes.subspan(1);
      continue;
    }
    const ByteView body = BodyOf(bytes);
    containers.push_back(bytes.first(body.data() + body.size() - bytes.data()));
    bytes = bytes.subspan(containers.back().size());
  }
  return containers;
}

std::vector<FatbinEntry> ReadFatbin(ByteView container) {
  std::vector<FatbinEntry> entries;
  for (ByteView rest = BodyOf(container); !rest.empty();) entries.push_back(TakeEntry(rest));
  return entries;
}

const FatbinEntry* ChooseEntry(const std::vector<FatbinEntry>& entries, const Target& target) {
  const auto merit = [](const FatbinEntry& entry) {
    return std::tuple(entry.kind == EntryKind::kCubin, entry.sm, entry.reach);
  };
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    if (Suits(entry, target) && (best == nullptr || merit(entry) > merit(*best))) best = &entry;
  }
  return best;
}

Bytes Unpack(const FatbinEntry& entry) {
  if (entry.unpacked_bytes > kUnpackedLimit) {
    throw LimitError(fmt::format("an entry of the fatbin unpacks to {} bytes; the limit is {}",
                                 entry.unpacked_bytes, kUnpackedLimit));
  }
  Bytes bytes(entry.unpacked_bytes);
  if (bytes.empty() || !Decompress(entry, bytes)) {
    RejectFatbin("an entry is empty, or does not decompress to the size that it gives");
  }
  if (entry.kind == EntryKind::kPtx) bytes.erase(std::ranges::find(bytes, 0), bytes.end());
  return bytes;
}

std::string DescribeEntries(const std::vector<FatbinEntry>& entries) {
  std::vector<std::string> names;
  for (const FatbinEntry& entry : entries) {
    const char* prefix = entry.kind == EntryKind::kCubin ? "sm"
                         : entry.kind == EntryKind::kPtx ? "compute"
                                                         : "lto";
    const char* suffix = entry.reach == Reach::kExact    ? "a"
                         : entry.reach == Reach::kFamily ? "f"
                                                         : "";
    names.push_back(fmt::format("{}_{}{}", prefix, entry.sm, suffix));
  }
  return names.empty() ? "no GPU" : fmt::format("{}", fmt::join(names, ", "));
}

FatbinInMemory FatbinAt(const void* wrapper_or_container) {
  if (HasMagic(wrapper_or_container, kFatbinMagic)) return {ContainerAt(wrapper_or_container)};
  if (!HasMagic(wrapper_or_container, kWrapperMagic)) return {};
  const auto wrapper = Load<FatbinWrapper>(static_cast<const uint8_t*>(wrapper_or_container));
  FatbinInMemory fatbin{ContainerAt(wrapper.container)};
  if (wrapper.version != kLinkedWrapper || wrapper.link_inputs == nullptr) return fatbin;
  for (const void* const* input = wrapper.link_inputs; *input != nullptr; ++input) {
    fatbin.link_inputs.push_back(ContainerAt(*input));
  }
  return fatbin;
}

}  // namespace doorbell::cubin
