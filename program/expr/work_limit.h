// Bounds the work that one thread spends on expressions. It counts the terms that are built, so it
// does not depend on the machine.
#pragma once

#include <cstdint>
#include <string>

namespace doorbell {

class WorkLimit {
 public:
  // While it lives, building an expression on this thread throws LimitError once `terms` have been
  // built. The catcher then gets a twentieth of that to conclude with, and each later one half as
  // much.
  WorkLimit(uint64_t terms, std::string message);
  WorkLimit(const WorkLimit&) = delete;
  ~WorkLimit();

  static void Spend(uint64_t terms);

 private:
  uint64_t left_;
  uint64_t grace_;
  std::string message_;
  WorkLimit* outer_;
};

}  // namespace doorbell
