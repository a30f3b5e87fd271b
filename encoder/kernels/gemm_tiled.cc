// Shared memory is cut into slabs of 32 rows by 32 halves. One LDGSTS of the block fills a slab in
// thread order, and each warp reads half of its rows. A slab's stages lie side by side, so ranges
// alone show the verifier that accesses to different slabs never meet.
//
// Chunk c of row r, 16 bytes, lies at place c ^ (r / 2 % 4) in the row. That spreads the eight rows
// of an LDSM matrix over all banks.
#include "encoder/kernels/gemm_tiled.h"

#include "encoder/kernels/assembler.h"
#include "encoder/kernels/gemm_parameters.h"
#include "encoder/kernels/image_builder.h"

namespace doorbell::kernels {
namespace {

using namespace sass;

class TiledGemm {
 public:
  enum Position : uint32_t {
    kSourcePitch = kAfterSizes,
    kResultPitch = 40,
    kLastTurn = 44,
    kParameterBytes = 48,
  };
  static constexpr int kThreads = 4 * kWarpSize;
  static constexpr int kSlab = 32;
  static constexpr int kSlabPitch = 2 * kSlab;
  static constexpr int kSlabBytes = kSlab * kSlabPitch;

  TiledGemm(const Tiling& tiling, int store_bytes, const Target& target)
      : a_(target),
        tiling_(tiling),
        store_words_(store_bytes / 4),
        down_(tiling.rows / kSlab),
        across_(tiling.columns / kSlab),
        panels_(down_ + across_),
        slabs_(tiling.depth / kSlab) {}

  Image Build(const std::string& name) {
    a_.Special(kThread, kTidX);
    a_.Special(kFirstRow, kCtaidX);
    a_.Special(kFirstColumn, kCtaidX + 1);
    a_.MulAdd(kFirstRow, kFirstRow, Imm(tiling_.rows), kRz);
    a_.MulAdd(kFirstColumn, kFirstColumn, Imm(tiling_.columns), kRz);
    PointAtSources();
    FillRing();
    PointAtFragments();
    for (int word = 0; word < 8 * down_ * across_; word += 2) {
      a_.Emit({.op = Op::kCs2r,
               .d = R(Sums(0, 0) + word),
               .special_register = kSpecialZero,
               .size = kB64});
    }
    MainLoop();
    StoreSums();
    a_.Exit();
    const uint32_t shared_bytes = Slab(panels_, 0) - Slab(0, 0);
    return BuildImage(
        {.name = name, .shared_bytes = shared_bytes, .parameter_bytes = kParameterBytes},
        a_.Finish(Pace::kTight), a_.target());
  }

 private:
  using Code = std::vector<Instruction>;

  static constexpr Operand kThread = R(0), kFirstRow = R(2), kFirstColumn = R(3), kOne = R(4),
                           kOwnChunk = R(5), kCopyTo = R(6), kLoopEnd = R(7), kX = R(9), kY = R(10),
                           kZ = R(11);
  static constexpr Operand kLeft = R(8);     // Of K, from this thread's chunk of the latest stage.
  static constexpr int kLaneAddresses = 12;  // For A, then B, each for both halves of a slab.
  static constexpr int kPointers = 16;
  static constexpr int kFragments = 32;
  // A turn counts trips in slabs' bytes, and a slot is a turn's place in the ring.
  static constexpr Operand kTurn = UR(16), kSlot = UR(17), kNextSlot = UR(20), kProduct = UR(18),
                           kLaps = UR(19);
  static constexpr Operand kRepeats = P(4), kRowExists = P(5);
  // Scoreboard 0 counts groups of copies. Each set of fragments has its own, so that an HMMA never
  // waits for the loads of the step after it.
  static constexpr uint8_t kFragmentsLoaded = 1, kPointersRead = 3;

  // A panel is 32 rows of A or, from `down_` on, of B.
  static Operand Pointer(int panel) { return R(kPointers + 2 * panel); }
  int Fragment(int set, int panel) const { return kFragments + 4 * (set * panels_ + panel); }
  // Two HMMA results, which make a 16 x 16 part of the tile.
  int Sums(int i, int j) const { return Fragment(2, 0) + 8 * (i * across_ + j); }
  int64_t Slab(int panel, int slab) const {
    return a_.target().first_shared_byte +
           int64_t{kSlabBytes} * tiling_.stages * (panel * slabs_ + slab);
  }
  // HMMA gives a lane four sums in each row of such a part. B's rows are shuffled as they are
  // copied, so that sum `v` is this many columns past the lane's first, and stores can be wide.
  int ColumnOfSum(int v) const { return v / store_words_ * 4 * store_words_ + v % store_words_; }

