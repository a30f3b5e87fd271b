// Kernels for any count: one item per thread, a 64-bit index and a tail guard.
#pragma once

#include "encoder/kernels/call.h"

namespace doorbell::kernels {

// To f32, f16 or bf16, from another of them or from u8 or i8.
bool CanConvert(ElementType to, ElementType from);
Call Convert(ElementType to, ElementType from, const Expr& count);

// An item is 1, 2, 4, 8 or 16 bytes, and must be aligned to its size.
inline constexpr int kWidestItem = 16;
Call Copy(int item_bytes, const Expr& items);

// Stores `value`, a parameter of integer type `type`, in each item; twice in an item of 16 bytes.
Call Fill(int item_bytes, const Expr& items, ElementType type, const Expr& value);

}  // namespace doorbell::kernels
