// The functions that a kernel may call and that the driver supplies. A cubin names them as
// undefined symbols. Where a driver would write one's address, in a constant bank or in a CALL.ABS,
// the cubin reader writes SystemAddress, which the simulator and the verifier know:
//
//   LDC.64 R2, c[0x4][0x8]   the bank holds SystemAddress(SystemFunction::kPrintf)
//   LEPC R20, next           the return address
//   CALL.ABS.NOINC R2        the arguments start at R4
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace doorbell {

enum class SystemFunction : uint8_t { kPrintf, kAssertFail, kMalloc, kFree };

inline constexpr std::array kSystemFunctions = {SystemFunction::kPrintf,
                                                SystemFunction::kAssertFail,
                                                SystemFunction::kMalloc, SystemFunction::kFree};

constexpr std::string_view SymbolOf(SystemFunction function) {
  constexpr std::array kSymbols = {"vprintf", "__assertfail", "malloc", "free"};
  return kSymbols[static_cast<size_t>(function)];
}

// It lies past the end of any kernel's code.
constexpr uint64_t SystemAddress(SystemFunction function) {
  return 0x7fff'0000 + 0x10 * static_cast<uint64_t>(function);
}

constexpr std::optional<SystemFunction> SystemFunctionNamed(std::string_view symbol) {
  for (const SystemFunction function : kSystemFunctions) {
    if (SymbolOf(function) == symbol) return function;
  }
  return std::nullopt;
}

constexpr std::optional<SystemFunction> SystemFunctionAt(uint64_t address) {
  for (const SystemFunction function : kSystemFunctions) {
    if (SystemAddress(function) == address) return function;
  }
  return std::nullopt;
}

}  // namespace doorbell