  // d = `start` + `weight` * those bits of the thread's index.
  void AddBits(Operand d, Operand start, int low, int count, int weight) {
    a_.Bits(kZ, kThread, low, count);
    a_.MulAdd(d, kZ, Imm(weight), start);
  }
  void XorAnd(Operand d, Operand a, Operand b, Operand mask) {
    constexpr int kTable = (0xf0 ^ 0xaa) & 0xcc;
    a_.Emit({.op = Op::kLop3, .d = d, .a = a, .b = mask, .c = b, .truth_table = kTable});
  }

  // Each kind of instruction is done for all panels in turn, since nothing hides this latency.
  void PointAtSources() {
    constexpr Operand kChunk = kCopyTo, kPitch = kOne, kEdge = kLoopEnd, kStart = R(kLaneAddresses);
    AddBits(kX, kFirstRow, 2, 5, 1);
    AddBits(kY, kFirstColumn, 2, 1, ColumnOfSum(1));
    AddBits(kY, kY, 3, 2, store_words_);
    AddBits(kY, kY, 5, 1, ColumnOfSum(2));
    AddBits(kY, kY, 6, 1, 16);
    a_.ShiftRight(kChunk, kThread, 3);
    a_.Mov(kLeft, a_.Parameter(kK));
    a_.Mov(kPitch, a_.Parameter(kSourcePitch));
    XorAnd(kChunk, kChunk, kThread, Imm(3));
    a_.Mov(kZ, Imm(16));
    a_.MulAdd(kOwnChunk, kThread, Imm(16), kRz);
    a_.MulAdd(kLeft, kChunk, Imm(-8), kLeft);
    for (const bool of_a : {true, false}) {
      const int panels = of_a ? down_ : across_;
      const auto row = [](int n) { return R(kFragments + n); };
      a_.Mov(kEdge, a_.Parameter(of_a ? kM : kN));
      a_.WideMulAdd(kStart, kChunk, kZ, a_.Parameter(of_a ? kA : kB));
      for (int n = 0; n < panels; ++n) a_.Add(row(n), of_a ? kX : kY, Imm(int64_t{kSlab} * n));
      for (int n = 0; n < panels; ++n) a_.CompareUnsigned(P(n), row(n), kLt, kEdge);
      // A row past the edge reads the tile's first instead, and its sums are never stored.
      for (int n = 0; n < panels; ++n) {
        a_.Select(row(n), P(n), row(n), of_a ? kFirstRow : kFirstColumn);
      }
      for (int n = 0; n < panels; ++n) {
        a_.WideMulAdd(Pointer(of_a ? n : down_ + n), row(n), kPitch, kStart);
      }
    }
  }

  // Each lane names one row for LDSM. A's four matrices go down, then across; B's across, then
  // down, so that each half of its quad is one HMMA operand.
  void PointAtFragments() {
    for (const bool of_a : {true, false}) {
      const int first = kLaneAddresses + (of_a ? 0 : 2);
      AddBits(kX, kRz, 0, 3, kSlabPitch);
      AddBits(kX, kX, of_a ? 3 : 4, 1, 8 * kSlabPitch);
      AddBits(kX, kX, of_a ? 5 : 6, 1, 16 * kSlabPitch);
      a_.ShiftRight(kY, kThread, 1);
      a_.Bits(kZ, kThread, of_a ? 4 : 3, 1);
      for (const int half : {0, 1}) {
        if (half == 1) a_.Add(kZ, kZ, Imm(2));
        XorAnd(R(first + half), kY, kZ, Imm(3));
        a_.MulAdd(R(first + half), R(first + half), Imm(16), kX);
      }
    }
  }

  // Predicate s: whether this thread's chunk of slab s is within K. If not, it copies zeros.
  void TestChunks(Code& code) const {
    for (int slab = 0; slab < slabs_; ++slab) {
      code.push_back({.op = Op::kIsetp,
                      .predicate_out = P(slab),
                      .a = kLeft,
                      .b = Imm(int64_t{kSlab} * slab),
                      .compare = kGt,
                      .is_signed = 1});
    }
  }
  Instruction NextStage() const {
    return {.op = Op::kIadd3, .d = kLeft, .a = kLeft, .b = Imm(-tiling_.depth), .c = kRz};
  }

  // Copies what lies `ahead` stages past the pointers, as one group.
  void CopyStage(Code& code, int ahead, Operand to, int64_t slot) const {
    // L2 fetches all 128 bytes, since the rest is wanted next.
    constexpr sass::Prefetch kWholeLine = sass::Prefetch::k128Bytes;
    for (int panel = 0; panel < panels_; ++panel) {
      for (int slab = 0; slab < slabs_; ++slab) {
        code.push_back({.op = Op::kLdgsts,
                        .a = WithPart(Pointer(panel), kPair),
                        .b = to,
                        .predicate_in = P(slab),
                        .descriptor = Assembler::kDescriptor,
                        .offset = int64_t{kSlabPitch} * (ahead * slabs_ + slab),
                        .shared_offset = static_cast<int>(Slab(panel, slab) + slot),
                        .size = kB128,
                        .prefetch = kWholeLine,
                        .control = {.read_barrier = kPointersRead}});
      }
    }
    code.push_back({.op = Op::kLdgdepbar});
  }

