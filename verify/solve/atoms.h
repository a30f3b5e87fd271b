// Takes expressions apart, and puts them together again.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "program/expr/expr.h"

namespace doorbell::verify {

Expr AsExpr(const AtomPtr& atom);

// An atom of the same kind, simplified. It must not be a variable.
Expr WithOperands(const Atom& atom, const std::vector<Expr>& operands);

// Rebuilds `expr` from the inside out. `replace` sees each atom as it was, and may give another
// value for it.
Expr ReplaceAtoms(const Expr& expr,
                  const std::function<std::optional<Expr>(const AtomPtr&)>& replace);

// `expr` itself, and each operand of an atom in it.
std::vector<Expr> SumsIn(const Expr& expr);

// The conditions that must all hold for `condition` to.
std::vector<Expr> ConjunctsOf(const Expr& condition);

// What multiplies `atom` in `sum`.
Expr CofactorIn(const Expr& sum, const AtomPtr& atom);

bool HasProducts(const Expr& sum);
bool DividesByUnknown(const Atom& atom);
// Whether nothing in it, however deep, is multiplied or divided by an unknown.
bool IsLinear(const Expr& expr);

}  // namespace doorbell::verify
