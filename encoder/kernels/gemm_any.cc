#include "encoder/kernels/gemm_any.h"

#include <array>

#include "encoder/kernels/assembler.h"
#include "encoder/kernels/gemm_parameters.h"
#include "encoder/kernels/image_builder.h"

namespace doorbell::kernels {
namespace {

using namespace sass;

constexpr int kBlockTile = 32;
constexpr int kWarpTile = 16;
// Past this many tiles along N the grid folds into z.
constexpr int kGridColumn = 32768;

constexpr Operand kThread = R(0), kIndex = R(2), kRow = R(4), kTileColumn = R(5), kGroup = R(6),
                  kScratch = R(7), kPairStart = R(32), kPairStartHigh = R(33), kLeft = R(34),
                  kLaneLeft = R(35);
constexpr int kSums = 8;
constexpr int kFragments = 16;  // A's four registers, then two for each half of B.
constexpr int kPointers = 24;
constexpr int kHighHalves = 36;

// A lane loads from four rows: two of A, 8 apart, and two of B. Row i has pointer i, is in range
// if predicate i holds, and fills these fragment registers for k below 8 and from 8.
constexpr std::array<std::array<int, 2>, 4> kFragmentOfRow = {{{0, 2}, {1, 3}, {4, 5}, {6, 7}}};

void FindTile(Assembler& a) {
  a.Special(kThread, kTidX);
  a.Special(kRow, kCtaidX);
  a.Special(kTileColumn, kCtaidX + 1);
  a.Special(kScratch, kCtaidX + 2);
  a.MulAdd(kTileColumn, kScratch, Imm(kGridColumn), kTileColumn);
  a.MulAdd(kTileColumn, kTileColumn, Imm(kBlockTile), kRz);
  a.ShiftRight(kScratch, kThread, 6);
  a.MulAdd(kTileColumn, kScratch, Imm(kWarpTile), kTileColumn);
  a.Bits(kGroup, kThread, 2, 3);
  a.MulAdd(kRow, kRow, Imm(kBlockTile), kGroup);
  a.Bits(kScratch, kThread, 5, 1);
  a.MulAdd(kRow, kScratch, Imm(kWarpTile), kRow);
  a.Bits(kPairStart, kThread, 0, 2);
  a.MulAdd(kPairStart, kPairStart, Imm(2), kRz);
  a.Mov(kPairStartHigh, kRz);
}

void PointAtRows(Assembler& a) {
  for (int row = 0; row < 4; ++row) {
    const bool of_a = row < 2;
    a.Add(kScratch, of_a ? kRow : kGroup, Imm(row % 2 == 0 ? 0 : 8));
    if (!of_a) a.Add(kScratch, kScratch, kTileColumn);
    a.CompareUnsigned(P(row), kScratch, kLt, a.Parameter(of_a ? kM : kN));
    a.WideMulAdd(kIndex, kScratch, a.Parameter(kK), kPairStart);
    a.ElementAddress(R(kPointers + 2 * row), of_a ? kA : kB, kIndex, 2);
  }
}

void Accumulate(Assembler& a) {
  a.Mov(kLeft, a.Parameter(kK));
  a.MulAdd(kLaneLeft, kPairStart, Imm(-1), kLeft);
  const size_t top = a.Here();
  for (int row = 0; row < 4; ++row) {
    for (const int64_t k : {0, 1, 8, 9}) {
      const Operand half = R((k % 2 == 0 ? kFragments : kHighHalves) + kFragmentOfRow[row][k / 8]);
      a.CompareSigned(P(4), kLaneLeft, kGt, Imm(k), P(row));
      a.Mov(half, kRz);
      a.Load(half, kU16, R(kPointers + 2 * row), 2 * k, P(4));
    }
  }
  for (int i = 0; i < 8; ++i) {
    a.MulAdd(R(kFragments + i), R(kHighHalves + i), Imm(0x10000), R(kFragments + i));
  }
  for (const int half : {0, 1}) {
    a.Hmma(R(kSums + 4 * half), R(kFragments), R(kFragments + 4 + 2 * half));
  }
  a.Add(kLeft, kLeft, Imm(-kWarpTile));
  a.Add(kLaneLeft, kLaneLeft, Imm(-kWarpTile));
  a.CompareSigned(P(4), kLeft, kGt, kRz);
  a.Mov(kScratch, Imm(kWarpTile));
  for (int row = 0; row < 4; ++row) {
    const Operand pointer = R(kPointers + 2 * row);
    a.WideMulAdd(pointer, kScratch, Imm(2), pointer);
  }
  a.BranchIf(P(4), top);
}

void StoreSums(Assembler& a) {
  const Operand column = kPairStart;
  a.Add(column, kPairStart, kTileColumn);
  for (const int row : {0, 1}) {
    const Operand to = R(kPointers + 2 * row);
    a.Add(kScratch, kRow, Imm(row == 0 ? 0 : 8));
    a.WideMulAdd(kIndex, kScratch, a.Parameter(kN), column);
    a.ElementAddress(to, kC, kIndex, 4);
    for (const int across : {0, 1, 8, 9}) {
      a.Add(kScratch, column, Imm(across));
      a.CompareUnsigned(P(4), kScratch, kLt, a.Parameter(kN), P(row));
      a.Store(R(kSums + across / 8 * 4 + 2 * row + across % 2), kB32, to, int64_t{4} * across,
              P(4));
    }
  }
}

Image Build(const Target& target) {
  Assembler a(target);
  FindTile(a);
  PointAtRows(a);
  for (int i = 0; i < 8; ++i) a.Mov(R(kSums + i), kRz);
  Accumulate(a);
  StoreSums(a);
  a.Exit();
  return BuildImage({.name = "gemm_any", .parameter_bytes = kAfterSizes}, a.Finish(), target);
}

}  // namespace

Call GemmAny(const Expr& m, const Expr& n, const Expr& k) {
  const Expr columns = CeilDiv(n, kBlockTile);
  return {
      "gemm_any",
      Build,
      {CeilDiv(m, kBlockTile), Min(columns, kGridColumn), Max(CeilDiv(columns, kGridColumn), 1)},
      {4 * kWarpSize, 1, 1},
      {{"M", kM, ElementType::kU32, m},
       {"N", kN, ElementType::kU32, n},
       {"K", kK, ElementType::kI32, k}}};
}

}  // namespace doorbell::kernels
