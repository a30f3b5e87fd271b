// A plan as it is written, before names and types are settled.
#pragma once

#include <vector>

#include "plan/lexer.h"

namespace doorbell::plan {

struct Expression {
  enum class Kind {
    kNumber,
    kName,
    kOperator,  // With one operand or two.
    kCall,
    kKeyword,  // name = operand, among a call's arguments.
    kIndex,    // The slice, then its indices.
    kRange,
    kView,  // The slice, then a kType.
    kType,  // The element type's name, with the dimensions as operands.
    kList,
  };

  Kind kind;
  Token token;  // The literal, name or operator.
  std::vector<Expression> operands;
  Location start;
  std::string_view text;  // As written, as far as the end of its first line.
  int depth = 0;
};

struct Sentence {
  enum class Kind {
    kTarget,
    kConst,    // parts: the value
    kLet,      // parts: the value
    kBuffer,   // parts: the type, then a static's values
    kRequire,  // parts: the condition
    kFor,      // parts: begin, end, then any step
    kIf,       // parts: the condition
    kLaunch,   // parts: the call
  };

  Kind kind;
  Token keyword;
  Token name;
  std::vector<Expression> parts;
  std::vector<Sentence> body;
  std::vector<Sentence> otherwise;
};

}  // namespace doorbell::plan
