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
  // Records the error. If it is a LIMIT, or there are now kMistakeLimit errors, throws them all.
  void Add(const Error& error);
  // Marks a name whose declaration failed. A statement that uses it would only echo that error.
  void Spoil(std::string_view name) { spoilt_.emplace(name); }
  // Whether the sentence uses a spoilt name. The statements in its blocks are not looked at.
  bool IsSpoilt(const Sentence& sentence) const;

  // If there are errors, throws the first in source order, with the rest as its later().
  void ThrowAny() const;

 private:
  bool Mentions(const std::vector<Expression>& expressions) const;

  std::vector<Error> errors_;
  std::set<std::string, std::less<>> spoilt_;
};

}  // namespace doorbell::plan
