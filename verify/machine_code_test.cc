// Verdicts on machine code that is not a built-in.
#include <fstream>

#include "fixtures/custom_kernel.h"
#include "fixtures/pipeline.h"
#include "fixtures/property.h"

namespace doorbell::verify {
namespace {

using namespace sass;
using fixtures::CustomLaunch;
using fixtures::Outcome;
using fixtures::PickInt;
using kernels::Assembler;
using testing::HasSubstr;
using Body = std::function<void(Assembler&)>;

Report Saxpy(Int blocks, Int n, int64_t words, Role y = Role::kState) {
  return Check(CustomLaunch(fixtures::CompiledByNvcc("saxpy"), {blocks, 1, 1}, {256, 1, 1})
                   .Scalar(ElementType::kI32, n)
                   .Scalar(ElementType::kU32, 0)
                   .Pointer("x", Role::kInput, words)
                   .Pointer("y", y, words)
                   .program());
}

TEST(Nvcc, Saxpy) {
  EXPECT_EQ(Outcome(Saxpy(4, 1000, 1000)), "proved");
  EXPECT_THAT(fixtures::Messages(Saxpy(4, 1001, 1000)),
              HasSubstr("block (3, 0, 0) thread (232, 0, 0) reads bytes 4000..4004 of x (0x00a0: "
                        "LDG.E R2, [R2.64] in custom), but it has only bytes 0..4000"));
  EXPECT_EQ(Outcome(Saxpy(4, 1000, 1000, Role::kWeight)), "refuted readonly");
  EXPECT_EQ(Outcome(Saxpy(4, 1000, 1000, Role::kOutput)), "refuted initialized");
  EXPECT_EQ(Outcome(Saxpy(4, Int::Pow2(31), 1000)), "refuted launch");
  // One block more, and the signed index turns negative, passing the guard.
  EXPECT_EQ(Outcome(Saxpy(1 << 23, 1000, 1000)), "proved");
  EXPECT_THAT(fixtures::Messages(Saxpy((1 << 23) + 1, 1000, 1000)),
              HasSubstr("block (8388608, 0, 0) thread (0, 0, 0) reads bytes -8589934592.."));
}

TEST(Nvcc, CarryChains) {
  constexpr int64_t kCount = (int64_t{5} << 32) + 7;
  const auto outcome = [&](Int skip) {
    return Outcome(Check(CustomLaunch(fixtures::CompiledByNvcc("wide_index"),
                                      {CeilDiv(Int(kCount), 96), 1, 1}, {96, 1, 1})
                             .Pointer("y", Role::kOutput, kCount)
                             .Pointer("x", Role::kInput, kCount + 0xfffffff0)
                             .Scalar(ElementType::kU64, kCount)
                             .Scalar(ElementType::kU64, skip)
                             .program()));
  };
  EXPECT_EQ(outcome(0xfffffff0), "proved");
  EXPECT_EQ(outcome(0xfffffff1), "refuted bounds");
}

// One block with its thread in R0, four times that in R7, and a buffer of `words`.
CustomLaunch OneBlock(const Body& body, int threads = 64, int64_t words = 64,
                      Role role = Role::kState) {
  Assembler a;
  a.Special(R(0), kTidX);
  a.MulAdd(R(7), R(0), Imm(4), kRz);
  body(a);
  a.Exit();
  return CustomLaunch(a.Finish(), {1, 1, 1}, {threads, 1, 1}, 260).Pointer("y", role, words);
}

std::string OutcomeOf(const Body& body, int threads = 64, int64_t words = 64,
                      Role role = Role::kState) {
  return Outcome(Check(OneBlock(body, threads, words, role).program()));
}

void PointAt(Assembler& a, Operand index) {
  a.Mov(R(2), Imm(4));
  a.WideMulAdd(R(2), index, R(2), a.Parameter(0));
}

void StoreAt(Assembler& a, Operand index, Operand guard = kPt) {
  PointAt(a, index);
  a.Store(R(0), kB32, R(2), 0, guard);
}

TEST(Shared, NeedsBarriersBoundsAndWrites) {
  const auto exchange = [](bool barrier, int offset, int mask) {
    return OutcomeOf([=](Assembler& a) {
      a.Emit({.op = Op::kSts, .a = R(7), .b = R(0), .size = kB32});
      if (barrier) a.Emit({.op = Op::kBar});
      a.Emit({.op = Op::kLop3,
              .d = R(7),
              .a = R(7),
              .b = Imm(mask),
              .c = kRz,
              .truth_table = 0x3c});  // Exclusive or.
      a.Emit({.op = Op::kLds, .d = R(4), .a = R(7), .offset = offset, .size = kB32});
    });
  };
  EXPECT_EQ(exchange(true, 0, 0x84), "proved");
  EXPECT_EQ(exchange(false, 0, 0), "proved");
  EXPECT_EQ(exchange(false, 0, 4), "refuted race");
  EXPECT_EQ(exchange(true, 4, 0), "refuted initialized");
  EXPECT_EQ(exchange(true, 8, 0), "refuted bounds");
  EXPECT_THAT(exchange(true, 2, 0), HasSubstr("refuted alignment"));
}

TEST(Shared, ALoopNeedsItsSecondBarrier) {
  const auto outcome = [](bool second_barrier) {
    return OutcomeOf([=](Assembler& a) {
      a.Mov(R(5), kRz);
      const size_t top = a.Here();
      a.Emit({.op = Op::kSts, .a = R(7), .b = R(0), .size = kB32});
      a.Emit({.op = Op::kBar});
      a.Emit({.op = Op::kLds, .d = R(4), .a = kRz, .size = kB32});
      if (second_barrier) a.Emit({.op = Op::kBar});
      a.Add(R(5), R(5), Imm(1));
      a.CompareSigned(P(0), R(5), kNe, Imm(1000));
      a.BranchIf(P(0), top);
    });
  };
  EXPECT_EQ(outcome(true), "proved");
  EXPECT_EQ(outcome(false), "refuted race");
}

// From the thread's word of the buffer to its word of shared memory, as a group.
void StartCopy(
    Assembler& a, const Body& before_commit = [](Assembler&) {}) {
  PointAt(a, R(0));
  a.Emit({.op = Op::kLdgsts,
          .a = WithPart(R(2), kPair),
          .b = R(7),
          .descriptor = Assembler::kDescriptor,
          .size = kB32,
          .fills_l1 = true});
  before_commit(a);
  a.Emit({.op = Op::kLdgdepbar});
}

TEST(Copies, ReadTheirSourceUntilTheyLand) {
  const auto outcome = [](bool waits, bool reverses) {
    return OutcomeOf([=](Assembler& a) {
      StartCopy(a);
      if (waits) a.Emit({.op = Op::kDepbar});
      a.Emit({.op = Op::kBar});
      a.Add(R(4), !R(0), Imm(63));
      StoreAt(a, reverses ? R(4) : R(0));
    });
  };
  for (const bool reverses : {false, true}) {
    EXPECT_EQ(outcome(true, reverses), "proved");
    EXPECT_EQ(outcome(false, reverses), "refuted race");
  }
}

TEST(Copies, MeetAnAccessAfterThemThatRepeatsOneBefore) {
  const auto outcome = [](bool repeats) {
    return OutcomeOf([=](Assembler& a) {
      const Instruction store{.op = Op::kSts, .a = R(7), .b = R(0), .size = kB32};
      a.Emit(store);
      StartCopy(a, [&](Assembler&) {
        if (repeats) a.Emit(store);
      });
    });
  };
  EXPECT_EQ(outcome(false), "proved");
  EXPECT_EQ(outcome(true), "refuted race");
}

using enum Ordering;
constexpr Ordering kConstant = kStrongSmPrivate;  // As a load prints it.

// An access at R2, which loads R4 or gives R0.
Instruction AtPointer(Op op, uint8_t size, Ordering ordering, int offset = 0) {
  return {.op = op,
          .d = op == Op::kLdg ? R(4) : Operand(),
          .a = WithPart(R(2), kPair),
          .b = op == Op::kLdg ? Operand() : R(0),
          .descriptor = Assembler::kDescriptor,
          .offset = offset,
          .size = size,
          .ordering = ordering};
}

TEST(ReadOnlyCache, NeedNotSeeWhatTheLaunchHasWritten) {
  const auto outcome = [](Ordering ordering, bool stores_first, bool reverses) {
    return OutcomeOf([=](Assembler& a) {
      a.Add(R(6), !R(0), Imm(63));
      if (stores_first) StoreAt(a, R(0));
      a.Emit({.op = Op::kBar});
      PointAt(a, reverses ? R(6) : R(0));
      a.Emit(AtPointer(Op::kLdg, kB32, ordering));
      a.Emit({.op = Op::kBar});
      StoreAt(a, R(0));
    });
  };
  for (const bool reverses : {false, true}) {
    EXPECT_EQ(outcome(kWeak, true, reverses), "proved");
    EXPECT_EQ(outcome(kConstant, false, reverses), "proved");
    EXPECT_EQ(outcome(kConstant, true, reverses), "unknown race");
  }
  EXPECT_EQ(outcome(kStrongSm, true, true), "proved");
  EXPECT_EQ(outcome(kConstantGpu, true, true), "unknown race");
}

TEST(ReadOnlyCache, NeedNotSeeAStoreThroughAnotherArgument) {
  // Each thread stores through one argument, and then loads through the other.
  const auto outcome = [](std::string_view suffix, int stored, std::string_view second) {
    std::ofstream(testing::TempDir() + "/aliased.sass")
        << fmt::format(R"(.kernel k
        .param 8
        .param 8
        ULDC.64 UR4, c[0x0][0x118]
        S2R R0, SR_TID.X
        MOV R1, 0x4
        IMAD.WIDE R2, R0, R1, c[0x0][{:#x}]
        IMAD.WIDE R4, R0, R1, c[0x0][{:#x}]
        STG.E [R2.64], R0
        BAR.SYNC 0x0
        LDG.E{} R6, [R4.64]
        EXIT)",
                       0x160 + 8 * stored, 0x168 - 8 * stored, suffix);
    return Outcome(Check(ParsePlan(testing::TempDir() + "/aliased.plan",
                                   fmt::format("state y : i32[64]\n"
                                               "kernel k(a: i32*, b: i32*) from \"aliased.sass\"\n"
                                               "k<<<1, 32>>>(y[0..33], y[{}])",
                                               second))));
  };
  for (const int stored : {0, 1}) {
    EXPECT_EQ(outcome("", stored, "31..63"), "proved");
    EXPECT_EQ(outcome(".CONSTANT", stored, "32..64"), "proved");
    EXPECT_EQ(outcome(".CONSTANT", stored, "31..63"), "unknown race");
  }
}

TEST(SpaceQueries, AreAnsweredOnlyWithinBounds) {
  // The store is out of bounds, and is made if the address is a shared one.
  const auto outcome = [](int index) {
    return OutcomeOf([=](Assembler& a) {
      a.Mov(R(6), Imm(index));
      PointAt(a, R(6));
      a.Emit({.op = Op::kQspc,
              .d = kRz,
              .predicate_out = P(0),
              .a = R(2),
              .queried_space = kIsShared});
      a.Mov(R(6), Imm(1000));
      StoreAt(a, R(6), P(0));
    });
  };
  EXPECT_EQ(outcome(63), "proved");
  EXPECT_EQ(outcome(1 << 30), "unknown bounds");
}

TEST(Atomics, RaceIfTheyOverlapInPart) {
  const auto outcome = [](int offset) {
    return OutcomeOf([=](Assembler& a) {
      PointAt(a, kRz);
      a.Emit(AtPointer(Op::kRed, kAtomicU64, kStrongGpu));
      a.Emit(AtPointer(Op::kRed, kAtomicU32, kStrongGpu, offset));
    });
  };
  EXPECT_EQ(outcome(8), "proved");
  EXPECT_EQ(outcome(4), "unknown race");
}

TEST(Atomics, RaceBeyondTheirScope) {
  const auto outcome = [](Ordering ordering, int blocks) {
    Assembler a;
    PointAt(a, kRz);
    a.Emit(AtPointer(Op::kRed, kAtomicU32, ordering));
    a.Exit();
    return Outcome(Check(CustomLaunch(a.Finish(), {blocks, 1, 1}, {64, 1, 1})
                             .Pointer("y", Role::kState, 1)
                             .program()));
  };
  EXPECT_EQ(outcome(kStrongGpu, 2), "proved");
  EXPECT_EQ(outcome(kStrongSm, 1), "proved");
  EXPECT_EQ(outcome(kStrongSm, 2), "refuted race");
  EXPECT_EQ(outcome(kStrongSmPrivate, 2), "refuted race");
}

TEST(Shared, IsCoveredOnlyByTheStoresThatReachIt) {
  const auto outcome = [](int second, int offset) {
    return OutcomeOf(
        [=](Assembler& a) {
          for (const int at : {0, second}) {
            a.Emit({.op = Op::kSts, .a = R(7), .b = R(0), .offset = at, .size = kB32});
          }
          a.Emit({.op = Op::kBar});
          a.Emit({.op = Op::kLds, .d = R(4), .a = R(7), .offset = offset, .size = kB32});
          StoreAt(a, R(0));
          a.Store(R(4), kB32, R(2));
        },
        32);
  };
  EXPECT_EQ(outcome(128, 4), "proved");
  EXPECT_EQ(outcome(132, 132), "proved");
  EXPECT_EQ(outcome(132, 128), "refuted initialized");
}

TEST(Collectives, NeedTheWholeWarp) {
  const auto outcome = [](int threads, int active) {
    return OutcomeOf(
        [=](Assembler& a) {
          a.CompareSigned(P(0), R(0), kGe, Imm(active));
          a.Exit(P(0));
          a.Emit(
              {.op = Op::kHmma, .d = R(8), .a = kRz, .b = kRz, .c = kRz, .to = kF32, .mma_k = 16});
        },
        threads);
  };
  EXPECT_EQ(outcome(48, 32), "proved");
  EXPECT_EQ(outcome(64, 33), "refuted barrier");
  EXPECT_EQ(outcome(48, 48), "refuted barrier");
}

TEST(Collectives, NeedLanesThatALoopPartedToBeGathered) {
  const auto outcome = [](bool gathers) {
    return OutcomeOf([=](Assembler& a) {
      const size_t top = a.Here();
      a.Add(R(0), R(0), Imm(5));
      a.CompareSigned(P(0), R(0), kLt, Imm(100));
      a.BranchIf(P(0), top);
      if (gathers) a.Emit({.op = Op::kWarpsync, .b = Imm(-1)});
      a.Emit({.op = Op::kHmma, .d = R(8), .a = kRz, .b = kRz, .c = kRz, .to = kF32, .mma_k = 16});
    });
  };
  EXPECT_EQ(outcome(true), "proved");
  EXPECT_EQ(outcome(false), "unknown barrier");
}

// for (i = thread; ; i += 64) { y[i] = ...; if (i + 64 is not `compare` limit) break; }
Body StrideLoop(Compare compare, int limit) {
  return [=](Assembler& a) {
    const size_t top = a.Here();
    StoreAt(a, R(0));
    a.Add(R(0), R(0), Imm(64));
    a.CompareUnsigned(P(0), R(0), compare, Imm(limit));
    a.BranchIf(P(0), top);
  };
}

TEST(Loops, HaveATripCountForEachThread) {
  EXPECT_EQ(OutcomeOf(StrideLoop(kLt, 100'001), 64, 100'001, Role::kOutput), "proved");
  EXPECT_EQ(OutcomeOf(StrideLoop(kLe, 100'001), 64, 100'001), "refuted bounds");
  EXPECT_EQ(OutcomeOf(StrideLoop(kLt, 1000), 64, 1001, Role::kOutput), "refuted initialized");
  // Threads 64 apart write the same elements, but each writes the element's own index.
  EXPECT_EQ(OutcomeOf(StrideLoop(kLt, 1000), 96, 1000), "proved");
  // Most threads step over this limit, or wrap before they reach it.
  EXPECT_EQ(OutcomeOf(StrideLoop(kNe, 640), 64, 1000), "refuted bounds");
  EXPECT_EQ(OutcomeOf(StrideLoop(kLt, -1), 64, int64_t{1} << 32), "proved");
  EXPECT_THAT(OutcomeOf(StrideLoop(kLt, -1), 64, (int64_t{1} << 32) - 64),
              testing::EndsWith("bounds"));
}

TEST(Loops, AreUnrolledWhereAnAddressDoesNotStepEvenly) {
  const Body doubles = [](Assembler& a) {
    a.Mov(R(4), Imm(1));
    a.Mov(R(5), kRz);
    const size_t top = a.Here();
    StoreAt(a, R(4));
    a.Add(R(4), R(4), R(4));
    a.Add(R(5), R(5), Imm(1));
    a.CompareSigned(P(0), R(5), kLt, Imm(10));
    a.BranchIf(P(0), top);
  };
  EXPECT_EQ(OutcomeOf(doubles, 1, 513), "proved");
  EXPECT_EQ(OutcomeOf(doubles, 1, 512), "refuted bounds");
}

TEST(LoadedValues, ProveNothingUnlessMasked) {
  const auto gather = [](int bits, Role role) {
    return OutcomeOf(
        [=](Assembler& a) {
          StoreAt(a, R(0));
          a.Load(R(4), kB32, R(2));
          a.Emit({.op = Op::kBar});
          a.Bits(R(4), R(4), 0, bits);
          PointAt(a, R(4));
          a.Load(R(4), kB32, R(2));
        },
        64, 64, role);
  };
  EXPECT_EQ(gather(6, Role::kState), "proved");
  EXPECT_EQ(gather(7, Role::kState), "unknown bounds");
}

TEST(Obstacles, AreUnknownAndNamed) {
  const auto message = [](const Body& body) {
    const Report report = Check(OneBlock(body).program(), {.searches_for_faults = false});
    EXPECT_EQ(Outcome(report), "unknown bounds");
    return fixtures::Messages(report);
  };
  EXPECT_THAT(message([](Assembler& a) { a.Load(R(4), kB32, R(8)); }),
              HasSubstr("not one pointer argument plus an offset"));
  EXPECT_THAT(message([](Assembler& a) {
                PointAt(a, R(0));
                a.Mov(R(3), kRz);
                a.Load(R(4), kB32, R(2));
              }),
              HasSubstr("not one pointer argument plus an offset"));

  Program damaged = OneBlock([](Assembler&) {}).program();
  damaged.images[0].code[0x30] = 0xff;
  EXPECT_THAT(fixtures::Messages(Check(damaged)), HasSubstr("unknown instruction 0x0030"));
  EXPECT_EQ(OutcomeOf([](Assembler& a) { a.Mov(R(4), a.Parameter(8)); }), "refuted bounds");
}

Instruction RandomInteger() {
  const auto reg = [] { return R(PickInt(8, 11)); };
  const auto flag = [] { return PickInt(0, 1) != 0; };
  const Operand constant =
      Imm(*rc::gen::element(-1, 3, 40, 0xf0f, INT32_MIN, INT32_MAX, -77, 1 << 29));
  const Operand b = flag() ? reg() : constant;
  const Operand guard = PickInt(0, 4) == 0 ? P(0) : kPt;
  const auto compare = static_cast<uint8_t>(PickInt(kLt, kGe));
  switch (PickInt(0, 8)) {
    case 0:
      return {.op = Op::kImad, .guard = guard, .d = reg(), .a = reg(), .b = constant, .c = reg()};
    case 1:
      return {.op = Op::kImadWide,
              .d = R(8),
              .a = reg(),
              .b = constant,
              .c = R(10),
              .is_signed = flag()};
    case 2:
      return {.op = Op::kIadd3,
              .guard = guard,
              .d = reg(),
              .predicate_out = P(0),
              .a = reg(),
              .b = b,
              .c = kRz};
    case 3:
      return {.op = Op::kIadd3,
              .d = reg(),
              .a = reg(),
              .b = b,
              .c = reg(),
              .carry_in = flag() ? P(0) : !P(0),
              .extended = 1};
    case 4:
      return {.op = Op::kLea,
              .d = reg(),
              .a = reg(),
              .b = b,
              .c = reg(),
              .carry_in = P(0),
              .shift = PickInt(0, 31),
              .extended = 1,
              .high = 1};
    case 5:
      return {.op = Op::kShf,
              .guard = guard,
              .d = reg(),
              .a = reg(),
              .b = Imm(PickInt(0, 70)),
              .c = reg(),
              .right = flag(),
              .high = flag(),
              .wraps = flag(),
              .shift_type = static_cast<ShiftType>(PickInt(0, 3))};
    case 6:
      return {.op = Op::kLop3,
              .d = reg(),
              .a = reg(),
              .b = constant,
              .c = kRz,
              .truth_table = PickInt(0, 255)};
    case 7:
      return {.op = Op::kIsetp,
              .predicate_out = P(0),
              .a = reg(),
              .b = b,
              .predicate_in = kPt,
              .carry_in = P(0),
              .compare = compare,
              .is_signed = flag(),
              .extended = 1};
    default:
      return {.op = Op::kIsetp,
              .predicate_out = P(0),
              .a = reg(),
              .b = b,
              .predicate_in = P(0),
              .compare = compare,
              .combine = static_cast<Combine>(PickInt(kAnd, kXor)),
              .is_signed = flag()};
  }
}

// The simulator shows which index each thread computes. The verifier must then find the very same
// bound, and the same races.
RC_GTEST_PROP(RandomKernels, GetTheVerdictOfTheirRun, ()) {
  constexpr int kThreads = 12;
  std::vector<Instruction> steps(PickInt(1, 5));
  std::ranges::generate(steps, RandomInteger);
  const int low_bit = *rc::gen::element(0, 0, 3, 26);
  const auto kernel = [&](const Body& use_index) {
    return [&, use_index](Assembler& a) {
      for (int r = 8; r < 12; ++r) {
        a.MulAdd(R(r), R(0), Imm(std::array{1, -3, 0x2aaaaaab, 17}[r - 8]), kRz);
      }
      a.CompareSigned(P(0), R(0), kLt, Imm(5));
      for (const Instruction& step : steps) a.Emit(step);
      a.Bits(R(4), R(8), low_bit, 6);
      use_index(a);
    };
  };
  Simulator gpu(OneBlock(kernel([](Assembler& a) {
                           PointAt(a, R(0));
                           a.Store(R(4), kB32, R(2));
                         }),
                         kThreads, kThreads)
                    .UnprovedBuild());
  gpu.Run();
  const std::vector<uint32_t> run = fixtures::ValuesOf<uint32_t>(gpu.Read("y"));
  const std::set<uint32_t> indices(run.begin(), run.end());
  const Body store = kernel([](Assembler& a) { StoreAt(a, R(4)); });
  const auto outcome = [&](int64_t words) {
    constexpr unsigned kSmallBudget = 50'000;
    return Outcome(Verify(fixtures::ClaimsOf(OneBlock(store, kThreads, words).program()),
                          {.solver_budget = kSmallBudget}));
  };
  const std::string fitting = outcome(*indices.rbegin() + 1);
  const std::string too_small = outcome(*indices.rbegin());
  RC_PRE(!fitting.starts_with("unknown") && !too_small.starts_with("unknown"));
  RC_ASSERT(fitting == (indices.size() == kThreads ? "proved" : "refuted race"));
  RC_ASSERT(too_small == "refuted bounds");
}

}  // namespace
}  // namespace doorbell::verify
