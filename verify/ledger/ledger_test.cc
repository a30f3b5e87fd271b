#include "verify/ledger/ledger.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/program.h"
#include "program/verdict.h"
#include "verify/ledger/place.h"
#include "verify/ledger/result.h"
#include "verify/solve/solver.h"

namespace doorbell::verify {
namespace {

using enum ObligationKind;

class OneStatement : public testing::Test {
 protected:
  // Launch `ordinal` of the statement, which makes the trips from `first` of a loop.
  Place Launch(size_t ordinal, int first = 0) const {
    const Expr trip = Expr(counter_) + first;
    return {{.line = 3}, {{counter_}, {{"i", trip}}}, {trip}, {}, ordinal};
  }

  static std::optional<Explanation> Confirmed(const Assignment& /*values*/) { return "it fails"; }

  Variable counter_{"counter", {0, 9}};
  Solver solver_;
  Ledger ledger_{solver_};
};

TEST_F(OneStatement, NothingIsProvedForWantOfAResult) {
  EXPECT_EQ(Result().verdict, Verdict::kUnknown);
  EXPECT_EQ(ledger_.Worst(), std::nullopt);
  ledger_.Demand(kRace, Launch(0), /*may_lack=*/false);
  EXPECT_EQ(ledger_.Worst(kRace), Verdict::kUnknown);
}

TEST_F(OneStatement, OneLaunchsProofDoesNotStandForAnothers) {
  ledger_.Record(kRace, Launch(0), Result::Proved());
  ledger_.Demand(kRace, Launch(0), /*may_lack=*/false);
  EXPECT_EQ(ledger_.Worst(), Verdict::kProved);
  ledger_.Demand(kRace, Launch(1), /*may_lack=*/false);
  EXPECT_EQ(ledger_.Worst(), Verdict::kUnknown);
}

TEST_F(OneStatement, AProofThatWasCutShortIsNotListedAsProved) {
  ledger_.Record(kRace, Launch(0), Result::Proved());
  ledger_.Demand(kRace, Launch(1), /*may_lack=*/true);
  EXPECT_THAT(ledger_.obligations(), testing::IsEmpty());
}

TEST_F(OneStatement, TheEarliestFailureIsKeptInAnyOrder) {
  EXPECT_FALSE(ledger_.Decide(kBounds, Launch(2, 20), Less(3, counter_), Confirmed));
  EXPECT_FALSE(ledger_.Decide(kBounds, Launch(0), Less(6, counter_), Confirmed));
  EXPECT_FALSE(ledger_.Decide(kBounds, Launch(1, 10), 1, Confirmed));
  ledger_.Record(kBounds, Launch(3), Result::Unknown("no news"));
  ledger_.Record(kBounds, Launch(4), Result::Proved());
  EXPECT_EQ(ledger_.obligations().at(0).message, "at i = 7: it fails");
}

TEST_F(OneStatement, AFailureThatNoReplayConfirmsIsUnknown) {
  ledger_.Decide(kBounds, Launch(0), Less(6, counter_),
                 [](const Assignment&) { return std::nullopt; });
  EXPECT_EQ(ledger_.Worst(), Verdict::kUnknown);
}

TEST_F(OneStatement, AnAssumptionWaivesOnlyItsKind) {
  Place place = Launch(0);
  place.assumptions = {{kRace, "the indices differ"}};
  for (const ObligationKind kind : {kRace, kBounds}) ledger_.Decide(kind, place, 1, Confirmed);
  EXPECT_EQ(ledger_.Worst(kRace), Verdict::kAssumed);
  EXPECT_EQ(ledger_.Worst(kBounds), Verdict::kRefuted);
}

}  // namespace
}  // namespace doorbell::verify
