// The format of a kernel's printf, and where its values lie. The kernel passes them in one block,
// each aligned to its size. So "%s: %-8.3f\n" has three pieces:
//
//   text    conversion            value
//   ""      %s                    8 bytes at 0
//   ": "    %-8.3f                8 bytes at 8
//   "\n"    none
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace doorbell {

// %[flags][width][.precision][size]type
struct PrintConversion {
  // A width or a precision. For a `*` it is an int in the block, at `offset`.
  struct Number {
    int written = 0;
    std::optional<uint32_t> offset;
  };

  std::string flags;
  Number width;
  std::optional<Number> precision;
  std::string size;  // Such as "h" or "ll".
  char type = 'd';
  uint32_t offset = 0;  // Of the value, in the block.
  uint32_t bytes = 4;
};

struct PrintPiece {
  std::string text;  // What comes before the conversion.
  std::optional<PrintConversion> conversion;
};

// As in CUDA, a conversion stays text if its type is unknown, or if it needs a 33rd argument.
std::vector<PrintPiece> ParsePrintFormat(std::string_view format);

}  // namespace doorbell
