// Loads at an index that is not constant, from memory whose contents are known. For a parameter
// `float* rows[3]` at byte 352, the word at 352 + 8 * i is
//
//     offset < 368 ? (offset < 360 ? rows[0] : rows[1]) : rows[2]
//
// The choices form a balanced tree, so that a long table makes no deep expression. The two words of
// a pointer get the same conditions, so they rejoin once those are chosen.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/trace/trace.h"

namespace doorbell::verify {

struct Table {
  Int bytes;
  int width;                           // Of the load, which may be taken as aligned.
  std::function<Expr(int64_t)> entry;  // What the load gives at an offset within the table.
  Expr outside;                        // What it gives at any other.
  // A load that may reach more entries than this is not spelled out, unless they rise by a fixed
  // step.
  int limit = 1024;
};

// The value at `offset`, or nothing if that would take too many choices.
std::optional<Expr> SpelledOut(const Table& table, const Expr& offset);

// The value at `offset`. If it is not spelled out, it lies between the least and the greatest entry
// if those are constants, and otherwise in `any`. `scope` are the threads that share the table.
Expr LookUp(const Table& table, const Expr& offset, Interval any, OpaqueValues& opaque,
            SharedBy scope = SharedBy::kAll);

}  // namespace doorbell::verify
