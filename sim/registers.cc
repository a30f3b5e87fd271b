#include "sim/registers.h"

#include "sim/fault.h"

namespace doorbell::sim {

const uint8_t* BlockView::Constant(size_t bank, uint64_t offset, size_t bytes) const {
  if (bank >= banks.size() || offset + bytes > banks[bank].size()) {
    throw Fault(fmt::format("c[{:#x}][{:#x}] is not in a bound bank", bank, offset));
  }
  return &banks[bank][offset];
}

WarpRegisters::WarpRegisters(const BlockView& block, uint32_t first_thread)
    : block_(&block), first_thread_(first_thread), general_(block.qmd.registers) {
  const Dim3& size = block.qmd.geometry.block;
  for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
    const uint32_t thread = first_thread + lane;
    thread_ids_[0][lane] = thread % size[0];
    thread_ids_[1][lane] = thread / size[0] % size[1];
    thread_ids_[2][lane] = thread / size[0] / size[1];
  }
}

void WarpRegisters::Reset() {
  for (Register& words : general_) words.fill(kUndefinedWord);
  uniform_.fill(kUndefinedWord);
  predicates_.fill(kAllLanes);
  std::fill_n(predicates_.begin(), sass::kTruePredicate, 0x5aa5a55a);
}

void WarpRegisters::NeedWholeWarp() const {
  if (enabled_ == kAllLanes) return;
  throw Fault(fmt::format("it needs all 32 lanes, but only {:#010x} reach it", enabled_));
}

void WarpRegisters::SetMask(const Operand& predicate, uint32_t mask) {
  if (predicate.IsHardwired()) return;
  uint32_t& held = predicates_[IndexOf(predicate)];
  if (predicate.kind == Kind::kUniformPredicate) {
    held = HasLane(mask, std::countr_zero(enabled_)) ? kAllLanes : 0;
  } else {
    held = (held & ~enabled_) | (mask & enabled_);
  }
}

void WarpRegisters::Set(const Operand& operand, int word, const Register& value) {
  if (operand.IsHardwired() || operand.kind == Kind::kNone) return;
  if (operand.kind == Kind::kUniform) {
    uniform_[operand.value + word] = value[std::countr_zero(enabled_)];
  } else if (Register& to = general_[operand.value + word]; enabled_ == kAllLanes) {
    to = value;
  } else {
    ForEachLane(enabled_, [&](int lane) { to[lane] = value[lane]; });
  }
}

uint32_t WarpRegisters::Scalar(const Operand& operand, int word) const {
  if (operand.IsHardwired() || operand.kind == Kind::kNone) return 0;
  if (operand.kind == Kind::kUniform) return uniform_[operand.value + word];
  if (operand.kind == Kind::kImmediate) return operand.value;
  return Load<uint32_t>(block_->Constant(operand.bank, operand.value + size_t{4} * word, 4));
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
  if (is_among(kTidX, 3)) return Lanes::Each([&](int i) { return thread_ids_[number - kTidX][i]; });
  if (is_among(kCtaidX, 3)) return Constant(block_->id[number - kCtaidX]);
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
    case kLaneId:
      return Lanes::Each([](int i) { return i; });
    case kVirtualId:  // The warp's number is in bits 8 and up.
      return Lanes::Each([&](int i) { return first_thread_ / kWarpSize << 8 | i; });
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
