// The conditions under which control takes a path, as binary decision diagrams.
//
// They are canonical, so where all the paths from a branch meet again, its condition vanishes:
//
//     Id low = Where(Less(thread, 16));
//     Either(Both(reach, low), Both(reach, Unless(low))) == reach
#pragma once

#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

class PathConditions {
 public:
  using Id = int;
  static constexpr Id kNever = 0;
  static constexpr Id kAlways = 1;

  // All throw LimitError if the diagrams grow too large.
  Id Where(const Expr& condition);
  Id Both(Id a, Id b) { return Choose(a, b, kNever); }
  Id Either(Id a, Id b) { return Choose(a, kAlways, b); }
  Id Unless(Id a) { return Choose(a, kNever, kAlways); }
  // Something simpler that equals `a` wherever `given` holds.
  Id Given(Id a, Id given);
  // Where `a` holds however the tests that `is_open` picks come out.
  Id Surely(Id a, const std::function<bool(const Expr&)>& is_open);

  Expr ToExpr(Id a);

 private:
  struct Node {
    int test;
    Id if_true;
    Id if_false;
  };

  Id Make(int test, Id if_true, Id if_false);
  Id Choose(Id condition, Id if_true, Id if_false);
  Id Branch(Id a, int test, bool truth) const;

  std::vector<Node> nodes_ = {{INT32_MAX, kNever, kNever}, {INT32_MAX, kAlways, kAlways}};
  std::vector<Expr> tests_;
  std::map<Expr, int, ExprOrder> test_numbers_;
  std::map<std::tuple<int, Id, Id>, Id> made_;
  std::map<std::tuple<Id, Id, Id>, Id> chosen_;
  std::map<std::pair<Id, Id>, Id> given_;
  std::map<Id, Expr> exprs_ = {{kNever, 0}, {kAlways, 1}};
};

}  // namespace doorbell::verify
