#include "verify/cfg/print_arguments.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "encoder/sass/effects.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "program/target/print_format.h"
#include "program/target/system_function.h"

namespace doorbell::verify {
namespace {

bool MayPrintStrings(const Image& image) {
  const auto prints_string = [](const PrintPiece& piece) {
    return piece.conversion && piece.conversion->type == 's';
  };
  return image.system_calls.contains(SystemFunction::kPrintf) &&
         std::ranges::any_of(image.string_literals, [&](uint64_t start) {
           return std::ranges::any_of(ParsePrintFormat(LiteralAt(image, start).value_or("")),
                                      prints_string);
         });
}

}  // namespace

std::optional<std::string_view> LiteralAt(const Image& image, uint64_t start, int64_t skipped) {
  if (!image.string_literals.contains(start) || start >= image.globals.size()) return std::nullopt;
  const std::string_view rest = AsText(image.globals.get()).substr(start);
  const size_t length = rest.find('\0');
  if (length == std::string_view::npos || skipped < 0 || std::cmp_greater(skipped, length)) {
    return std::nullopt;
  }
  return rest.substr(skipped, length - skipped);
}

std::vector<size_t> StoresBefore(const Kernel& kernel, size_t call) {
  size_t first = 0;  // After it, no jump lands on the way to the call.
  for (size_t from = 0; from < kernel.code.size(); ++from) {
    for (const size_t to : kernel.successors[from]) {
      if (to != from + 1 && to <= call) first = std::max(first, to);
    }
  }
  std::vector<size_t> stores;
  for (size_t at = call; at-- > first && kernel.code[at] && !sass::Jumps(kernel.code[at]->op);) {
    const sass::Instruction& in = *kernel.code[at];
    const std::optional<sass::MemoryUse> use = sass::MemoryUseOf(in);
    if (!use || use->touch == sass::Touch::kRead) continue;
    if (use->space == sass::Space::kGeneric) break;
    if (use->space != sass::Space::kLocal) continue;
    if (in.guard != sass::kPt) break;
    stores.push_back(at);
  }
  return stores;
}

std::set<size_t> StoresOfPrintArguments(const Kernel& kernel) {
  std::set<size_t> stores;
  if (!MayPrintStrings(kernel.image)) return stores;
  for (size_t at = 0; at < kernel.code.size(); ++at) {
    if (!kernel.code[at] || !sass::CallsOutside(*kernel.code[at])) continue;
    for (const size_t store : StoresBefore(kernel, at)) stores.insert(store);
  }
  return stores;
}

}  // namespace doorbell::verify
