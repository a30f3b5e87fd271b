// A launch's constant banks as expressions. Each address in them is a variable.
#pragma once

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/exec/opaque_values.h"
#include "verify/exec/thread_context.h"
#include "verify/trace/events.h"

namespace doorbell::verify {

class Banks {
 public:
  // What an address points at the start of.
  struct Origin {
    Space space;
    size_t source;
    Int scale = 1;  // Of the variable, in the address.
  };

  Banks(const ThreadContext& context, OpaqueValues& opaque);

  // The word that holds byte `offset`, which is a multiple of 4. Past a bank's end it is any value.
  Expr Word(size_t bank, const Expr& offset);
  // Where it is a register, the shared window starts at a multiple of 2^32.
  const Variable& shared_window_high() const { return shared_window_high_; }
  const std::map<Variable, Origin>& origins() const { return origins_; }

 private:
  void AddPointer(size_t bank, int64_t offset, const Origin& origin, std::string name);
  Expr WordAt(size_t bank, int64_t offset);

  const ThreadContext& context_;
  OpaqueValues& opaque_;
  std::map<std::pair<size_t, int64_t>, Expr> words_;
  std::map<Variable, Origin> origins_;
  Variable shared_window_high_;
};

}  // namespace doorbell::verify
