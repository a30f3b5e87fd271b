#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/diagnostic.h"
#include "plan/syntax.h"

namespace doorbell::plan {

inline constexpr size_t kMistakeLimit = 20;

// The errors in a plan, kept so that one run reports them all.
class Mistakes {
 public:
  // Throws them all if the plan is past a limit, or they are.
  void Add(const Error& error);
  // Its declaration failed, so that whatever mentions it would only echo that error.
  void Spoil(std::string_view name) { spoilt_.emplace(name); }
  // Leaves out the sentence's blocks.
  bool IsSpoilt(const Sentence& sentence) const;

  // The first in source order, with the rest as its later ones.
  void ThrowAny() const;

 private:
  bool Mentions(const std::vector<Expression>& expressions) const;

  std::vector<Error> errors_;
  std::set<std::string, std::less<>> spoilt_;
};

}  // namespace doorbell::plan
