#include "verify/exec/banks.h"

#include "base/bytes.h"
#include "base/element_type.h"
#include "program/argument.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/trace.h"
#include "verify/trace/words.h"

namespace doorbell::verify {
namespace {

// A table of more words than this is not spelled out.
constexpr int kTableLimit = 64;

}  // namespace

Banks::Banks(const ThreadContext& context, OpaqueValues& opaque)
    : context_(context),
      opaque_(opaque),
      shared_window_high_("shared window / 2^32", {0, UINT32_MAX}) {
  origins_.emplace(shared_window_high_, Origin{Space::kShared, 0, Int::Pow2(32)});
  const Target::Bank& layout = context.kernel.target.bank;
  const LaunchInputs& launch = context.launch;
  for (uint32_t axis = 0; axis < 3; ++axis) {
    words_[{0, layout.block_dim + 4 * axis}] = launch.block[axis];
    words_[{0, layout.grid_dim + 4 * axis}] = launch.grid[axis];
  }
  words_[{0, layout.stack_pointer}] = kStackTop;
  words_[{0, layout.dynamic_shared_bytes}] = launch.dynamic_shared_bytes;
  AddPointer(0, layout.shared_window, {Space::kShared}, "shared window");
  AddPointer(0, layout.local_window, {Space::kLocal}, "local window");
  const Image& image = context.kernel.image;
  const uint32_t parameters = context.kernel.target.ParametersAt(image.parameter_bytes);
  for (size_t i = 0; i < launch.arguments.size(); ++i) {
    const Argument& argument = launch.arguments[i];
    const int64_t word = parameters + argument.position / 4 * 4;
    const int bits = 8 * SizeOf(argument.type);
    if (argument.bound) {
      AddPointer(0, word, {Space::kGlobal, i}, fmt::format("pointer {}", i));
      continue;
    }
    if (bits == 64) words_[{0, word + 4}] = Reduced(argument.value / Int::Pow2(32), 32);
    const Expr value = bits < 32 ? Wrapped(argument.value, bits) : Reduced(argument.value, 32);
    words_[{0, word}] =
        words_[{0, word}] + value * Int::Pow2(static_cast<int>(argument.position % 4 * 8));
  }
  for (const auto& [bank, position, offset] : context.kernel.image.relocations) {
    AddPointer(bank, position, {Space::kDeviceData, offset}, fmt::format("device data {}", offset));
  }
}

void Banks::AddPointer(size_t bank, int64_t offset, const Origin& origin, std::string name) {
  const Variable pointer(std::move(name), {0, UINT64_MAX});
  origins_.emplace(pointer, origin);
  words_[{bank, offset}] = pointer;
  words_[{bank, offset + 4}] = Expr(pointer) / Int::Pow2(32);
}

Expr Banks::Word(size_t bank, const Expr& offset) {
  const auto [least, most] = offset.Range();
  const Int last = std::min<Int>(most, Int(context_.kernel.BankSize(bank)) - 1);
  if (least == most && least <= last) return WordAt(bank, least.As<int64_t>());
  Expr other = opaque_.Make({0, UINT32_MAX}, SharedBy::kAll, {offset});
  if (least > last || last - least > 4 * kTableLimit) return other;
  Expr value = most > last ? other : WordAt(bank, (last / 4 * 4).As<int64_t>());
  for (Int at = last / 4 * 4; at >= std::max<Int>(least, 0); at += -4) {
    value = Select(Equal(offset, at), WordAt(bank, at.As<int64_t>()), value);
  }
  return value;
}

Expr Banks::WordAt(size_t bank, int64_t offset) {
  const auto [entry, is_new] = words_.try_emplace({bank, offset});
  if (!is_new) return entry->second;
  if (bank == 0) return entry->second = Variable(fmt::format("c[0][{}]", offset), {0, UINT32_MAX});
  const Bytes& data = context_.kernel.image.banks.at(bank);
  const uint64_t bits = LoadUnsigned(&data[offset], std::min<size_t>(4, data.size() - offset));
  return entry->second = static_cast<int32_t>(bits);
}

}  // namespace doorbell::verify