  // ptxas puts these between shared loads and LDGSTS. Why is not documented.
  static void SeparateCopies(Code& code) {
    code.insert(code.end(), 3, {.op = Op::kLds, .guard = !kPt, .d = kRz, .a = kRz, .size = kB32});
  }

  void FillRing() {
    Code code;
    SeparateCopies(code);
    for (int stage = 0; stage < tiling_.stages; ++stage) {
      if (stage > 0) code.push_back(NextStage());
      TestChunks(code);
      CopyStage(code, stage, kOwnChunk, int64_t{kSlabBytes} * stage);
    }
    for (const Instruction& instruction : code) a_.Emit(instruction);
  }

  // A step is 16 of K. Steps take turns with two sets of fragments.
  void LoadFragments(Code& code, int step, Operand slot) const {
    for (int panel = 0; panel < panels_; ++panel) {
      code.push_back(
          {.op = Op::kLdsm,
           .d = R(Fragment(step % 2, panel)),
           .a = R(kLaneAddresses + (panel < down_ ? 0 : 2) + step % 2),
           .base = slot,
           .offset = Slab(panel, step / 2),
           .log2_matrices = 2,
           .control = {.write_barrier = static_cast<uint8_t>(kFragmentsLoaded + step % 2)}});
    }
  }

  // The slot is found by multiplication, not by a test for the ring's end, so that the verifier has
  // a closed form for it.
  void FindSlot(Code& code, Operand slot) const {
    const int64_t ring = int64_t{kSlabBytes} * tiling_.stages;
    code.push_back({.op = Op::kImadWide,
                    .uniform = true,
                    .d = kProduct,
                    .a = kTurn,
                    .b = Imm(((int64_t{1} << 32) + ring - 1) / ring),
                    .c = UR(kZeroUniform)});
    code.push_back({.op = Op::kImad,
                    .uniform = true,
                    .d = slot,
                    .a = kLaps,
                    .b = Imm(-ring),
                    .c = kTurn,
                    .is_signed = 1});
  }

  void Advance(Code& code) const {
    code.push_back({.op = Op::kIadd3,
                    .uniform = true,
                    .d = kTurn,
                    .a = kTurn,
                    .b = Imm(kSlabBytes),
                    .c = UR(kZeroUniform)});
    code.push_back(NextStage());
    FindSlot(code, kNextSlot);
    TestChunks(code);
    code.push_back({.op = Op::kIadd3, .d = kCopyTo, .a = kOwnChunk, .b = kSlot, .c = kRz});
    for (int panel = 0; panel < panels_; ++panel) {
      code.push_back({.op = Op::kImadWide,
                      .d = Pointer(panel),
                      .a = kOne,
                      .b = Imm(int64_t{2} * tiling_.depth),
                      .c = Pointer(panel)});
    }
    code.push_back({.op = Op::kIsetp,
                    .predicate_out = kRepeats,
                    .a = kLoopEnd,
                    .b = kTurn,
                    .compare = kGt,
                    .is_signed = 1});
  }

  // One step's HMMAs, with `others` in the cycles between them.
  void Multiply(int step, const Code& others) {
    const int hmmas = 2 * down_ * across_;
    const size_t each = (others.size() + hmmas - 2) / (hmmas - 1);
    for (size_t n = 0, next = 0; std::cmp_less(n, hmmas); ++n) {
      const int i = static_cast<int>(n) / 2 / across_;
      const int j = static_cast<int>(n) / 2 % across_;
      const int half = static_cast<int>(n) % 2;
      a_.Hmma(R(Sums(i, j) + 4 * half), R(Fragment(step % 2, i)),
              R(Fragment(step % 2, down_ + j) + 2 * half));
      for (; next < std::min(each * (n + 1), others.size()); ++next) a_.Emit(others[next]);
    }
  }

  void AwaitCopies(int groups_left) { a_.Emit({.op = Op::kDepbar, .most_pending = groups_left}); }

