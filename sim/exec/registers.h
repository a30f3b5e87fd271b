// A warp's registers, as the Machine that sass::Semantics runs on.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "encoder/sass/instruction.h"
#include "encoder/submit/qmd.h"
#include "program/expr/expr.h"
#include "program/placement.h"
#include "program/target/target.h"
#include "sim/core/lanes.h"
#include "sim/exec/places.h"

namespace doorbell::sim {

// What a register holds at first: not a useful number.
inline constexpr uint32_t kUndefinedWord = 0x7fc0dead;

// What all warps of a block can read.
struct BlockView {
  const Target& target;
  const submit::Qmd& qmd;
  const submit::Banks& banks;
  const Regions& regions;
  Dim3 id{};
  uint64_t executed = 0;  // Warp instructions, which stand in for time.
  bool checks_barriers = false;
  // The places below 0. They must not move once a warp has been made.
  std::vector<Row> rows = std::vector<Row>(-kBlockIds / kRowBytes);

  void BeginBlock(const Dim3& next);
  // Both throw Fault. The second takes an immediate or a constant.
  const uint8_t* Constant(size_t bank, uint64_t offset, size_t bytes) const;
  uint32_t Scalar(const sass::Operand& operand, int word) const;
};

class WarpRegisters {
 public:
  using Value = Lanes;
  using Operand = sass::Operand;
  using Kind = Operand::Kind;

  WarpRegisters(const BlockView& block, uint32_t first_thread);

  // Makes the predicates and these rows undefined again.
  void Reset(std::span<const RowOffset> rows);
  const BlockView& block() const { return *block_; }
  uint32_t first_thread() const { return first_thread_; }
  uint32_t enabled() const { return enabled_; }
  void Enable(uint32_t lanes) { enabled_ = lanes; }
  // Throws Fault unless all 32 lanes are enabled.
  void NeedWholeWarp() const;

  const Row* RowAt(RowOffset place) const {
    const Row* origin = place < 0 ? block_rows_end_ : rows_.data();
    return reinterpret_cast<const Row*>(reinterpret_cast<const uint8_t*>(origin) + place);
  }
  Row* OwnRowAt(RowOffset place) {
    return reinterpret_cast<Row*>(reinterpret_cast<uint8_t*>(rows_.data()) + place);
  }

  uint32_t Mask(Condition condition) const {
    return predicates_[condition.predicate] ^ int32_t { condition.flip };
  }
  uint32_t Mask(const Operand& predicate) const { return Mask(ConditionOf(predicate)); }
  void SetMask(uint8_t predicate, uint32_t mask, uint32_t lanes) {
    predicates_[predicate] ^= (predicates_[predicate] ^ mask) & lanes;
  }
  void SetMask(const Operand& predicate, uint32_t mask);

  Register Get(const Operand& operand, int word = 0) const {
    if (operand.kind == Kind::kRegister && !operand.IsHardwired()) {
      return *RowAt(RowOffsetOf(operand, word));
    }
    Register same;
    same.fill(Scalar(operand, word));
    return same;
  }
  // A uniform register takes the first enabled lane's value.
  void Set(const Operand& operand, int word, const Register& value);
  uint32_t Scalar(const Operand& operand, int word) const;

  // These take operands of one word, or of two.
  Lanes GetWide(const Operand& operand, int words) const;
  void SetWide(const Operand& operand, int words, const Lanes& value);

  Lanes Read(const Operand& operand, int word) const {
    if (operand.IsPredicate()) {
      return Lanes::Each([mask = Mask(operand)](int i) { return mask >> i & 1; });
    }
    return Lanes::Each([words = Get(operand, word)](int i) { return words[i]; });
  }
  void Write(const Operand& operand, int word, const Lanes& value);
  Lanes Special(int64_t number) const;

  static Lanes Constant(int64_t value) {
    return Lanes::Each([&](int) { return value; });
  }
  static Lanes Low(const Lanes& v, int bits) {
    return Lanes::Each([&](int i) { return v.of[i] & ((uint64_t{1} << bits) - 1); });
  }
  static Lanes Signed(const Lanes& v) {
    return Lanes::Each([&](int i) { return static_cast<int32_t>(v.of[i]); });
  }
  static Lanes ShiftLeft(const Lanes& v, const Lanes& bits) {
    return Lanes::Each([&](int i) { return v.of[i] << bits.of[i]; });
  }
  static Lanes ShiftRight(const Lanes& v, const Lanes& bits) {
    return Lanes::Each([&](int i) { return v.SignedAt(i) >> bits.of[i]; });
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
  static Lanes Select(const Lanes& p, const Lanes& a, const Lanes& b) {
    return Lanes::Each([&](int i) { return p.of[i] != 0 ? a.of[i] : b.of[i]; });
  }
  // Bit 4a + 2b + c of the table is the result for bits a, b and c.
  static Lanes Logic(int64_t table, const Lanes& a, const Lanes& b, const Lanes& c);
  static Lanes CountOnes(const Lanes& v);
  static Lanes BitWidth(const Lanes& v);
  static Lanes Reverse(const Lanes& v);

 private:
  const BlockView* block_;
  const Row* block_rows_end_;
  uint32_t first_thread_;
  std::vector<Row> rows_;
  std::array<uint32_t, kNoPredicate + 1> predicates_{};
  uint32_t enabled_ = 0;
};

}  // namespace doorbell::sim
