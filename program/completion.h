// Fills in a buffer of integers around elements that are given, keeping to its range and its facts.
// For `i32[5] in 0..6 sorted distinct`,
//
//     {1: 2, 3: 4}   can be completed, as to 0 2 3 4 5, but
//     {1: 2, 3: 3}   cannot, since element 2 would have to lie between 2 and 3.
#pragma once

#include <map>
#include <random>
#include <vector>

#include "base/int.h"
#include "program/buffer.h"

namespace doorbell {

struct PartialElements {
  Int count;
  Interval range;
  ElementFacts facts;
  std::map<Int, Int> given;  // By index, which is less than `count`.
};

bool CanBeCompleted(const PartialElements& partial);

// All the elements, with those that are not given drawn at random. `partial` can be completed.
std::vector<Int> Completed(const PartialElements& partial, std::mt19937_64& random);

}  // namespace doorbell
