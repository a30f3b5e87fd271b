// A plan after names and types are settled. Loop variables stay symbolic.
#pragma once

#include <array>
#include <string>
#include <variant>
#include <vector>

#include "program/buffer.h"
#include "program/expr.h"
#include "program/image.h"
#include "program/target.h"

namespace doorbell {

// A loop nest is held as at most this many copies of its innermost body.
inline constexpr int kUnrollLimit = 4096;

// What a pointer argument points into, and the only bytes that it may reach.
struct Bound {
  size_t buffer = 0;
  Expr bytes;
  bool is_const = false;
  std::string text;  // As the user wrote the slice.
};

struct Argument {
  std::string name;
  uint32_t position = 0;                 // Bytes from the first parameter.
  ElementType type = ElementType::kU64;  // An integer type; floats are passed as their bits.
  Expr value;                            // For a pointer, its byte offset in the buffer.
  std::optional<Bound> bound;            // Present for a pointer.
};

using Extents = std::array<Expr, 3>;

struct Launch {
  size_t site = 0;  // Which statement this is, in Program::sites.
  size_t image = 0;
  Extents grid = {1, 1, 1};
  Extents block = {1, 1, 1};
  std::vector<Argument> arguments;
};

struct Site {
  std::string name;  // As the user called it: "gemm".
  Location location;
};

// A loop's variable as the source counts it.
struct LoopValue {
  std::string name;
  Expr value;
};

struct Statement;
using Block = std::vector<Statement>;

struct Loop {
  Variable counter;  // Counts trips from 0, whatever the start and step.
  Expr trips;
  LoopValue variable;
  Block body;
  Location location;
  // For RepeatFromSamples: what the opaque body did at each index that was tried. `body` is then
  // only a guess from the first two.
  std::vector<Block> samples;
};

struct Branch {
  Expr condition;
  Block if_true;
  Block if_false;
  Location location;
};

struct Statement : std::variant<Launch, Loop, Branch> {
  using variant::variant;
};

// A place in the program, and when control reaches it.
struct Context {
  std::vector<Variable> counters;  // Outermost first.
  std::vector<LoopValue> loops;
  Expr reached = 1;

  Context Where(const Expr& condition) const {
    return {counters, loops, All({reached, condition})};
  }
  Context Inside(const Variable& counter, const Expr& trips, const LoopValue& variable) const {
    Context inner = Where(Less(counter, trips));
    inner.counters.push_back(counter);
    inner.loops.push_back(variable);
    return inner;
  }
};

// An index, or a range first..last, that must lie within its dimension.
struct IndexCheck {
  Expr first;
  std::optional<Expr> last;
  Expr extent;
  std::string text;
  Location location;
};

// A condition that depends on loop variables. If it ever fails, the plan is in error.
struct Requirement {
  Expr condition;
  std::string message;
  std::string code;
  Location location;
};

template <typename Check>
struct InContext {
  Context context;
  Check check;
};

struct Program {
  const Target* target = &kSm86;
  std::vector<Buffer> buffers;
  std::vector<Image> images;
  std::vector<Site> sites;
  Block body;
  std::vector<InContext<IndexCheck>> indices;
  std::vector<InContext<Requirement>> requirements;
};

}  // namespace doorbell
