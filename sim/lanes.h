// A warp's registers, as the Machine that sass::Semantics runs on.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/submit/qmd.h"
#include "sim/fault.h"
#include "sim/hmma.h"

namespace doorbell::sim {

// An integer modulo 2^64 for each lane.
struct Lanes {
  std::array<uint64_t, kWarpSize> of;

  template <typename Function>
  static Lanes Each(Function function) {
    Lanes result;
    for (int lane = 0; lane < kWarpSize; ++lane) result.of[lane] = function(lane);
    return result;
  }
  int64_t SignedAt(int lane) const { return static_cast<int64_t>(of[lane]); }

  friend Lanes operator+(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] + b.of[i]; });
  }
  friend Lanes operator-(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] - b.of[i]; });
  }
  friend Lanes operator*(const Lanes& a, const Lanes& b) {
    return Each([&](int i) { return a.of[i] * b.of[i]; });
  }
};

inline constexpr uint32_t kAllLanes = 0xffffffff;

class WarpRegisters {
 public:
  using Value = Lanes;
  using Kind = sass::Operand::Kind;

  WarpRegisters(const submit::Qmd& qmd, ByteView bank0, uint32_t first_thread)
      : general_(qmd.registers), bank0_(bank0) {
    const Dim3& block = qmd.geometry.block;
    for (uint32_t lane = 0; lane < kWarpSize; ++lane) {
      const uint32_t thread = first_thread + lane;
      thread_ids_[0][lane] = thread % block[0];
      thread_ids_[1][lane] = thread / block[0] % block[1];
      thread_ids_[2][lane] = thread / block[0] / block[1];
    }
  }

  // Registers start undefined, so they start as something that is not a useful number.
  void Reset(const Dim3& block_id) {
    constexpr uint32_t kUndefined = 0x7fc0dead;
    block_id_ = block_id;
    for (Register& words : general_) words.fill(kUndefined);
    uniform_.fill(kUndefined);
    predicates_.fill(0x5aa5a55a);
  }

  uint32_t enabled() const { return enabled_; }
  void Enable(uint32_t lanes) { enabled_ = lanes; }

  uint32_t Mask(const sass::Operand& predicate) const {
    const uint32_t mask = predicate.IsHardwired() ? kAllLanes : predicates_[predicate.value];
    return predicate.negated ? ~mask : mask;
  }

  Register Get(const sass::Operand& operand, int word = 0) const {
    if (operand.kind == Kind::kRegister && !operand.IsHardwired()) {
      return general_[operand.value + word];
    }
    Register same;
    same.fill(Scalar(operand, word));
    return same;
  }

  void Set(const sass::Operand& operand, int word, const Register& value) {
    if (operand.IsHardwired()) return;
    Register& to = general_[operand.value + word];
    if (enabled_ == kAllLanes) {
      to = value;
      return;
    }
    for (int lane = 0; lane < kWarpSize; ++lane) {
      if ((enabled_ >> lane & 1) != 0) to[lane] = value[lane];
    }
  }

  uint32_t Scalar(const sass::Operand& operand, int word) const {
    if (operand.IsHardwired()) return 0;
    if (operand.kind == Kind::kUniform) return uniform_[operand.value + word];
    if (operand.kind == Kind::kImmediate) return operand.value;
    const size_t offset = operand.value + size_t{4} * word;
    if (operand.bank != 0 || offset + 4 > bank0_.size()) {
      throw Fault("the constant is not in a bound bank");
    }
    return Load<uint32_t>(&bank0_[offset]);
  }

  Lanes Read(const sass::Operand& operand, int word) const {
    if (operand.kind == Kind::kPredicate) {
      return Lanes::Each([mask = Mask(operand)](int i) { return mask >> i & 1; });
    }
    return Lanes::Each([words = Get(operand, word)](int i) { return words[i]; });
  }

  void Write(const sass::Operand& operand, int word, const Lanes& value) {
    if (operand.IsHardwired()) return;
    if (operand.kind == Kind::kUniform) {
      uniform_[operand.value + word] = value.of[0];
    } else if (operand.kind == Kind::kPredicate) {
      uint32_t mask = 0;
      for (int lane = 0; lane < kWarpSize; ++lane) mask |= (value.of[lane] & 1) << lane;
      predicates_[operand.value] = (predicates_[operand.value] & ~enabled_) | (mask & enabled_);
    } else {
      Register words;
      std::copy(value.of.begin(), value.of.end(), words.begin());
      Set(operand, word, words);
    }
  }

  Lanes Special(int64_t number) const {
    if (number == sass::kLaneId) return Lanes::Each([](int i) { return i; });
    if (number >= sass::kCtaidX) return Constant(block_id_[number - sass::kCtaidX]);
    return Lanes::Each([&](int i) { return thread_ids_[number - sass::kTidX][i]; });
  }

  static Lanes Constant(int64_t value) {
    return Lanes::Each([&](int) { return value; });
  }
  static Lanes Unsigned(const Lanes& v) {
    return Lanes::Each([&](int i) { return static_cast<uint32_t>(v.of[i]); });
  }
  static Lanes Signed(const Lanes& v) {
    return Lanes::Each([&](int i) { return static_cast<int32_t>(v.of[i]); });
  }
  static Lanes ShiftRight(const Lanes& v, int64_t bits) {
    return Lanes::Each([&](int i) { return v.SignedAt(i) >> bits; });
  }
  static Lanes Less(const Lanes& a, const Lanes& b) {
    return Lanes::Each([&](int i) { return a.SignedAt(i) < b.SignedAt(i); });
  }
  static Lanes Equal(const Lanes& a, const Lanes& b) {
    return Lanes::Each([&](int i) { return a.of[i] == b.of[i]; });
  }
  static Lanes Both(const Lanes& p, const Lanes& q) {
    return Lanes::Each([&](int i) { return p.of[i] & q.of[i]; });
  }
  static Lanes Either(const Lanes& p, const Lanes& q) {
    return Lanes::Each([&](int i) { return p.of[i] | q.of[i]; });
  }

  // Bit 4a + 2b + c of the table is the result for bits a, b and c.
  static Lanes Logic(int64_t table, const Lanes& a, const Lanes& b, const Lanes& c) {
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

 private:
  std::vector<Register> general_;
  std::array<uint32_t, sass::kZeroUniform> uniform_{};
  std::array<uint32_t, sass::kTruePredicate> predicates_{};
  std::array<Register, 3> thread_ids_{};
  Dim3 block_id_{};
  ByteView bank0_;
  uint32_t enabled_ = 0;
};

}  // namespace doorbell::sim
