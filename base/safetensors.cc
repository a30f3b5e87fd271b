#include "base/safetensors.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/element_type.h"

namespace doorbell {
namespace {

using Json = nlohmann::json;

constexpr const char* kMetadata = "__metadata__";
constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMaxHeaderBytes = 100'000'000;
constexpr int kMaxHeaderDepth = 32;  // Copying and printing JSON recurse.

[[noreturn]] void Reject(const std::string& reason) { throw Error(reason, "TENSOR"); }

std::vector<int64_t> Counts(const Json& list) {
  const auto is_count = [](const Json& item) {
    return item.is_number_unsigned() && item.get<int64_t>() >= 0;
  };
  if (!list.is_array() || !std::all_of(list.begin(), list.end(), is_count)) {
    Reject("its header has a bad shape or offset");
  }
  return list.get<std::vector<int64_t>>();
}

Tensor TensorFrom(const Json& entry, ByteView data) {
  const auto dtype = entry.at("dtype").get<std::string>();
  const std::optional<ElementType> element = ParseElementType(absl::AsciiStrToLower(dtype));
  if (!element) Reject(fmt::format("its dtype '{}' is not an element type of plans", dtype));
  const TensorType type{*element, Counts(entry.at("shape"))};
  const std::vector<int64_t> offsets = Counts(entry.at("data_offsets"));
  if (offsets.size() != 2 || offsets[1] > std::ssize(data) ||
      type.bytes() != offsets[1] - offsets[0]) {
    Reject(fmt::format("it does not hold the {} bytes of {} where its header says", type.bytes(),
                       type.ToString()));
  }
  return {type, {data.begin() + offsets[0], data.begin() + offsets[1]}};
}

bool NestsDeeperThan(const Json& json, int levels) {
  const auto is_too_deep = [&](const Json& item) { return NestsDeeperThan(item, levels - 1); };
  return json.is_structured() &&
         (levels == 0 || std::any_of(json.begin(), json.end(), is_too_deep));
}

struct Contents {
  Json metadata;  // Null if there is none.
  Json entries = Json::object();
  ByteView data;
};

// Calls `use` with the file's contents. Whatever the header lacks is thrown as Error.
template <typename Use>
auto WithContents(ByteView file, const Use& use) {
  const uint64_t length = file.size() < kLengthBytes ? 0 : Load<uint64_t>(file.data());
  if (length == 0 || length > std::min(kMaxHeaderBytes, file.size() - kLengthBytes)) {
    Reject("it is not a whole .safetensors file");
  }
  try {
    Contents contents;
    contents.entries = Json::parse(AsText(file.subspan(kLengthBytes, length)));
    if (NestsDeeperThan(contents.entries, kMaxHeaderDepth)) Reject("its header nests too deeply");
    contents.metadata = contents.entries.value(kMetadata, Json());
    contents.entries.erase(kMetadata);
    contents.data = file.subspan(kLengthBytes + length);
    return use(std::move(contents));
  } catch (const Json::exception& error) {
    Reject(fmt::format("its header is bad: {}", error.what()));
  }
}

using Parts = std::vector<std::pair<std::string, ByteView>>;

// The bytes of each entry, whatever its type.
Parts PartsOf(const Contents& contents) {
  Parts parts;
  int64_t unclaimed = std::ssize(contents.data);
  for (const auto& [name, entry] : contents.entries.items()) {
    const std::vector<int64_t> offsets = Counts(entry.at("data_offsets"));
    if (offsets.size() != 2 || offsets[0] > offsets[1] || offsets[1] > std::ssize(contents.data) ||
        offsets[1] - offsets[0] > unclaimed) {
      Reject(fmt::format("it does not hold '{}' where its header says", name));
    }
    unclaimed -= offsets[1] - offsets[0];
    parts.emplace_back(name, contents.data.subspan(offsets[0], offsets[1] - offsets[0]));
  }
  return parts;
}

Bytes Encode(const std::map<std::string, Tensor>& tensors, Contents kept) {
  for (const auto& [name, tensor] : tensors) kept.entries.erase(name);
  Parts parts = PartsOf(kept);
  Json header = std::move(kept.entries);
  for (const auto& [name, tensor] : tensors) {
    header[name] = {{"dtype", absl::AsciiStrToUpper(std::string(NameOf(tensor.type.element)))},
                    {"shape", tensor.type.shape}};
    parts.emplace_back(name, tensor.data);
  }
  // The format allows no gaps. With sizes that are multiples of 8 first, then of 4 and of 2, every
  // tensor is aligned without them.
  std::ranges::stable_sort(parts, std::greater(),
                           [](const auto& part) { return std::gcd(part.second.size(), 8); });
  size_t end = 0;
  for (const auto& [name, bytes] : parts) {
    header[name]["data_offsets"] = {end, end + bytes.size()};
    end += bytes.size();
  }
  if (!kept.metadata.is_null()) header[kMetadata] = std::move(kept.metadata);

  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(AlignUp(text.size(), kLengthBytes), ' ');
  Bytes file;
  file.reserve(kLengthBytes + text.size() + end);
  AppendBytes<uint64_t>(file, text.size());
  file.insert(file.end(), text.begin(), text.end());
  for (const auto& [name, bytes] : parts) file.insert(file.end(), bytes.begin(), bytes.end());
  return file;
}

}  // namespace

std::optional<std::string> LoneSafetensor(ByteView file) {
  return WithContents(file, [](const Contents& contents) {
    const Json& entries = contents.entries;
    return entries.size() == 1 ? std::optional(entries.begin().key()) : std::nullopt;
  });
}

bool HasSafetensor(ByteView file, const std::string& name) {
  return WithContents(file,
                      [&](const Contents& contents) { return contents.entries.contains(name); });
}

Tensor DecodeSafetensor(ByteView file, const std::string& name) {
  return WithContents(file, [&](const Contents& contents) {
    const Json& entries = contents.entries;
    if (entries.contains(name)) return TensorFrom(entries.at(name), contents.data);
    if (entries.size() != 1) {
      Reject(fmt::format("none of its {} tensors is called '{}'", entries.size(), name));
    }
    if (!name.empty()) {
      Reject(fmt::format("its only tensor is called '{}', not '{}'", entries.begin().key(), name));
    }
    return TensorFrom(entries.front(), contents.data);
  });
}

Bytes EncodeSafetensors(const std::map<std::string, Tensor>& tensors, ByteView earlier) {
  if (earlier.empty()) return Encode(tensors, {});
  return WithContents(earlier, [&](Contents kept) { return Encode(tensors, std::move(kept)); });
}

}  // namespace doorbell
