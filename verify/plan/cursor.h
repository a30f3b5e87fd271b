#pragma once

#include "base/int.h"
#include "program/expr/expr.h"
#include "verify/ledger/instance.h"

namespace doorbell::verify {

// Steps through the source's launches one by one, without the schedule.
class Cursor {
 public:
  explicit Cursor(const std::vector<Instance>& instances) : instances_(instances) {}

  bool done() const { return ordinal_ == instances_.size(); }
  size_t ordinal() const { return ordinal_; }
  const Instance& instance() const { return instances_[ordinal_]; }
  const Assignment& iteration() const { return iteration_; }
  // Whether the launch's grid is empty in this iteration, and depends on no param.
  bool IsLeftOut() const;
  void Advance();

 private:
  const std::vector<Instance>& instances_;
  size_t ordinal_ = 0;
  Assignment iteration_;
};

// How many steps a Cursor takes.
Int CountLaunches(const std::vector<Instance>& instances);

}  // namespace doorbell::verify
