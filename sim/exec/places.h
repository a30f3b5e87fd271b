// Where a step finds its operands. Every one is a row of 32 lanes, even if all hold the same.
#pragma once

#include <optional>

#include "encoder/sass/instruction.h"
#include "sim/core/lanes.h"

namespace doorbell::sim {

struct alignas(64) Row : Register {};

// In bytes: from 0 up among a warp's own rows, and below 0 among those that a block's warps share.
using RowOffset = int32_t;
inline constexpr RowOffset kRowBytes = sizeof(Row);

inline constexpr RowOffset kZeros = -4 * kRowBytes;
inline constexpr RowOffset kBlockIds =
    kZeros - 3 * kRowBytes;  // Below them come a kernel's constants.
inline constexpr RowOffset kDiscarded = 0;
inline constexpr RowOffset kThreadIds = kDiscarded + 4 * kRowBytes;
inline constexpr RowOffset kLaneIds = kThreadIds + 3 * kRowBytes;
inline constexpr RowOffset kUniforms = kLaneIds + kRowBytes;
inline constexpr RowOffset kGenerals = kUniforms + (sass::kZeroUniform + 1) * kRowBytes;

// Of a register or a uniform register.
constexpr RowOffset RowOffsetOf(const sass::Operand& operand, int word = 0) {
  return (operand.kind == sass::Operand::Kind::kUniform ? kUniforms : kGenerals) +
         static_cast<RowOffset>(operand.value + word) * kRowBytes;
}

constexpr std::optional<RowOffset> PlaceOfSpecial(int64_t number) {
  if (number == sass::kLaneId) return kLaneIds;
  for (int axis = 0; axis < 3; ++axis) {
    if (number == sass::kTidX + axis) return kThreadIds + axis * kRowBytes;
    if (number == sass::kCtaidX + axis) return kBlockIds + axis * kRowBytes;
  }
  return std::nullopt;
}

// Predicates are masks of lanes: P0 to PT, then UP0 to UP6, then one that nothing reads.
inline constexpr uint8_t kFirstUniformPredicate = sass::kTruePredicate + 1;
inline constexpr uint8_t kNoPredicate = kFirstUniformPredicate + sass::kTruePredicate;

constexpr uint8_t OutputOf(const sass::Operand& predicate) {
  if (!predicate.IsPredicate() || predicate.IsHardwired()) return kNoPredicate;
  const bool is_uniform = predicate.kind == sass::Operand::Kind::kUniformPredicate;
  return predicate.value + (is_uniform ? kFirstUniformPredicate : 0);
}

struct Condition {
  uint8_t predicate = sass::kTruePredicate;
  int8_t flip = 0;
};

constexpr Condition ConditionOf(const sass::Operand& predicate) {
  const uint8_t index = OutputOf(predicate);
  return {index == kNoPredicate ? uint8_t{sass::kTruePredicate} : index,
          static_cast<int8_t>(predicate.negated ? -1 : 0)};
}

}  // namespace doorbell::sim
