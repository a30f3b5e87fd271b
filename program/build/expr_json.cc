#include "program/build/expr_json.h"

#include <array>

#include "base/diagnostic.h"
#include "base/int.h"
#include "program/argument.h"

namespace doorbell {
namespace {

// By Atom::Kind.
constexpr std::array<const char*, 7> kAtomNames = {"variable", "quotient", "is_negative", "is_zero",
                                                   "all",      "select",   "remainder"};

// A file marks a repeat's counter by its name alone.
Variable StoredVariable(const std::string& name, const Interval& range) {
  const size_t depth = std::strtoul(name.c_str() + (name.find(' ') + 1), nullptr, 10);
  return {name, range,
          name == RepeatCounter(depth, 1).name() ? std::optional(depth) : std::nullopt};
}

}  // namespace

void ExpectOfBuild(bool condition, std::string_view problem) {
  if (!condition) throw Error(fmt::format("bad manifest: {}", problem), "BUILD");
}

Json ToJson(Int value) {
  if (value.Fits<int64_t>()) return value.As<int64_t>();
  return value.Fits<uint64_t>() ? Json(value.As<uint64_t>()) : Json(value.ToString());
}

Int IntFrom(const Json& json) {
  if (json.is_number_unsigned()) return json.get<uint64_t>();
  if (json.is_number_integer()) return json.get<int64_t>();
  const auto text = json.get<std::string>();
  const bool is_negative = text.starts_with('-');
  Int value = 0;
  for (const char digit : text.substr(is_negative ? 1 : 0)) {
    ExpectOfBuild(digit >= '0' && digit <= '9', "an integer is malformed");
    value = value * 10 + (digit - '0');
  }
  return is_negative ? -value : value;
}

Json ToJson(const std::optional<Interval>& range) {
  return range ? Json::array({ToJson(range->least), ToJson(range->most + 1)}) : Json();
}

std::optional<Interval> RangeFrom(const Json& json) {
  if (json.is_null()) return std::nullopt;
  const Interval range{IntFrom(json.at(0)), IntFrom(json.at(1)) - 1};
  ExpectOfBuild(range.least <= range.most, "a range is empty");
  return range;
}

Json ExprWriter::operator()(const Expr& expr) {
  if (expr.IsConstant()) return ToJson(expr.constant());
  Json sum = Json::array({ToJson(expr.constant())});
  for (const Term& term : expr.terms()) {
    Json product = Json::array({ToJson(term.coefficient)});
    for (const AtomPtr& factor : term.factors) product.push_back(IndexOf(factor));
    sum.push_back(std::move(product));
  }
  return sum;
}

size_t ExprWriter::IndexOf(const AtomPtr& atom) {
  if (const auto found = indices_.find(atom); found != indices_.end()) return found->second;
  Json json = Json::array({kAtomNames[static_cast<size_t>(atom->kind)]});
  if (atom->kind == Atom::Kind::kVariable) {
    json.push_back(atom->name);
    json.push_back(ToJson(std::optional(atom->range)));
  }
  for (const Expr& operand : atom->operands) json.push_back((*this)(operand));
  atoms_.push_back(std::move(json));
  return indices_[atom] = atoms_.size() - 1;
}

ExprReader::ExprReader(const Json& atoms) {
  for (const Json& atom : atoms) atoms_.push_back(AtomFrom(atom));
}

Expr ExprReader::AtomFrom(const Json& json) const {
  const auto kind = json.at(0).get<std::string>();
  const auto operand = [&](size_t i) { return (*this)(json.at(i + 1)); };
  if (kind == "variable") {
    const std::optional<Interval> range = RangeFrom(json.at(2));
    ExpectOfBuild(range.has_value(), "a variable has no range");
    return StoredVariable(json.at(1).get<std::string>(), *range);
  }
  // Not `/`, which would refuse a divisor that has simplified to 0.
  if (kind == "quotient") return operand(1).Is(0) ? 0 : operand(0) / operand(1);
  if (kind == "remainder") return operand(1).Is(0) ? operand(0) : operand(0) % operand(1);
  if (kind == "is_negative") return Less(operand(0), 0);
  if (kind == "is_zero") return Equal(operand(0), 0);
  if (kind == "select") return Select(operand(0), operand(1), operand(2));
  ExpectOfBuild(kind == "all", "an atom is of an unknown kind");
  std::vector<Expr> conditions;
  for (size_t i = 0; i + 1 < json.size(); ++i) conditions.push_back(operand(i));
  return All(conditions);
}

Expr ExprReader::operator()(const Json& json) const {
  if (!json.is_array()) return IntFrom(json);
  Expr sum = IntFrom(json.at(0));
  for (size_t t = 1; t < json.size(); ++t) {
    Expr product = IntFrom(json[t].at(0));
    for (size_t f = 1; f < json[t].size(); ++f) {
      const auto index = json[t][f].get<size_t>();
      ExpectOfBuild(index < atoms_.size(), "an expression names an atom that is not before it");
      product = product * atoms_[index];
    }
    sum = sum + product;
  }
  return sum;
}

}  // namespace doorbell
