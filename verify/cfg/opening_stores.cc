#include "verify/cfg/opening_stores.h"

#include <algorithm>
#include <array>
#include <utility>

#include "encoder/sass/effects.h"
#include "encoder/sass/instruction.h"

namespace doorbell::verify {
namespace {

constexpr uint32_t kFollowedStackBytes = 1024;

bool NamesLocalWindow(const sass::Instruction& in, const Kernel& kernel) {
  return std::ranges::any_of(std::array{in.b, in.c}, [&](const sass::Operand& operand) {
    return operand.kind == sass::Operand::Kind::kConstant && operand.bank == 0 &&
           operand.value / 8 == kernel.target.bank.local_window / 8;
  });
}

}  // namespace

std::set<size_t> OpeningStores(const Kernel& kernel) {
  if (kernel.image.local_bytes == 0 || kernel.image.local_bytes > kFollowedStackBytes) return {};
  std::set<size_t> stores;
  bool has_branched = false;
  for (size_t at = 0; at < kernel.code.size(); ++at) {
    const auto& in = kernel.code[at];
    if (!in) continue;
    if (NamesLocalWindow(*in, kernel)) return {};
    if (in->op == sass::Op::kStl) {
      if (has_branched) return {};
      stores.insert(at);
    }
    has_branched |= sass::ClassOf(in->op) == sass::OpClass::kJump && in->op != sass::Op::kExit;
  }
  // No jump comes back to them.
  for (size_t from = 0; from < kernel.successors.size() && !stores.empty(); ++from) {
    for (const int to : kernel.successors[from]) {
      if (to >= 0 && std::cmp_less_equal(to, std::min(from, *stores.rbegin()))) return {};
    }
  }
  return stores;
}

}  // namespace doorbell::verify
