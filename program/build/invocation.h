#pragma once

#include <map>
#include <string>

#include "base/int.h"
#include "program/build/manifest.h"
#include "program/entry.h"
#include "program/expr/expr.h"

namespace doorbell {

// By name: an integer's value, or a float's bits.
using ParamValues = std::map<std::string, Int>;

// One run of a build, with params for which its proof holds. `Invocation()` suits a build that has
// one entry and no params.
struct Invocation {
  size_t entry = 0;
  Assignment values;  // Of the entry's params, and of what is derived from them.
};

// Throws Error if a param is missing or out of range, or if a require fails.
Invocation Invoke(const Build& build, size_t entry, const ParamValues& given);

// The steps of Invoke, for a caller that searches for params that meet the requires.
void ExpectInRange(const Param& param, Int value);
Assignment Assign(const Manifest& manifest, size_t entry, const ParamValues& given);
const Condition* FindUnmet(const Entry& entry, const Assignment& values);

// Writes the run's values into the build's bytes, over those of any earlier run.
void ApplyPatches(const Invocation& run, Build& build);

}  // namespace doorbell
