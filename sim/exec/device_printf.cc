#include "sim/exec/device_printf.h"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "program/target/print_format.h"
#include "sim/core/fault.h"

namespace doorbell::sim {
namespace {

void ExpectRoomToPrint(int64_t bytes) {
  if (bytes <= static_cast<int64_t>(kPrintLimit)) return;
  throw Fault(FaultKind::kLimit, fmt::format("it prints more than {} bytes", kPrintLimit));
}

// One conversion, with its width and precision as numbers. A negative precision is none.
struct HostConversion {
  template <typename Value>
  std::string Of(std::string_view size, char type, Value value) const {
    const std::string spec = fmt::format("%{}*.*{}{}", flags, size, type);
    std::string text(std::snprintf(nullptr, 0, spec.c_str(), width, precision, value), '\0');
    std::snprintf(text.data(), text.size() + 1, spec.c_str(), width, precision, value);
    return text;
  }

  std::string_view flags;
  int width;
  int precision;
};

std::string Formatted(const PrintConversion& conversion, const LoadBytes& load, uint64_t block) {
  const auto number = [&](const PrintConversion::Number& given) {
    return given.offset ? static_cast<int32_t>(load(block + *given.offset, 4)) : given.written;
  };
  const HostConversion host{conversion.flags, number(conversion.width),
                            conversion.precision ? number(*conversion.precision) : -1};
  const char type = conversion.type;
  ExpectRoomToPrint(std::abs(int64_t{host.width}));
  if (type != 's') ExpectRoomToPrint(host.precision);
  const uint64_t bits = load(block + conversion.offset, static_cast<int>(conversion.bytes));
  if (type == 's') {
    const size_t most = host.precision < 0 ? SIZE_MAX : host.precision;
    return host.Of("", type, bits == 0 ? "(null)" : LoadString(load, bits, most).c_str());
  }
  if (type == 'p') return host.Of("", type, std::bit_cast<void*>(bits));
  if (type == 'c') return host.Of("", type, static_cast<int>(bits));
  if (std::string_view("diouxX").find(type) == std::string_view::npos) {
    return host.Of("", type, std::bit_cast<double>(bits));
  }
  if (conversion.bytes == 8) return host.Of("l", type, bits);
  return host.Of(conversion.size.substr(0, 2), type, static_cast<int>(bits));
}

}  // namespace

std::string LoadString(const LoadBytes& load, uint64_t address, size_t most) {
  std::string text;
  while (text.size() < most) {
    const auto character = static_cast<char>(load(address + text.size(), 1));
    if (character == '\0') break;
    text += character;
  }
  return text;
}

int DevicePrintf(const LoadBytes& load, uint64_t format, uint64_t arguments, std::string& text) {
  if (format == 0) return -1;
  int count = 0;
  for (const auto& [before, conversion] : ParsePrintFormat(LoadString(load, format))) {
    text += before;
    if (conversion) {
      text += Formatted(*conversion, load, arguments);
      count += 1 + (conversion->width.offset ? 1 : 0) +
               (conversion->precision && conversion->precision->offset ? 1 : 0);
    }
    ExpectRoomToPrint(std::ssize(text));
  }
  return count;
}

}  // namespace doorbell::sim
