// Expressions in a build's files. With n in 0..8, the expression 4 * n + 16 is [16, [4, 0]], where
// the 0 is an index into the table of atoms, [["variable", "param n", [0, 8]]]. docs/formats.md has
// the whole form.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell {

using Json = nlohmann::ordered_json;

// Throws a BUILD error that states `problem`, unless `condition` holds.
void ExpectOfBuild(bool condition, std::string_view problem);

// An integer is a JSON number or, past 64 bits, a string of decimal digits.
Json ToJson(Int value);
Int IntFrom(const Json& json);
// A range is [begin, end], without its end, or null if there is none.
Json ToJson(const std::optional<Interval>& range);
std::optional<Interval> RangeFrom(const Json& json);

// Writes each atom once, in a table, however many expressions share it.
class ExprWriter {
 public:
  Json operator()(const Expr& expr);
  const Json& atoms() const { return atoms_; }

 private:
  size_t IndexOf(const AtomPtr& atom);

  Json atoms_ = Json::array();
  std::map<AtomPtr, size_t> indices_;
};

class ExprReader {
 public:
  explicit ExprReader(const Json& atoms);

  Expr operator()(const Json& json) const;

 private:
  Expr AtomFrom(const Json& json) const;

  std::vector<Expr> atoms_;
};

}  // namespace doorbell
