#include "encoder/kernels/elementwise.h"

#include "encoder/kernels/assembler.h"
#include "encoder/kernels/image_builder.h"

namespace doorbell::kernels {
namespace {

using namespace sass;
using enum ElementType;

constexpr int kThreads = 256;
// Past this many blocks the grid folds into y.
constexpr int64_t kGridRow = int64_t{1} << 30;

// Parameters: the destination, then a source pointer or a value, then the count.
constexpr uint32_t kDestination = 0;
constexpr uint32_t kSource = 8;
constexpr uint32_t kCount = 16;

constexpr Operand kIndex = R(2);
constexpr Operand kIndexHigh = R(3);
constexpr Operand kFrom = R(4);
constexpr Operand kTo = R(6);
constexpr int kItemRegister = 8;
constexpr Operand kItem = R(kItemRegister);

Size UnsignedSize(int bytes) {
  return bytes == 1   ? sass::kU8
         : bytes == 2 ? sass::kU16
         : bytes == 4 ? kB32
         : bytes == 8 ? kB64
                      : kB128;
}

void LoadItem(Assembler& a, Size size) {
  a.ElementAddress(kFrom, kSource, kIndex, BytesOf(size));
  a.Load(kItem, size, kFrom);
}

// `produce` leaves the value to store in kItem.
Call PerItem(const std::string& name, int item_bytes, const Expr& items,
             const std::function<void(Assembler&)>& produce) {
  const auto build = [=](const Target& target) {
    constexpr Operand kBlock = R(0), kPastEnd = P(0);
    Assembler a(target);
    a.Special(kIndex, kTidX);
    a.Special(kBlock, kCtaidX);
    a.Special(kIndexHigh, kCtaidX + 1);
    a.MulAdd(kIndexHigh, kIndexHigh, Imm(kGridRow * kThreads >> 32), kRz);
    a.WideMulAdd(kIndex, kBlock, Imm(kThreads), kIndex);
    a.CompareUnsigned(kPastEnd, kIndex, kGe, a.Parameter(kCount));
    a.Emit({.op = Op::kIsetp,
            .predicate_out = kPastEnd,
            .a = kIndexHigh,
            .b = a.Parameter(kCount + 4),
            .carry_in = kPastEnd,
            .compare = kGe,
            .extended = 1});
    a.Exit(kPastEnd);
    produce(a);
    a.ElementAddress(kTo, kDestination, kIndex, item_bytes);
    a.Store(kItem, UnsignedSize(item_bytes), kTo);
    a.Exit();
    return BuildImage({.name = name, .parameter_bytes = kCount + 8}, a.Finish(), target);
  };
  const Expr blocks = CeilDiv(items, kThreads);
  return {name,
          build,
          {Min(blocks, kGridRow), Max(CeilDiv(blocks, kGridRow), 1), 1},
          {kThreads, 1, 1},
          {{"count", kCount, kU64, items}}};
}

}  // namespace

bool CanConvert(ElementType to, ElementType from) {
  const auto is_narrow_float = [](ElementType type) {
    return IsFloat(type) && type != ElementType::kF64;
  };
  return to != from && is_narrow_float(to) && (is_narrow_float(from) || SizeOf(from) == 1);
}

Call Convert(ElementType to, ElementType from, const Expr& count) {
  return PerItem(
      fmt::format("cast_{}_to_{}", NameOf(from), NameOf(to)), SizeOf(to), count, [=](Assembler& a) {
        LoadItem(a, from == kI8 ? kS8 : UnsignedSize(SizeOf(from)));
        // Every source is exact in f32, so only the last step rounds.
        if (from == ElementType::kF16) a.Widen(kItem, kItem, kLowHalf);
        if (from == kBF16) a.MulAdd(kItem, kItem, Imm(0x10000), kRz);
        if (!IsFloat(from)) {
          a.Emit({.op = Op::kI2fp, .d = kItem, .b = kItem, .to = sass::kF32, .from = kSigned32});
        }
        if (to != ElementType::kF32) {
          a.Emit({.op = Op::kF2fp, .d = kItem, .a = kRz, .b = kItem, .bf16 = to == kBF16});
        }
      });
}

Call Copy(int item_bytes, const Expr& items) {
  return PerItem(fmt::format("copy_b{}", 8 * item_bytes), item_bytes, items,
                 [=](Assembler& a) { LoadItem(a, UnsignedSize(item_bytes)); });
}

Call Fill(int item_bytes, const Expr& items, ElementType type, const Expr& value) {
  Call call =
      PerItem(fmt::format("fill_b{}", 8 * item_bytes), item_bytes, items, [=](Assembler& a) {
        for (int word = 0; 4 * word < item_bytes; ++word) {
          a.Mov(R(kItemRegister + word), a.Parameter(kSource + word % 2 * 4));
        }
      });
  call.scalars.insert(call.scalars.begin(), {"value", kSource, type, value});
  return call;
}

}  // namespace doorbell::kernels
