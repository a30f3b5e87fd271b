// The rules that spare pairs of accesses, against brute force on random traces.
#include "verify/launch/checkers/suspects.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/int.h"
#include "fixtures/property.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "verify/launch/checkers/access_pair.h"
#include "verify/launch/checkers/digit_sum.h"
#include "verify/launch/checkers/families.h"
#include "verify/launch/checkers/guards.h"
#include "verify/launch/checkers/happens_before.h"
#include "verify/launch/checkers/owners.h"
#include "verify/launch/checkers/traced_launch.h"
#include "verify/ledger/proof.h"
#include "verify/solve/enumerator.h"
#include "verify/solve/solver.h"
#include "verify/trace/clock.h"
#include "verify/trace/events.h"
#include "verify/trace/launch_inputs.h"
#include "verify/trace/threads.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {
namespace {

using fixtures::PickInt;
using Pairs = std::set<std::pair<const Access*, const Access*>>;

// `index`, which is below `count`, with its digits moved about. It is often just short of one to
// one.
Expr Shuffled(const Expr& index, int count, const Expr& turn) {
  const int radix = PickInt(2, 12);
  const int rows = (count + radix - 1) / radix;
  const int slack = PickInt(-1, 1);
  switch (PickInt(0, 6)) {
    case 0:
      return index % radix * (rows + slack) + index / radix;
    case 1:
      return index / radix * (radix + slack) + index % radix;
    case 2:
      return (index * PickInt(1, 4) + turn) % (count + slack + 1);
    case 3:
      return Shuffled(index / radix, rows, turn) * radix + (radix - 1 - index % radix);
    case 4:
      return Shuffled(index % radix, radix, index / radix) + index / radix * (radix + slack);
    case 5:
      return Select(Less(index, radix), index * 2 + count * 2 + slack,
                    Shuffled(index, count, turn) * 2);
    default:
      return index;
  }
}

// A few accesses in one loop, with barriers of the block and of the warp between some of them.
class RandomTrace {
 public:
  RandomTrace()
      : inputs{.grid = {PickInt(1, 3), 1, 1}, .block = {PickInt(1, 4) * 16, 1, 1}},
        trace{ThreadsOf(inputs.grid, inputs.block, {3, 1, 1})} {
    const Space space = PickInt(0, 1) == 0 ? Space::kShared : Space::kGlobal;
    const int threads = inputs.block[0].As<int>();
    const int all =
        space == Space::kShared ? threads : threads * inputs.grid[0].constant().As<int>();
    const Expr first = thread_ + (space == Space::kShared ? 0 : block_ * threads);
    const int count = PickInt(all / 2, 3 * all);
    const Expr index = first + Expr(trip_) * (PickInt(0, 1) * all);
    const Expr word = Shuffled(index, count, PickInt(0, 1) == 0 ? block_ : Expr(param_));
    const Expr stage = (Expr(trip_) + PickInt(0, 1)) % PickInt(1, 3) * 1000;
    const int barriers = PickInt(0, 2);
    Clock clock;
    clock.Set(kPhase, Expr(trip_) * barriers);
    for (int left = PickInt(1, 4); left > 0; --left) {
      const int width = PickInt(0, 5) == 0 ? 8 : 4;
      const Expr shift =
          PickInt(0, 2) == 0 ? std::vector<Expr>{1, count, param_}[PickInt(0, 2)] : 0;
      trace.events.emplace_back(
          Access{.space = space,
                 .touch = PickInt(0, 1) == 0 ? Touch::kRead : Touch::kWrite,
                 .width = width,
                 .offset = (word + stage + shift) * 4,
                 .used = {0, width - 1},
                 .guard = All({Less(index, count + PickInt(0, 1)), SomeCondition()}),
                 .clock = clock,
                 .loops = {trip_}});
      const Counter& counter = PickInt(0, 1) == 0 ? kPhase : kWarpPhase;
      clock.Set(counter, clock[counter] + PickInt(0, 1));
    }
    trace.events.emplace_back(Exit{1, {}});
  }

  Pairs RacingPairs() const {
    std::map<std::pair<Int, Int>, std::vector<Execution>> by_word;  // With the param's value.
    for (const Access& access : trace.accesses()) {
      int64_t budget = kEnumerationBudget;
      const auto add = [&](std::span<const Int> values) {
        for (int byte = 0; byte < access.width; byte += 4) {
          by_word[{values[0], values[1] + byte}].push_back(
              {&access, values[2], values[3], values[4], values[5]});
        }
      };
      RC_ASSERT(Enumerate(
          access.guard,
          {param_, access.offset, block_, thread_, access.clock[kPhase], access.clock[kWarpPhase]},
          budget, add));
    }
    Pairs pairs;
    for (const auto& [word, touches] : by_word) {
      for (const Execution& a : touches) {
        for (const Execution& b : touches) {
          if (a.access <= b.access && Race(a, b)) pairs.emplace(a.access, b.access);
        }
      }
    }
    return pairs;
  }

  LaunchInputs inputs;
  Trace trace;

 private:
  struct Execution {
    const Access* access;
    Int block;
    Int thread;
    Int phase;
    Int warp_phase;
  };

  static bool Race(const Execution& a, const Execution& b) {
    if (!Conflict(*a.access, *b.access)) return false;
    if (a.block != b.block) return a.access->space == Space::kGlobal;
    return a.thread != b.thread && a.phase == b.phase &&
           (a.thread / 32 != b.thread / 32 || a.warp_phase == b.warp_phase);
  }

