// Makes a condition linear by giving each product of unknowns a name, and says what is known of
// those names. In
//
//     row < rows   and   column < n   and   n * row + column >= n * rows
//
// the last sum holds n times (row - rows). With u for n * row and v for n * rows, the lemma
//
//     row - rows <= -1   implies   u - v <= -n
//
// leaves a linear condition that cannot be true.
//
// Every lemma is one rule: if neither a nor b is negative, then a * b is not. So the true products
// satisfy them all, and if the linear condition cannot be true then neither can the original. The
// reverse does not hold.
#pragma once

#include <map>
#include <set>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell::verify {

class Products {
 public:
  // Nothing in `condition` may be divided by an unknown.
  explicit Products(const Expr& condition);

  // The linear condition, and then the lemmas so far, those that most often help first.
  const std::vector<Expr>& conjuncts() const { return conjuncts_; }

  void Add(const Expr& condition) { conjuncts_.push_back(Linear(condition)); }

  // Adds lemmas that `values`, which satisfy those so far, break. Returns false if it finds none.
  bool Refine(const Assignment& values);

 private:
  // A sum with no constant and no common divisor, and the values at which to cut its range.
  struct Factor {
    Expr sum;
    std::set<Int> cuts;
  };
  struct Product {
    Factor left;
    Factor right;
  };
  // `sign` times the excess of a factor over `at` is not negative.
  struct Side {
    Int at;
    int sign;
  };

  Expr Linear(const Expr& expr);
  const Expr& Linear(const AtomPtr& atom);
  const Expr& NameOf(const std::vector<AtomPtr>& factors);

  void FindProducts(const Expr& sum);
  void AddProduct(const Expr& left, const Expr& right);
  void AddLemmasAtCuts(const Factor& stride, const Factor& count);
  void AddLemmasAtEnds(const Factor& stride, const Factor& count);
  std::vector<Product> Differences() const;
  void RefineProduct(const Product& product, const Assignment& values, bool by_tangents);
  void AddLemma(const Product& product, const Side& left, const Side& right);

  std::map<Expr, Expr, ExprOrder> names_;
  std::map<Expr, Expr, ExprOrder> linear_atoms_;
  std::vector<Product> products_;
  std::set<Expr, ExprOrder> searched_;
  std::set<Expr, ExprOrder> lemmas_;
  std::vector<Expr> conjuncts_;
};

}  // namespace doorbell::verify
