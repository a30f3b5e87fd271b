#include "base/safetensors.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

namespace doorbell {
namespace {

using Json = nlohmann::json;

constexpr size_t kLengthBytes = 8;
constexpr uint64_t kMaxHeaderBytes = 100'000'000;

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

}  // namespace

Tensor DecodeSafetensor(ByteView file, const std::string& name) {
  const uint64_t length = file.size() < kLengthBytes ? 0 : Load<uint64_t>(file.data());
  if (length == 0 || length > std::min(kMaxHeaderBytes, file.size() - kLengthBytes)) {
    Reject("it is not a whole .safetensors file");
  }
  try {
    Json header = Json::parse(AsText(file.subspan(kLengthBytes, length)));
    header.erase("__metadata__");
    if (header.size() != 1 && !header.contains(name)) {
      Reject(fmt::format("none of its {} tensors is called '{}'", header.size(), name));
    }
    return TensorFrom(header.size() == 1 ? header.front() : header.at(name),
                      file.subspan(kLengthBytes + length));
  } catch (const Json::exception& error) {
    Reject(fmt::format("its header is bad: {}", error.what()));
  }
}

Bytes EncodeSafetensors(const std::map<std::string, Tensor>& tensors) {
  // Widest elements first, so that each tensor is aligned with no gap before it.
  std::multimap<int, const Tensor*, std::greater<>> in_order;
  for (const auto& [name, tensor] : tensors) in_order.emplace(SizeOf(tensor.type.element), &tensor);
  std::map<const Tensor*, size_t> starts;
  size_t end = 0;
  for (const auto& [size, tensor] : in_order) {
    starts[tensor] = std::exchange(end, end + tensor->data.size());
  }

  Json header = Json::object();
  for (const auto& [name, tensor] : tensors) {
    header[name] = {{"dtype", absl::AsciiStrToUpper(std::string(NameOf(tensor.type.element)))},
                    {"shape", tensor.type.shape},
                    {"data_offsets", {starts[&tensor], starts[&tensor] + tensor.data.size()}}};
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  text.resize(AlignUp(text.size(), kLengthBytes), ' ');
  Bytes file;
  AppendBytes<uint64_t>(file, text.size());
  file.insert(file.end(), text.begin(), text.end());
  for (const auto& [size, tensor] : in_order) {
    file.insert(file.end(), tensor->data.begin(), tensor->data.end());
  }
  return file;
}

}  // namespace doorbell
