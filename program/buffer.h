#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/int.h"
#include "base/tensor.h"
#include "program/argument.h"

namespace doorbell {

enum class Role { kInput, kWeight, kStatic, kOutput, kState, kTemp };

inline constexpr std::array<std::string_view, 6> kRoleNames = {"input",  "weight", "static",
                                                               "output", "state",  "temp"};

inline std::string_view NameOf(Role role) { return kRoleNames[static_cast<size_t>(role)]; }

inline std::optional<Role> ParseRole(std::string_view name) {
  for (size_t i = 0; i < kRoleNames.size(); ++i) {
    if (kRoleNames[i] == name) return static_cast<Role>(i);
  }
  return std::nullopt;
}

inline bool IsReadOnly(Role role) { return role <= Role::kStatic; }
inline bool StartsUndefined(Role role) { return role == Role::kOutput || role == Role::kTemp; }

// The __device__ or __constant__ variable whose memory a buffer is.
struct KernelVariable {
  std::string cubin_sha256;  // All kernels of that cubin share it.
  std::string symbol;        // As the cubin spells it.
  VariableSlot slot;

  friend bool operator==(const KernelVariable&, const KernelVariable&) = default;
};

// How the elements of a read-only buffer of integers compare, taken in the order of memory.
struct ElementFacts {
  bool sorted = false;    // No element is less than the one before.
  bool distinct = false;  // No two are equal, unless they are negative.

  bool any() const { return sorted || distinct; }
  friend bool operator==(const ElementFacts&, const ElementFacts&) = default;
};

struct Buffer {
  std::string name;
  Role role;
  TensorType type;
  Bytes contents;  // Of a static.
  Location location;
  std::optional<Interval> elements;  // Holds every element, if the plan gives a range.
  std::optional<size_t> entry;       // The only one that has it; nothing if it is shared.
  std::optional<KernelVariable> variable;
  ElementFacts facts;
};

// The integers of `type` that `data` holds.
std::vector<Int> ElementsOf(ElementType type, ByteView data);

// Returns a message about the first element of `data` that breaks the buffer's range or its facts,
// if any does.
std::optional<std::string> FindStrayElement(const Buffer& buffer, ByteView data);

}  // namespace doorbell
