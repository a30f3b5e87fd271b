#include "program/target/print_format.h"

#include <charconv>
#include <climits>

#include "base/bytes.h"

namespace doorbell {
namespace {

constexpr int kMostPrintArguments = 32;

// Reads conversions, and lays out their arguments.
struct FormatCursor {
  std::string_view TakeAny(std::string_view characters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(characters));
    rest.remove_prefix(taken.size());
    return taken;
  }

  bool Take(char character) {
    if (!rest.starts_with(character)) return false;
    rest.remove_prefix(1);
    return true;
  }

  uint32_t Place(uint32_t bytes) {
    ++arguments;
    const uint32_t offset = AlignUp(block_bytes, bytes);
    block_bytes = offset + bytes;
    return offset;
  }

  PrintConversion::Number TakeNumber() {
    if (Take('*')) return {.offset = Place(sizeof(int32_t))};
    const std::string_view digits = TakeAny("0123456789");
    int number = digits.empty() ? 0 : INT_MAX;  // It stays so if the digits overflow.
    std::from_chars(digits.data(), digits.data() + digits.size(), number);
    return {number};
  }

  // From just after the percent sign.
  std::optional<PrintConversion> TakeConversion() {
    PrintConversion conversion{.flags = std::string(TakeAny("#0+- "))};
    conversion.width = TakeNumber();
    if (Take('.')) conversion.precision = TakeNumber();
    conversion.size = TakeAny("hlzjt");
    const std::string_view from_type = rest;
    const bool is_integer = !TakeAny("cdiouxX").empty();
    if (!is_integer && TakeAny("pseEfFgGaA").empty()) return std::nullopt;
    conversion.type = from_type[0];
    rest = from_type.substr(1);
    const bool is_long = conversion.size.find_first_not_of('h') != std::string::npos;
    conversion.bytes = !is_integer || (is_long && conversion.type != 'c') ? 8 : 4;
    conversion.offset = Place(conversion.bytes);
    if (arguments > kMostPrintArguments) return std::nullopt;
    return conversion;
  }

  std::string_view rest;
  uint32_t block_bytes = 0;
  int arguments = 0;
};

}  // namespace

std::vector<PrintPiece> ParsePrintFormat(std::string_view format) {
  std::vector<PrintPiece> pieces(1);
  for (FormatCursor cursor{format}; !cursor.rest.empty();) {
    const char character = cursor.rest[0];
    cursor.rest.remove_prefix(1);
    FormatCursor ahead = cursor;
    if (character == '%' && !cursor.Take('%')) pieces.back().conversion = ahead.TakeConversion();
    if (pieces.back().conversion) {
      pieces.emplace_back();
      cursor = ahead;
    } else {
      pieces.back().text += character;
    }
  }
  return pieces;
}

}  // namespace doorbell
