#include "verify/launch/stored_form.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <set>
#include <vector>

#include "base/bytes.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/launch/checkers/slice_use.h"
#include "verify/launch/problem.h"
#include "verify/ledger/evidence.h"
#include "verify/ledger/instance.h"
#include "verify/ledger/phrase.h"
#include "verify/ledger/result.h"

namespace doorbell::verify {
namespace {

LaunchResult SomeResult() {
  LaunchResult result;
  const Evidence evidence{.allowed = {0, 64},
                          .touch = {{64, 68}, "reads", {{1, 0, 0}}, {{5, 0, 0}}, "LDG", "a.cu", 7},
                          .unwritten = 65};
  result[ObligationKind::kBounds] = Result::Refuted(
      {Say("past {}", Phrase::Slice(1)), evidence, Phrase::Slice(1)}, {{RepeatCounter(1, 8), 3}});
  result.slice_uses[2] = {.must_write = {{4, 8}}};
  result.answered.set(3);
  return result;
}

TEST(StoredForm, AResultComesBackWhole) {
  const Bytes stored = Stored("key", SomeResult());
  const LaunchResult read = ReadResult("key", stored).value();
  EXPECT_EQ(Stored("key", read), stored);
  EXPECT_EQ(read[ObligationKind::kBounds].values, SomeResult()[ObligationKind::kBounds].values);
  EXPECT_EQ(read[ObligationKind::kRace].verdict, Verdict::kUnknown);
  EXPECT_EQ(read.slice_uses.at(2).may_read, WholeSlice());
}

TEST(StoredForm, OtherBytesAreNoResult) {
  Bytes stored = Stored("key", SomeResult());
  EXPECT_FALSE(ReadResult("kez", stored));
  for (size_t size = 0; size < stored.size(); size += 7) {
    EXPECT_FALSE(ReadResult("key", ByteView(stored).first(size)));
  }
  stored.push_back(0);
  EXPECT_FALSE(ReadResult("key", stored));
}

class TwoPointers : public testing::Test {
 protected:
  std::string Digest(const std::function<void(Instance&, std::vector<Buffer>&)>& change) const {
    Instance launch{
        .grid = {1, 1, 1},
        .block = {32, 1, 1},
        .arguments = {{.bound = Bound{0, 128}}, {.position = 8, .bound = Bound{1, 128}}}};
    launch.place.context.counters = {counter_};
    std::vector<Buffer> buffers = {{"a", Role::kTemp}, {"b", Role::kTemp}};
    change(launch, buffers);
    return DigestOf(LaunchProblem{nullptr, InputsOf(launch, buffers)}, "code");
  }

  Variable counter_ = RepeatCounter(0, 4);
};

TEST_F(TwoPointers, NamesAndPlacesMakeNoOtherProblem) {
  EXPECT_EQ(Digest([](auto&, auto&) {}),
            Digest([&](Instance& launch, std::vector<Buffer>& buffers) {
              buffers[0] = {"c", Role::kState};
              launch.place.location.line = 9;
              launch.arguments[0].value = Expr(counter_) * 256;
              launch.arguments[1].value = Expr(counter_) * 256 + 144;
              launch.arguments[1].bound = Bound{0, 128, false, "c[i, 1]"};
            }));
}

TEST_F(TwoPointers, WhateverAProofRestsOnMakesAnother) {
  using Buffers = std::vector<Buffer>;
  const auto overlapping_by = [](int gap) {
    return [gap](Instance& launch, Buffers&) {
      launch.arguments[1].bound->buffer = 0;
      launch.arguments[1].value = gap;
    };
  };
  const std::vector<std::function<void(Instance&, Buffers&)>> changes = {
      [](Instance&, Buffers&) {},
      [](Instance& launch, Buffers&) { launch.grid[1] = 2; },
      [](Instance& launch, Buffers&) { launch.block[0] = 33; },
      [](Instance& launch, Buffers&) { launch.dynamic_shared_bytes = 4; },
      [](Instance& launch, Buffers&) { launch.arguments[0].value = 8; },
      [&](Instance& launch, Buffers&) { launch.arguments[0].value = Expr(counter_) * 8; },
      [](Instance& launch, Buffers&) { launch.arguments[0].bound->bytes = 127; },
      [](Instance& launch, Buffers&) { launch.arguments[0].bound->is_const = true; },
      [](Instance& launch, Buffers&) {
        launch.arguments[0].bound->elements = {0, 5};
      },
      [&](Instance& launch, Buffers&) { launch.place.context.reached = Less(counter_, 2); },
      [](Instance&, Buffers& buffers) { buffers[0].role = Role::kInput; },
      [](Instance&, Buffers& buffers) { buffers[0].role = Role::kStatic; },
      [](Instance&, Buffers& buffers) {
        buffers[0].elements = {0, 5};
      },
      [](Instance&, Buffers& buffers) { buffers[0].facts.sorted = true; },
      [](Instance&, Buffers& buffers) { buffers[0].facts.distinct = true; },
      overlapping_by(0),
      overlapping_by(112),
      overlapping_by(-112)};
  std::set<std::string> digests;
  for (const auto& change : changes) digests.insert(Digest(change));
  EXPECT_EQ(digests.size(), changes.size());
}

}  // namespace
}  // namespace doorbell::verify
