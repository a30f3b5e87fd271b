// To index a small array of its parameters, a kernel first copies them to its stack:
//
//     MOV R6, c[0x0][0x170];  ...  STL.64 [R1], R6;  STL.64 [R1+0x8], R8;
//     LEA R0, R4, R1, 0x3;  LDL.64 R2, [R0];  LD.E R2, [R2.64]
//
// If nothing else writes the stack, what it holds is the same at every later load, whatever the
// path. Only then do proofs follow values through it.
#pragma once

#include <cstddef>
#include <set>

#include "verify/cfg/kernel.h"

namespace doorbell::verify {

// The kernel's stores to its stack, if each thread runs them once, before any branch. Empty if it
// has other such stores, if it takes the stack's generic address, or if the stack is large.
std::set<size_t> OpeningStores(const Kernel& kernel);

}  // namespace doorbell::verify