  Expr SomeCondition() const {
    const Expr bound = PickInt(0, 17);
    const std::vector<Expr> conditions = {Less(thread_, bound), Equal(thread_, bound),
                                          Equal(thread_ % 2, Expr(trip_) % 2),
                                          Any({Less(param_, 1), Less(bound, thread_)}),
                                          Select(Less(block_, 1), Less(thread_, bound), param_)};
    const size_t choice = PickInt(0, 11);
    return choice < conditions.size() ? conditions[choice] : 1;
  }

  Expr thread_ = trace.threads.ids.thread[0];
  Expr block_ = trace.threads.ids.block[0];
  Variable trip_{"trip", {0, PickInt(0, 4)}};
  Variable param_{"param", {0, 2}};
};

RC_GTEST_PROP(Suspects, IncludeEveryPairThatRaces, ()) {
  const RandomTrace random;
  const TracedLaunch launch{random.inputs, random.trace};
  const HappensBefore order(launch);
  Solver solver(/*budget=*/100'000);
  const Proof proof(ObligationKind::kRace, {}, solver);
  const std::vector<Overlay> overlays = OverlaysOf(launch, solver);
  const std::vector<AccessPair> suspects = SuspectsOf(launch, order, overlays, proof);
  FamilySieve sieve(launch, order, suspects, solver);
  Pairs left;
  while (const std::optional<AccessPair> pair = sieve.Next(1)) left.emplace(&pair->a, &pair->b);
  const Pairs racing = random.RacingPairs();
  RC_TAG(racing.empty() ? "free of races" : "races", left == racing ? "exactly" : "and others");
  RC_ASSERT(std::ranges::includes(left, racing));
}

RC_GTEST_PROP(Digits, AddUpToTheirSumAndKeepToTheirRanges, ()) {
  const Variable index("index", {0, 99});
  const Expr sum = Shuffled(Expr(index) + PickInt(-5, 5), 100, PickInt(0, 9));
  const DigitSum digits = InDigits(sum);
  const Assignment values = {{index, PickInt(0, 99)}};
  RC_ASSERT(digits.ToExpr().Evaluate(values) == sum.Evaluate(values));
  for (const Digit& digit : digits.digits) {
    RC_ASSERT(digit.range.Contains(digit.value.Evaluate(values)));
  }
}

RC_GTEST_PROP(Guards, BoundAValueWhereverTheyHold, ()) {
  const Variable x("x", {0, 20});
  const Variable y("y", {-3, 3});
  const auto some_sum = [&] {
    return Expr(x) * PickInt(-4, 4) + Expr(y) * PickInt(-4, 4) + PickInt(-30, 30);
  };
  const Expr guard = All(
      {Less(some_sum(), 0), PickInt(0, 3) == 0 ? Equal(some_sum(), 0) : LessEqual(0, some_sum())});
  const Expr value = some_sum() / PickInt(1, 3);
  const Interval range = RangeUnder(guard, value);
  int64_t budget = kEnumerationBudget;
  RC_ASSERT(Enumerate(guard, {value}, budget,
                      [&](std::span<const Int> values) { RC_ASSERT(range.Contains(values[0])); }));
}

// What one store of a word settles. The solver can do nothing, so the algebra alone must find it.
std::string_view OwnerOf(const Trace& trace, const Expr& word, const Expr& guard = 1) {
  const Access store{.touch = Touch::kWrite, .offset = word * 4, .used = {0, 3}, .guard = guard};
  Solver solver(/*budget=*/1);
  const Owner owner = FindOwner(trace, {{&store}}, 1, false, solver);
  return owner.is_one_thread ? "thread" : owner.is_one_block ? "block" : "none";
}

TEST(Owners, AreFoundForEveryOrderOfAxes) {
  const Trace empty{ThreadsOf({1 << 20, 1, 1}, {160, 1, 1}, {1 << 20, 1, 1})};
  const Expr index = empty.threads.ids.block[0] * 160 + empty.threads.ids.thread[0];
  for (const std::array<int, 4>& sizes :
       {std::array{64, 64, 2, 2}, {13, 32, 2, 64}, {65, 64, 39, 2}, {129, 77, 31, 5}}) {
    std::array<Expr, 4> digits;
    Int elements = 1;
    for (size_t axis = 0; axis < 4; elements *= sizes[axis++]) {
      digits[axis] = axis < 3 ? index / elements % sizes[axis] : index / elements;
    }
    std::array order = {0, 1, 2, 3};
    do {
      Expr word;
      for (const int axis : order) word = word * sizes[axis] + digits[axis];
      EXPECT_EQ(OwnerOf(empty, word, Less(index, elements)), "thread")
          << testing::PrintToString(std::pair(sizes, order));
    } while (std::ranges::next_permutation(order).found);
  }
  const Expr transposed = index % 129 * 77 + index / 129;
  EXPECT_EQ(OwnerOf(empty, transposed, LessEqual(index, 77 * 129)), "none");
}

TEST(Owners, AreFoundThroughTurnsByStepsThatAreCoprimeToTheGrid) {
  const Trace empty{ThreadsOf({5000, 64, 1}, {256, 1, 1}, {5000, 64, 1})};
  const Expr thread = empty.threads.ids.thread[0];
  const Expr y = empty.threads.ids.block[1];
  const auto row = [&](int step) {
    return (empty.threads.ids.block[0] * step + y) % 5000 * 64 + y;
  };
  EXPECT_EQ(OwnerOf(empty, row(7) * 256 + thread), "thread");
  EXPECT_EQ(OwnerOf(empty, row(7) * 256 + thread / 2), "block");
  EXPECT_EQ(OwnerOf(empty, row(6) * 256 + thread), "none");
}

}  // namespace
}  // namespace doorbell::verify
