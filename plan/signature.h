// Users' kernels: what they take, and what a launch gives them.
#pragma once

#include <cstddef>
#include <string>
#include <variant>
#include <vector>

#include "base/element_type.h"
#include "plan/number.h"
#include "plan/slice.h"
#include "program/argument.h"
#include "program/entry.h"
#include "program/expr/expr.h"
#include "program/expr/real.h"
#include "program/obligation_kind.h"
#include "program/target/image.h"

namespace doorbell {

struct KernelParameter {
  enum class Kind { kScalar, kPointer, kConstPointer, kStruct, kArray };

  static KernelParameter Scalar(std::string name, ElementType type) {
    return {std::move(name), Kind::kScalar, type};
  }
  static KernelParameter Pointer(std::string name, ElementType type) {
    return {std::move(name), Kind::kPointer, type};
  }
  static KernelParameter ConstPointer(std::string name, ElementType type) {
    return {std::move(name), Kind::kConstPointer, type};
  }
  static KernelParameter Struct(std::string name, std::vector<KernelParameter> fields) {
    return {std::move(name), Kind::kStruct, {}, std::move(fields)};
  }
  // The element's own name is not used.
  static KernelParameter Array(std::string name, KernelParameter element, int64_t count) {
    return {std::move(name), Kind::kArray, {}, {std::move(element)}, count};
  }

  std::string name;  // A field may have none.
  Kind kind;
  ElementType type;
  std::vector<KernelParameter> fields;  // An array has one, which is its element.
  int64_t count = 0;                    // Of an array's elements.
};

// A parameter's size and alignment, as C lays it out.
struct Layout {
  uint32_t size = 0;
  uint32_t alignment = 1;
  std::vector<uint32_t> offsets;  // Of a struct's fields, or of an array's elements.
};
Layout LayoutOf(const KernelParameter& parameter);

// Throws Error unless the image takes as many parameters, each of that size.
void CheckSignature(const std::string& kernel, const std::vector<KernelParameter>& signature,
                    const Image& image);

// Reserves dynamic shared memory at the next multiple of 8, and stands for that offset.
struct SharedBytes {
  Expr bytes;
};

// One argument of a launch. A vector holds the fields of a struct or the elements of an array, and
// nullptr is a null pointer.
struct KernelArgument : std::variant<Expr, double, Real, Slice, SharedBytes, std::nullptr_t,
                                     std::vector<KernelArgument>> {
  using variant::variant;
};

struct Dims {
  Expr x = 1;
  Expr y = 1;
  Expr z = 1;

  Extents extents() const { return {x, y, z}; }
};

struct LaunchOptions {
  Dims grid;
  Dims block;
  Expr shared_bytes;  // Dynamic. SharedBytes arguments come after it.
  std::vector<Assumption> assumptions;
  std::vector<Condition> preconditions;  // They fall under `launch`.
};

}  // namespace doorbell
