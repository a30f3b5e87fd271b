// One cause leaves several obligations unknown. If an index is not known, neither are its races nor
// what it writes, and advice about those would lead away from the index.
#pragma once

#include "verify/ledger/obligation.h"
#include "verify/plan/verify.h"

namespace doorbell {

// Marks each `unknown` that another failure explains as its consequence. No verdict changes.
void MarkConsequences(verify::Verification& verification);

// The failures and waivers to show: refutations first, and what is said of a whole buffer after
// what is said of launches.
std::vector<const Obligation*> FindingsInOrder(const verify::Verification& verification);

}  // namespace doorbell
