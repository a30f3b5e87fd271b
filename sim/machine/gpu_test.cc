#include "sim/machine/gpu.h"

#include <gmock/gmock.h>

#include "encoder/sass/printer.h"
#include "fixtures/custom_kernel.h"
#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/property.h"
#include "sim/core/memory.h"
#include "sim/exec/registers.h"
#include "sim/monitor/conflicts.h"

namespace doorbell::sim {
namespace {

using namespace sass;
using fixtures::CustomLaunch;
using kernels::Assembler;
using testing::HasSubstr;

constexpr size_t kParameters = 256 + 0x160;  // In qmd.bin, for the first launch.

// The last buffer's bytes after a run on fixed inputs, or the fault.
std::string Result(const Build& build) {
  Memory memory(build.manifest);
  for (const PlacedBuffer& placed : build.manifest.buffers) {
    uint32_t seed = 1;
    if (placed.buffer.role == Role::kInput) {
      std::ranges::generate(memory.Of(placed),
                            [&] { return (seed = seed * 69069 + 1) >> 24 & 0xbf; });
    }
  }
  try {
    Submit(build, memory, 100'000);
  } catch (const Fault& fault) {
    return fault.what();
  }
  return std::string(AsText(memory.Of(build.manifest.buffers.back())));
}

Build Cast() {
  return fixtures::BuildOf("input x : f32[1024]\noutput y : f16[1024]\ncast_pairs(y, x)");
}

std::vector<uint32_t> WordsOf(const std::string& bytes) {
  return fixtures::ValuesOf<uint32_t>({{}, {bytes.begin(), bytes.end()}});
}

// Replaces each pushbuffer word that is `from`.
Build Rewritten(Build build, uint32_t from, uint32_t to) {
  for (size_t at = 0; at < build.pushbuffer.size(); at += 4) {
    if (Load<uint32_t>(&build.pushbuffer[at]) == from) Store(&build.pushbuffer[at], to);
  }
  return build;
}

TEST(Bytes, EveryBitOfTheParametersCounts) {
  const Build gemm =
      fixtures::BuildOf("input a : f16[64, 1056]\noutput c : f32[64, 64]\ngemm_tile32(c, a, a)");
  for (auto [build, bytes] : {std::pair{Cast(), 16}, {gemm, 44}}) {
    const std::string right = Result(build);
    for (int bit = 0; bit < 8 * bytes; ++bit) {
      build.qmd[kParameters + bit / 8] ^= 1 << bit % 8;
      EXPECT_TRUE(Result(build) != right) << bit;
      build.qmd[kParameters + bit / 8] ^= 1 << bit % 8;
    }
  }
}

TEST(Bytes, EveryBitThatSaysWhatToComputeCounts) {
  Build build = Cast();
  const std::string right = Result(build);
  const auto code = DecodeAll(build.program, kSm86);
  int flipped = 0;
  for (size_t index = 0; code[index]->op != Op::kExit; ++index) {
    const Op op = code[index]->op;
    if (op != Op::kLdg && op != Op::kF2fp && op != Op::kStg) continue;
    // From bit 105 come the control codes, and the simulator keeps no time.
    for (int bit = 0; bit < 105; ++bit, ++flipped) {
      // This bit widens the first load to take in the second, which computes the same.
      if (bit == 73 && op == Op::kLdg && code[index]->offset == 0) continue;
      // Cache hints, memory order, and saturation of values that are all small.
      const std::set<int> idle = op == Op::kF2fp ? std::set{77}
                                 : op == Op::kStg
                                     ? std::set{76, 77, 78, 79, 80, 84, 85, 86, 101}
                                     : std::set{68, 69, 76, 77, 78, 79, 80, 84, 85, 86, 101};
      if (idle.contains(bit)) continue;
      build.program[16 * index + bit / 8] ^= 1 << bit % 8;
      EXPECT_TRUE(Result(build) != right) << Print(*code[index], 0, kSm86) << " bit " << bit;
      build.program[16 * index + bit / 8] ^= 1 << bit % 8;
    }
  }
  EXPECT_EQ(flipped, 4 * 105);
}

TEST(Bytes, WithNoBlockSizeInTheBankEveryBlockRepeatsTheFirstTile) {
  Build build = Cast();
  const std::string right = Result(build);
  Store<uint32_t>(&build.qmd[256], 0);
  EXPECT_EQ(Result(build), right.substr(0, 1024) + std::string(1024, '\xff'));
}

TEST(Faults, NameTheLaunchAndTheInstruction) {
  Build build = Cast();
  build.qmd[kParameters + 8] = 2;
  EXPECT_THAT(
      Result(build),
      testing::MatchesRegex(
          R"(launch 0 \(cast_pairs on line 3, kernel cast_pairs_f32_to_f16\): block \(0, 0, 0\), warp 0, )"
          R"(at 0x0080: LDG.E R10, \[R6.64\]: lane 0 reads 4 bytes at global address 0x.*02, which is misaligned)"));
  build.qmd[kParameters + 8] = 8;
  EXPECT_THAT(Result(build),
              testing::ContainsRegex(R"(block \(1, 0, 0\), warp 7, .* lane 31 reads .* unmapped)"));
  build.program[0x20] = 0xff;
  EXPECT_THAT(Result(build),
              testing::ContainsRegex("launch 0 .* at 0x0020: [0-9a-f_]*ff: unknown instruction"));
}

TEST(Faults, NameABadMethod) {
  EXPECT_THAT(Result(Rewritten(Cast(), 0x800320B0, 0x800320B1)),
              testing::ContainsRegex("bad method 0x02c4 .* before launch 0: it is unknown"));
  EXPECT_THAT(Result(Rewritten(Cast(), 0x800320B0, 0x800340B0)),
              HasSubstr("not on the compute subchannel"));
  EXPECT_THAT(Result(Rewritten(Cast(), 0xC7C0, 0xCBC0)), HasSubstr("not the compute class"));
  EXPECT_THAT(Result(Rewritten(Cast(), 0x100001, 0x100000)),
              HasSubstr("waits for ever on the semaphore"));
  Build silent = Cast();
  silent.gpfifo.clear();
  EXPECT_THAT(Result(silent), HasSubstr("the semaphore ends at 0"));
}

TEST(Faults, UnorderedLaunchesMayNotConflict) {
  constexpr uint32_t kWaitAndFlush = 0x80142087;
  constexpr uint32_t kInvalidate = 0x801025A6;
  constexpr uint32_t kWaitOnly = 0x80002044;
  const Build chained = fixtures::BuildOf(
      "input x : f32[8]\ntemp t : f32[8]\noutput y : f32[8]\ncopy(t, x)\ncopy(y, t)");
  EXPECT_THAT(Result(Rewritten(chained, kWaitAndFlush, 0)),
              testing::ContainsRegex("launch 0 .* conflicts .* with launch 1"));
  EXPECT_THAT(Result(Rewritten(Rewritten(chained, kWaitAndFlush, kWaitOnly), kInvalidate, 0)),
              HasSubstr("conflicts"));
  EXPECT_EQ(Result(Rewritten(chained, kWaitAndFlush, kWaitOnly)), Result(chained));
}

TEST(Faults, TheMonitorFindsAConflictFromTheSlices) {
  const std::string plan = "state s : i32[5000]\nfor i in 0..5000 { fill(s[i], 1) }\nfill(s[7], 2)";
  Simulator(fixtures::BuildOf(plan)).Run();
  // Far enough apart that the first has run before the last is sent.
  Build forged = fixtures::BuildOf(plan);
  Store<uint64_t>(&forged.pushbuffer[size_t{4} * (8 + 5 * 5000)], 0);
  EXPECT_THAT(fixtures::ErrorOf([&] { Simulator(forged).Run(); }),
              testing::ContainsRegex("launch 5000 .* conflicts at 0x[0-9a-f]*1c with launch 7,"));
}

RC_GTEST_PROP(ConflictMonitor, FaultsJustWhereBytesClash, ()) {
  ConflictMonitor monitor;
  std::array<std::array<std::set<int>, 2>, 70> users;  // By byte, then by whether they write.
  for (int launch = 0; launch < 8; ++launch) {
    monitor.BeginLaunch(launch);
    for (int touches = fixtures::PickInt(0, 3); touches > 0; --touches) {
      const Region bytes{uint64_t(fixtures::PickInt(0, 60)), uint64_t(fixtures::PickInt(0, 9))};
      const bool writes = fixtures::PickInt(0, 3) == 0;
      bool clashes = false;
      for (uint64_t at = bytes.base; at < bytes.end(); ++at) {
        const auto& [readers, writers] = users[at];
        clashes |= writers.size() > writers.count(launch) ||
                   (writes && readers.size() > readers.count(launch));
      }
      if (clashes) {
        RC_ASSERT_THROWS_AS(monitor.Touch(bytes, writes), Fault);
        continue;
      }
      monitor.Touch(bytes, writes);
      for (uint64_t at = bytes.base; at < bytes.end(); ++at) users[at][writes].insert(launch);
    }
  }
}

// One warp, with its lane in R0. What `body` leaves in R4 is the result.
std::string RunWarp(const std::function<void(Assembler&)>& body) {
  Assembler a;
  a.Special(R(0), kLaneId);
  body(a);
  a.Mov(R(2), Imm(4));
  a.WideMulAdd(R(2), R(0), R(2), a.Parameter(0));
  a.Store(R(4), kB32, R(2));
  a.Exit();
  return Result(CustomLaunch(a.Finish(), {1, 1, 1}, {32, 1, 1}, 256)
                    .Pointer("y", Role::kOutput, 32)
                    .UnprovedBuild());
}

TEST(Warps, DivergeAndRejoin) {
  const std::vector<uint32_t> sums = WordsOf(RunWarp([](Assembler& a) {
    a.Mov(R(4), kRz);
    a.Mov(R(5), R(0));
    const size_t top = a.Here();
    a.Add(R(4), R(4), R(5));
    a.Add(R(5), R(5), Imm(-1));
    a.CompareSigned(P(0), R(5), kGt, kRz);
    a.BranchIf(P(0), top);
    a.Emit({.op = Op::kBar});
  }));
  for (uint32_t lane = 0; lane < 32; ++lane) EXPECT_EQ(sums.at(lane), lane * (lane + 1) / 2);
}

TEST(Warps, LoadMatricesPlainOrTransposed) {
  for (const bool transposed : {false, true}) {
    const std::vector<uint32_t> words = WordsOf(RunWarp([&](Assembler& a) {
      // The half at row r and column c holds 8r + c.
      a.Mov(R(6), Imm(0x10000));
      a.MulAdd(R(6), R(0), Imm(0x20002), R(6));
      a.MulAdd(R(7), R(0), Imm(4), kRz);
      a.Emit({.op = Op::kSts, .a = R(7), .b = R(6), .size = kB32});
      a.MulAdd(R(7), R(0), Imm(16), kRz);
      a.Emit({.op = Op::kLdsm, .d = R(4), .a = R(7), .transposed = transposed});
    }));
    EXPECT_EQ(words.at(6), transposed ? 41 << 16 | 33 : 13 << 16 | 12);
  }
}

TEST(Warps, FaultOnWhatTheyCannotDo) {
  const auto guarded = [](Instruction instruction) {
    return RunWarp([&](Assembler& a) {
      a.CompareSigned(instruction.guard = P(0), R(0), kLt, Imm(16));
      a.Emit(instruction);
    });
  };
  EXPECT_THAT(guarded({.op = Op::kLds, .d = R(4), .a = kRz, .offset = 256, .size = kB32}),
              HasSubstr("shared address 0x100, which is unmapped"));
  EXPECT_THAT(
      guarded({.op = Op::kHmma, .d = R(4), .a = kRz, .b = kRz, .c = kRz, .to = kF32, .mma_k = 16}),
      HasSubstr("only 0x0000ffff reach it"));
  EXPECT_THAT(guarded({.op = Op::kMov, .d = R(4), .b = Const(0x200)}),
              HasSubstr("not in a bound bank"));
  EXPECT_THAT(guarded({.op = Op::kBra, .distance = -32}), HasSubstr("has not ended after 100000"));
}

TEST(Warps, FaultOnAJumpToTheFarthestAddress) {
  EXPECT_THAT(RunWarp([](Assembler& a) {
                a.Mov(R(6), Imm(-kWordBytes));
                a.Mov(R(7), Imm(INT32_MAX));
                a.Emit({.op = Op::kBrx, .a = R(6)});
              }),
              HasSubstr("no code is mapped there"));
}

TEST(Warps, MayNotStartCopiesForEver) {
  Assembler a;
  a.Mov(R(2), a.Parameter(0));
  a.Mov(R(3), a.Parameter(4));
  const size_t top = a.Here();
  a.Emit({.op = Op::kLdgsts,
          .a = WithPart(R(2), kPair),
          .b = kRz,
          .descriptor = Assembler::kDescriptor,
          .size = kB32,
          .fills_l1 = true});
  a.BranchIf(kPt, top);
  a.Exit();
  Simulator gpu(CustomLaunch(a.Finish(), {1, 1, 1}, {1, 1, 1}, 256)
                    .Pointer("x", Role::kState, 1)
                    .UnprovedBuild());
  EXPECT_THAT(fixtures::ErrorOf([&] { gpu.Run(); }),
              testing::ContainsRegex("LDGSTS.*: the warp has started 65536 copies"));
}

TEST(Warps, LeaveNoEarlierValueInTheRegisterOfASpaceQuery) {
  const std::vector<uint32_t> words = WordsOf(RunWarp([](Assembler& a) {
    a.Mov(R(4), Imm(7));
    a.Emit({.op = Op::kQspc, .d = R(4), .predicate_out = P(0), .a = kRz});
  }));
  EXPECT_THAT(words, testing::Each(kUndefinedWord));
}

TEST(Warps, RunWhatNvccCompiled) {
  Simulator gpu(CustomLaunch(fixtures::CompiledByNvcc("saxpy"), {2, 1, 1}, {3, 1, 1})
                    .Scalar(ElementType::kI32, 5)
                    .Scalar(ElementType::kU32, std::bit_cast<uint32_t>(2.0F))
                    .Pointer("x", Role::kInput, 5)
                    .Pointer("y", Role::kState, 6)
                    .UnprovedBuild());
  gpu.Write("x", fixtures::TensorOf<float>(ElementType::kU32, {5}, {1, 2, 3, 4, 5}));
  gpu.Run();
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<float>(gpu.Read("y")), testing::ElementsAre(4, 8, 12, 16, 20, 0));
}

}  // namespace
}  // namespace doorbell::sim
