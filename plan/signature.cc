#include "plan/signature.h"

#include <algorithm>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/int.h"

namespace doorbell {
namespace {

// Far more than any kernel takes, so that a mistaken count is reported with both sizes.
constexpr int kLayoutLimit = 1 << 20;

uint32_t LimitedSize(Int bytes) {
  if (bytes <= kLayoutLimit) return bytes.As<uint32_t>();
  throw Error(fmt::format("a parameter of {} bytes is more than any kernel takes", bytes),
              "SIGNATURE");
}

Layout LayoutOfArray(const KernelParameter& array) {
  if (array.count < 1) throw Error("an array needs at least one element", "SIGNATURE");
  const Layout element = LayoutOf(array.fields.at(0));
  Layout whole{LimitedSize(Int(array.count) * element.size), element.alignment};
  for (uint32_t at = 0; at < whole.size; at += element.size) whole.offsets.push_back(at);
  return whole;
}

}  // namespace

Layout LayoutOf(const KernelParameter& parameter) {
  using enum KernelParameter::Kind;
  if (parameter.kind == kArray) return LayoutOfArray(parameter);
  if (parameter.kind != kStruct) {
    const uint32_t size = parameter.kind == kScalar ? SizeOf(parameter.type) : sizeof(uint64_t);
    return {size, size};
  }
  if (parameter.fields.empty()) throw Error("a struct needs at least one field", "SIGNATURE");
  Layout whole;
  for (const KernelParameter& field : parameter.fields) {
    const Layout part = LayoutOf(field);
    whole.offsets.push_back(AlignUp(whole.size, part.alignment));
    whole.size = LimitedSize(whole.offsets.back() + part.size);
    whole.alignment = std::max(whole.alignment, part.alignment);
  }
  whole.size = AlignUp(whole.size, whole.alignment);
  return whole;
}

void CheckSignature(const std::string& kernel, const std::vector<KernelParameter>& signature,
                    const Image& image) {
  if (signature.size() != image.parameters.size()) {
    std::string sizes;
    for (const ParameterSlot& slot : image.parameters) {
      sizes += fmt::format("{}{}", sizes.empty() ? ", of " : ", ", slot.size);
    }
    throw Error(fmt::format("{} is declared with {} parameters, but its image takes {}{}{}", kernel,
                            signature.size(), image.parameters.size(), sizes,
                            sizes.empty() ? "" : " bytes"),
                "SIGNATURE");
  }
  for (size_t i = 0; i < signature.size(); ++i) {
    const Layout layout = LayoutOf(signature[i]);
    const auto [position, size, is_restricted] = image.parameters[i];
    if (layout.size != size) {
      throw Error(fmt::format("{} of {} is declared with {} bytes, but the image takes {}",
                              signature[i].name, kernel, layout.size, size),
                  "SIGNATURE");
    }
    if (position % layout.alignment != 0) {
      throw Error(fmt::format("{} of {} is aligned to {} bytes, but the image has it at byte {}",
                              signature[i].name, kernel, layout.alignment, position),
                  "SIGNATURE");
    }
  }
}

}  // namespace doorbell
