#include "program/expr/work_limit.h"

#include <utility>

#include "base/diagnostic.h"

namespace doorbell {
namespace {

thread_local WorkLimit* innermost_limit = nullptr;

}  // namespace

WorkLimit::WorkLimit(uint64_t terms, std::string message)
    : left_(terms),
      grace_(terms / 20),
      message_(std::move(message)),
      outer_(std::exchange(innermost_limit, this)) {}

WorkLimit::~WorkLimit() { innermost_limit = outer_; }

void WorkLimit::Spend(uint64_t terms) {
  WorkLimit* limit = innermost_limit;
  if (limit == nullptr) return;
  if (terms > limit->left_) {
    limit->left_ = std::exchange(limit->grace_, limit->grace_ / 2);
    throw LimitError(limit->message_);
  }
  limit->left_ -= terms;
}

}  // namespace doorbell
