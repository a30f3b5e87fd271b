#include "sim/exec/registers.h"

#include "base/bytes.h"
#include "sim/core/fault.h"

namespace doorbell::sim {

const uint8_t* BlockView::Constant(size_t bank, uint64_t offset, size_t bytes) const {
  if (bank >= banks.size() || offset + bytes > banks[bank].size()) {
    throw Fault(FaultKind::kBadCode,
                fmt::format("c[{:#x}][{:#x}] is not in a bound bank", bank, offset));
  }
  return &banks[bank][offset];
}

uint32_t BlockView::Scalar(const sass::Operand& operand, int word) const {
  if (operand.kind == sass::Operand::Kind::kImmediate) return operand.value;
  return Load<uint32_t>(Constant(operand.bank, operand.value + size_t{4} * word, 4));
}

void BlockView::BeginBlock(const Dim3& next) {
  for (int axis = 0; axis < 3; ++axis) {
    if (next[axis] != id[axis]) rows.end()[kBlockIds / kRowBytes + axis].fill(next[axis]);
  }
  id = next;
  executed = 0;
}

WarpRegisters::WarpRegisters(const BlockView& block, uint32_t first_thread)
    : block_(&block),
      block_rows_end_(block.rows.data() + block.rows.size()),
      first_thread_(first_thread) {
  Row undefined;
  undefined.fill(kUndefinedWord);
  rows_.assign(kGenerals / kRowBytes + block.qmd.registers, undefined);
  const Dim3& size = block.qmd.geometry.block;
  Row* ids = OwnRowAt(kThreadIds);
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t thread = first_thread + lane;
    ids[0][lane] = thread % size[0];
    ids[1][lane] = thread / size[0] % size[1];
    ids[2][lane] = thread / size[0] / size[1];
    (*OwnRowAt(kLaneIds))[lane] = lane;
  }
}

void WarpRegisters::Reset(std::span<const RowOffset> rows) {
  for (const RowOffset place : rows) OwnRowAt(place)->fill(kUndefinedWord);
  predicates_.fill(kAllLanes);
  std::fill_n(predicates_.begin(), sass::kTruePredicate, 0x5aa5a55a);
}

void WarpRegisters::NeedWholeWarp() const {
  if (enabled_ == kAllLanes) return;
  throw Fault(FaultKind::kBarrier,
              fmt::format("it needs all 32 lanes, but only {:#010x} reach it", enabled_));
}

void WarpRegisters::SetMask(const Operand& predicate, uint32_t mask) {
  if (predicate.kind != Kind::kUniformPredicate) {
    return SetMask(OutputOf(predicate), mask, enabled_);
  }
  SetMask(OutputOf(predicate), HasLane(mask, std::countr_zero(enabled_)) ? kAllLanes : 0,
          kAllLanes);
}

void WarpRegisters::Set(const Operand& operand, int word, const Register& value) {
  if (operand.IsHardwired() || operand.kind == Kind::kNone) return;
  Register& to = *OwnRowAt(RowOffsetOf(operand, word));
  if (operand.kind == Kind::kUniform) {
    to.fill(value[std::countr_zero(enabled_)]);
  } else if (enabled_ == kAllLanes) {
    to = value;
  } else {
    ForEachLane(enabled_, [&](int lane) { to[lane] = value[lane]; });
  }
}

uint32_t WarpRegisters::Scalar(const Operand& operand, int word) const {
  if (operand.IsHardwired() || operand.kind == Kind::kNone) return 0;
  if (operand.kind == Kind::kUniform) return (*RowAt(RowOffsetOf(operand, word)))[0];
  return block_->Scalar(operand, word);
}

Lanes WarpRegisters::GetWide(const Operand& operand, int words) const {
  const Lanes low = Read(operand, 0);
  return words == 1 ? low : low + Read(operand, 1) * Constant(int64_t{1} << 32);
}

void WarpRegisters::SetWide(const Operand& operand, int words, const Lanes& value) {
  Write(operand, 0, value);
  if (words == 2) Write(operand, 1, ShiftRight(value, Constant(32)));
}

void WarpRegisters::Write(const Operand& operand, int word, const Lanes& value) {
  if (operand.IsHardwired()) return;
  if (operand.IsPredicate()) {
    uint32_t mask = 0;
    for (int lane = 0; lane < kWarpSize; ++lane) mask |= (value.of[lane] & 1) << lane;
    return SetMask(operand, mask);
  }
  Register words;
  std::copy(value.of.begin(), value.of.end(), words.begin());
  Set(operand, word, words);
}

Lanes WarpRegisters::Special(int64_t number) const {
  using namespace sass;
  const auto is_among = [&](int first, int count) {
    return number >= first && number < first + count;
  };
  if (const std::optional<RowOffset> place = PlaceOfSpecial(number)) {
    return Lanes::Each([&row = *RowAt(*place)](int i) { return row[i]; });
  }
  if (is_among(kEqualMask, 5)) {
    return Lanes::Each([&](int lane) {
      const uint32_t own = 1U << lane;
      return std::array{own, own - 1, own | (own - 1), ~(own | (own - 1)),
                        ~(own - 1)}[number - kEqualMask];
    });
  }
  if (is_among(kClock, 4)) {
    return Constant(static_cast<int64_t>(block_->executed >> number % 2 * 32));
  }
  switch (number) {
    case kVirtualId:  // The warp's number is in bits 8 and up.
      return Lanes::Each([&](int i) { return first_thread_ / kWarpSize << 8 | i; });
    case kStackLimit:
      return Constant(kStackTop - block_->qmd.local_bytes);
    case kSharedWindowHigh:
      return Constant(static_cast<int64_t>(block_->regions.shared_window.base >> 32));
    default:  // There is one SM, and no cluster.
      return Constant(0);
  }
}

Lanes WarpRegisters::Logic(int64_t table, const Lanes& a, const Lanes& b, const Lanes& c) {
  Lanes result{};
  for (int row = 0; row < 8; ++row) {
    if ((table >> row & 1) == 0) continue;
    const auto flip = [&](int bit) { return (row & bit) != 0 ? 0 : ~uint64_t{0}; };
    for (int i = 0; i < kWarpSize; ++i) {
      result.of[i] |= (a.of[i] ^ flip(4)) & (b.of[i] ^ flip(2)) & (c.of[i] ^ flip(1));
    }
  }
  return result;
}

Lanes WarpRegisters::CountOnes(const Lanes& v) {
  return Lanes::Each([&](int i) { return std::popcount(v.of[i]); });
}

Lanes WarpRegisters::BitWidth(const Lanes& v) {
  return Lanes::Each([&](int i) { return std::bit_width(v.of[i]); });
}

Lanes WarpRegisters::Reverse(const Lanes& v) {
  return Lanes::Each([&](int i) {
    return LanesWhere(kAllLanes, [&](int bit) { return (v.of[i] >> (31 - bit) & 1) != 0; });
  });
}

}  // namespace doorbell::sim
