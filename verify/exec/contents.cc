#include "verify/exec/contents.h"

#include <algorithm>
#include <optional>

#include "base/bytes.h"
#include "base/element_type.h"
#include "program/argument.h"
#include "verify/exec/tables.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/words.h"

namespace doorbell::verify {

Expr Contents::WordOf(const Load& load, int first) {
  const Expr at = load.offset + first;
  const int bytes = std::min(load.width, 4);
  const Interval any{0, Int::Pow2(8 * bytes) - 1};
  const Bound& bound = *context_.launch.arguments[load.argument].bound;
  const int size = SizeOf(bound.type);
  // An integer element is given its type's range, so that a comparison need not wrap it.
  const bool is_plain_integer = size == bytes && !IsFloat(bound.type);
  if (!bound.elements) {
    return Element(load, at, bytes, is_plain_integer ? RangeOf(bound.type) : any);
  }
  if (size > bytes) {  // Part of a wider element.
    const Expr within = load.width >= size ? first % size : at % size;
    if (!within.IsConstant()) return Element(load, at, bytes, any);
    return Element(load, at - within, size, *bound.elements) /
           Int::Pow2(8 * within.constant().As<int>());
  }
  if (size == bytes) return Element(load, at, size, *bound.elements);
  Expr value;
  for (int low = 0; low < bytes; low += size) {
    value = value +
            Wrapped(Element(load, at + low, size, *bound.elements), 8 * size) * Int::Pow2(8 * low);
  }
  return value;
}

Expr Contents::Element(const Load& load, const Expr& offset, int bytes, Interval range) {
  const Argument& pointer = context_.launch.arguments[load.argument];
  const Storage& storage = context_.launch.StorageOf(load.argument);
  if (!storage.is_read_only) return opaque_.Make(range, load.scope, {offset});
  const Expr in_storage = pointer.value + offset;
  const auto value_of = [&](Int bits) {
    return range.least < 0 ? WrapSigned(bits, 8 * bytes) : bits;
  };
  if (!storage.contents.empty()) {
    const auto entry = [&](int64_t at) -> Expr {
      return value_of(LoadUnsigned(&storage.contents[at], bytes));
    };
    // `bounds` refutes a load outside the contents, so any value serves there.
    return LookUp({storage.contents.size(), bytes, entry, range.least}, in_storage, range, opaque_);
  }
  if (in_storage.IsConstant() && !context_.chosen.empty()) {
    Int bits = 0;
    int found = 0;
    for (; found < bytes; ++found) {
      const auto byte =
          context_.chosen.find({pointer.bound->buffer, in_storage.constant() + found});
      if (byte == context_.chosen.end()) break;
      bits += Int::Pow2(8 * found) * byte->second;
    }
    if (found == bytes) return value_of(bits);
  }
  auto& known = constants_[{load.argument, bytes}];
  if (const auto found = known.find(offset);
      found != known.end() && found->second.range() == range) {
    return found->second;
  }
  const auto cell = storage.is_static
                        ? std::nullopt
                        : std::optional(OpaqueValue::Cell{load.argument, offset, bytes});
  return known.insert_or_assign(offset, opaque_.Make(range, SharedBy::kAll, {offset}, cell))
      .first->second;
}

}  // namespace doorbell::verify
