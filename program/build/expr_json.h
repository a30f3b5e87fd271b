// Expressions in a build's files. docs/formats.md has the form.
#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "base/int.h"
#include "program/expr/expr.h"

namespace doorbell {

using Json = nlohmann::ordered_json;

// Throws Error unless `condition`.
void ExpectOfBuild(bool condition, std::string_view problem);

// Past 64 bits, a string of decimal digits.
Json ToJson(Int value);
Int IntFrom(const Json& json);
// Half-open, or null.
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
