#include "verify/solve/products.h"

#include <algorithm>
#include <utility>

#include "verify/solve/atoms.h"

namespace doorbell::verify {
namespace {

// Past this, a lemma's numbers might overflow.
constexpr double kLargestProduct = 0x1p100;
constexpr size_t kMaxProducts = 200;
constexpr size_t kLemmasInARound = 64;

// `sum` is `scale * primitive` and a constant.
struct Scaled {
  Int scale;
  Expr primitive;  // Its first coefficient is positive.
};

Scaled WithoutScale(const Expr& sum) {
  const Expr terms = sum - sum.constant();
  const Int scale = terms.CommonDivisor() * (terms.terms()[0].coefficient < 0 ? -1 : 1);
  return {scale, terms / scale};
}

}  // namespace

Products::Products(const Expr& condition) {
  conjuncts_.push_back(Linear(condition));
  for (const Expr& sum : SumsIn(condition)) FindProducts(sum);
  for (const auto& [product, name] : std::map(names_)) FindProducts(product);
  for (const auto add : {&Products::AddLemmasAtCuts, &Products::AddLemmasAtEnds}) {
    for (const auto& [left, right] : products_) {
      (this->*add)(left, right);
      (this->*add)(right, left);
    }
  }
}

Expr Products::Linear(const Expr& expr) {
  std::vector<Term> terms;
  for (const Term& term : expr.terms()) {
    const Expr& part = term.factors.size() == 1 ? Linear(term.factors[0]) : NameOf(term.factors);
    terms.push_back({part.constant() * term.coefficient, {}});
    for (const Term& own : part.terms()) {
      terms.push_back({own.coefficient * term.coefficient, own.factors});
    }
  }
  return {expr.constant(), std::move(terms)};
}

const Expr& Products::Linear(const AtomPtr& atom) {
  const Expr key = AsExpr(atom);
  if (const auto found = linear_atoms_.find(key); found != linear_atoms_.end()) {
    return found->second;
  }
  std::vector<Expr> operands;
  for (const Expr& operand : atom->operands) operands.push_back(Linear(operand));
  return linear_atoms_[key] = operands == atom->operands ? key : WithOperands(*atom, operands);
}

const Expr& Products::NameOf(const std::vector<AtomPtr>& factors) {
  const Expr product(0, {{1, factors}});
  const auto [entry, is_new] = names_.try_emplace(product);
  if (is_new) entry->second = Variable(fmt::format("product {}", names_.size()), product.Range());
  return entry->second;
}

// Atoms that have one cofactor are taken together: n * r - n * s + 2 * s - 2 * r is (n - 2) times
// (r - s).
void Products::FindProducts(const Expr& sum) {
  if (!HasProducts(sum) || !searched_.insert(sum - sum.constant()).second) return;
  std::set<Expr, ExprOrder> atoms;
  for (const Term& term : sum.terms()) {
    if (term.factors.size() == 1) continue;
    for (const AtomPtr& factor : term.factors) atoms.insert(AsExpr(factor));
  }
  std::map<Expr, Expr, ExprOrder> by_cofactor;
  for (const Expr& atom : atoms) {
    const Expr cofactor = CofactorIn(sum, atom.terms()[0].factors[0]);
    const Int scale = cofactor.CommonDivisor() * (cofactor.terms()[0].coefficient < 0 ? -1 : 1);
    Expr& group = by_cofactor[cofactor / scale];
    group = group + atom * scale;
  }
  for (const auto& [cofactor, group] : by_cofactor) {
    AddProduct(group, cofactor);
    FindProducts(cofactor);
  }
}

// Each factor is cut where it changes its sign.
void Products::AddProduct(const Expr& left, const Expr& right) {
  if (left.Bulk() * right.Bulk() > kLargestProduct) return;
  const auto factor_of = [](const Expr& sum) {
    const auto [scale, primitive] = WithoutScale(sum);
    return Factor{primitive, {-sum.constant() / scale, CeilDiv(-sum.constant(), scale)}};
  };
  Product product{factor_of(left), factor_of(right)};
  if (Precedes(product.right.sum, product.left.sum)) std::swap(product.left, product.right);
  for (Product& known : products_) {
    if (known.left.sum != product.left.sum || known.right.sum != product.right.sum) continue;
    known.left.cuts.merge(product.left.cuts);
    known.right.cuts.merge(product.right.cuts);
    return;
  }
  if (products_.size() < kMaxProducts) products_.push_back(std::move(product));
}

// What most proofs need: that a count of at least 1 makes at least a whole stride, and the like.
void Products::AddLemmasAtCuts(const Factor& stride, const Factor& count) {
  const Int least = stride.sum.Range().least;
  const Interval range = count.sum.Range();
  for (const Int cut : count.cuts) {
    if (least < 0 || cut <= range.least || cut >= range.most) continue;
    for (const Side& side : {Side{cut + 1, 1}, {cut - 1, -1}, {cut, 1}, {cut, -1}}) {
      AddLemma({stride, count}, {least, 1}, side);
    }
  }
}

void Products::AddLemmasAtEnds(const Factor& stride, const Factor& count) {
  const Int least = stride.sum.Range().least;
  const Interval range = count.sum.Range();
  if (least < 0) return;
  AddLemma({stride, count}, {least, 1}, {range.least, 1});
  AddLemma({stride, count}, {least, 1}, {range.most, -1});
}

// For a * b and a * c, the product of a and b - c, which orders them.
std::vector<Products::Product> Products::Differences() const {
  std::map<Expr, std::vector<Expr>, ExprOrder> partners;
  for (const Product& product : products_) {
    partners[product.left.sum].push_back(product.right.sum);
    partners[product.right.sum].push_back(product.left.sum);
  }
  std::vector<Product> differences;
  for (const auto& [shared, others] : partners) {
    for (size_t i = 0; i < others.size(); ++i) {
      for (size_t j = 0; j < i && differences.size() < kMaxProducts; ++j) {
        const Expr difference = others[i] - others[j];
        if (!difference.IsConstant()) differences.push_back({{shared, {0}}, {difference, {0}}});
      }
    }
  }
  return differences;
}

bool Products::Refine(const Assignment& values) {
  const size_t before = conjuncts_.size();
  for (const Product& product : products_) RefineProduct(product, values, true);
  for (const Product& product : Differences()) {
    if (conjuncts_.size() < before + kLemmasInARound) RefineProduct(product, values, false);
  }
  return conjuncts_.size() > before;
}

void Products::RefineProduct(const Product& product, const Assignment& values, bool by_tangents) {
  const Int left = Linear(product.left.sum).Evaluate(values);
  const Int right = Linear(product.right.sum).Evaluate(values);
  const Int claimed = Linear(product.left.sum * product.right.sum).Evaluate(values);
  if (claimed == left * right) return;
  // The sides on which a factor's value lies, those that hold more widely first.
  const auto sides_of = [&](const Factor& factor, Int value, Int other, int sign) {
    const Interval range = factor.sum.Range();
    std::vector<Int> places = {sign > 0 ? range.least : range.most};
    for (const Int cut : factor.cuts) places.insert(places.end(), {cut, cut + sign});
    if (by_tangents && other != 0) {
      places.push_back(sign > 0 ? claimed / other + 1 : CeilDiv(claimed, other) - 1);
    }
    if (by_tangents) places.push_back(value);
    std::erase_if(places, [&](Int at) { return (value - at) * sign < 0 || !range.Contains(at); });
    return places;
  };
  for (const int left_sign : {1, -1}) {
    const int right_sign = claimed < left * right ? left_sign : -left_sign;
    const std::vector<Int> lefts = sides_of(product.left, left, right, left_sign);
    const std::vector<Int> rights = sides_of(product.right, right, left, right_sign);
    std::optional<std::pair<size_t, size_t>> best;
    for (size_t i = 0; i < lefts.size(); ++i) {
      for (size_t j = 0; j < rights.size(); ++j) {
        const Int excess = claimed - lefts[i] * right - rights[j] * left + lefts[i] * rights[j];
        if (excess * left_sign * right_sign >= 0) continue;
        if (!best || i + j < best->first + best->second) best = {i, j};
      }
    }
    if (best) {
      AddLemma(product, {lefts[best->first], left_sign}, {rights[best->second], right_sign});
    }
  }
}

void Products::AddLemma(const Product& product, const Side& left, const Side& right) {
  const Expr a = (product.left.sum - left.at) * left.sign;
  const Expr b = (product.right.sum - right.at) * right.sign;
  const Expr lemma = Any({Less(Linear(a), 0), Less(Linear(b), 0), LessEqual(0, Linear(a * b))});
  if (!lemma.Is(1) && lemmas_.insert(lemma).second) conjuncts_.push_back(lemma);
}

}  // namespace doorbell::verify
