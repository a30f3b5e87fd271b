#pragma once

#include "program/expr/expr.h"

namespace doorbell {

// The one live object equal to `atom`. Fills in its depth and hash.
AtomPtr InternAtom(Atom atom);

// Operands come before the atoms that hold them.
bool AtomPrecedes(const AtomPtr& a, const AtomPtr& b);

}  // namespace doorbell