  // Each step loads the fragments of the next. So before a stage's last step the block has read all
  // of it, and one barrier both frees its slot and publishes the stage after.
  void MainLoop() {
    a_.Mov(kOne, Imm(1));
    a_.Mov(kLoopEnd, a_.Parameter(kLastTurn));
    a_.Emit({.op = Op::kMov, .uniform = true, .d = kTurn, .b = Imm(0)});
    AwaitCopies(tiling_.stages - 1);
    a_.Emit({.op = Op::kBar});
    Code first;
    LoadFragments(first, 0, {});
    for (const Instruction& instruction : first) a_.Emit(instruction);

    const size_t top = a_.Here();
    const int last = 2 * slabs_ - 1;
    for (int step = 0; step < last; ++step) {
      Code others;
      if (step == 0) FindSlot(others, kSlot);
      LoadFragments(others, step + 1, kSlot);
      if (step == last - 1) Advance(others);
      Multiply(step, others);
    }
    AwaitCopies(tiling_.stages - 2);
    a_.Emit({.op = Op::kBar});
    Code others;
    LoadFragments(others, 0, kNextSlot);
    SeparateCopies(others);
    CopyStage(others, tiling_.stages - 1, kCopyTo, 0);
    Multiply(last, others);
    a_.BranchIf(kRepeats, top);
  }

  // HMMA leaves two sums of each of two rows in a quad of registers. This gives each quad four sums
  // of one row, for a wide store.
  void GatherRows(int sums) {
    for (const int word : {0, 1}) a_.Mov(R(kLaneAddresses + word), R(sums + 2 + word));
    for (const int word : {0, 1}) a_.Mov(R(sums + 2 + word), R(sums + 4 + word));
    for (const int word : {0, 1}) a_.Mov(R(sums + 4 + word), R(kLaneAddresses + word));
  }

  void StoreSums() {
    constexpr Operand kColumn = kY, kRow = kX, kColumnsLeft = kLeft, kTop = kFirstRow;
    constexpr int kBatch = 4;  // Of stores, whose guards are worked out together.
    AddBits(kRow, kFirstRow, 2, 3, 1);
    AddBits(kRow, kRow, 5, 1, 16);
    AddBits(kColumn, kFirstColumn, 0, 2, store_words_);
    AddBits(kColumn, kColumn, 6, 1, 16);
    a_.Mov(kZ, Imm(4));
    a_.WideMulAdd(kTop, kColumn, kZ, a_.Parameter(kC));
    a_.Add(kColumnsLeft, !kColumn, a_.Parameter(kN));
    AwaitCopies(0);  // Those past K, which only write zeros.

    const bool gathers = store_words_ == 4;
    const int each = 4 / store_words_;
    const int stores = across_ * each;
    const auto column = [&](int n) {
      return kSlab * (n / each) + ColumnOfSum(n % each * store_words_);
    };
    for (int row = 0; row < 2 * down_; ++row) {
      a_.Add(kZ, kRow, Imm(row / 2 * kSlab + row % 2 * 8));
      a_.CompareUnsigned(kRowExists, kZ, kLt, a_.Parameter(kM));
      a_.WideMulAdd(Pointer(row), kZ, a_.Parameter(kResultPitch), kTop);
      for (int n = 0; n < stores; ++n) {
        for (int ahead = 0; n % kBatch == 0 && ahead < std::min(kBatch, stores - n); ++ahead) {
          a_.CompareSigned(P(ahead), kColumnsLeft, kGt, Imm(column(n + ahead)), kRowExists);
        }
        const int sums = Sums(row / 2, n / each);
        const int v = n % each * store_words_;
        if (gathers && row % 2 == 0) GatherRows(sums);
        a_.Store(R(sums + (gathers ? row % 2 * 4 : v / 2 * 4 + row % 2 * 2 + v % 2)),
                 SizeOfBytes(4 * store_words_), Pointer(row), int64_t{4} * column(n),
                 P(n % kBatch));
      }
    }
  }

  Assembler a_;
  Tiling tiling_;
  int store_words_;
  int down_;
  int across_;
  int panels_;
  int slabs_;  // Of each panel, in a stage.
};

}  // namespace

Call GemmTiled(const Tiling& tiling, int store_bytes, const Expr& m, Int n, Int k) {
  using enum TiledGemm::Position;
  const std::string name =
      fmt::format("gemm_{}x{}_b{}", tiling.rows, tiling.columns, 8 * store_bytes);
  constexpr ElementType kWord = ElementType::kU32;
  return {name,
          [=](const Target& target) { return TiledGemm(tiling, store_bytes, target).Build(name); },
          {CeilDiv(m, tiling.rows), CeilDiv(n, tiling.columns), 1},
          {TiledGemm::kThreads, 1, 1},
          {{"M", kM, kWord, m},
           {"N", kN, ElementType::kI32, n},
           {"K", kK, ElementType::kI32, k},
           {"source_row_bytes", kSourcePitch, kWord, 2 * k},
           {"result_row_bytes", kResultPitch, kWord, 4 * n},
           {"last_turn", kLastTurn, ElementType::kI32,
            CeilDiv(k, tiling.depth) * TiledGemm::kSlabBytes}}};
}

}  // namespace doorbell::kernels
