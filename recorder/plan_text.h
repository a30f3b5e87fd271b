// How names, numbers and long lines are written in a plan.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "base/element_type.h"

namespace doorbell::recorder {

// Gives out names that a plan may declare, each once.
class NamePool {
 public:
  // `wanted`, less what a name cannot hold. If that is taken or is a word of the language, it gets
  // a number, as in "x_2".
  std::string Claim(std::string_view wanted);

 private:
  std::set<std::string> taken_;
};

// The shortest text that a plan reads back as these very bits. Nothing for a NaN.
std::optional<std::string> NumberText(uint64_t bits, ElementType type);

// Whether the bits are likelier to be a float of that type than an integer.
bool LooksLikeFloat(uint64_t bits, ElementType type);

// Throws Error if the text has a control character.
std::string Quoted(std::string_view text);

// "# text", cut to the width of a line.
std::string CommentLine(std::string_view text);

// Indents a statement by `depth` blocks, and breaks it after commas where it is too wide.
std::string Wrapped(std::string_view statement, size_t depth = 0);

}  // namespace doorbell::recorder
