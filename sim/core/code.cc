#include "sim/core/code.h"

#include "encoder/sass/codec.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/guesses.h"
#include "encoder/sass/operands.h"
#include "encoder/sass/printer.h"

namespace doorbell::sim {

Code::Code(const Build& build)
    : build(build), instructions(sass::DecodeAll(build.program, *build.manifest.target)) {
  for (std::optional<sass::Instruction>& in : instructions) {
    if (!in) continue;
    if (sass::AsksForReservedSharedMemory(*in, *build.manifest.target)) {
      uses_reserve = true;
    } else if (!sass::IsModelled(*in, *build.manifest.target)) {
      in.reset();
    }
  }
  const sass::Code& code = instructions;
  const auto successors = sass::Successors(code);
  const std::vector<uint8_t> live = sass::LiveResultWords(code, successors);
  const std::vector<sass::SpareRole> roles = sass::FindSpareRoles(code, successors, live);
  const std::vector<WaitRole> waits = FindWaitRoles(code);
  for (size_t at = 0; at < code.size(); ++at) {
    slots.push_back({code[at],
                     code[at] ? static_cast<uint32_t>(sass::RegistersNeeded(*code[at])) : 0,
                     static_cast<uint8_t>(live[at] & ~roles[at].loads),
                     sass::AtomicAfterLoad(code, at).has_value(), roles[at],
                     sass::GuessesForSwap(code, at), waits[at]});
  }
}

std::string Code::Describe(int64_t at, int64_t entry) const {
  // It wraps, since a BRX can go anywhere.
  const auto offset = static_cast<int64_t>(static_cast<uint64_t>(at - entry) * sass::kWordBytes);
  if (at < 0 || at >= std::ssize(slots)) return fmt::format("{:#06x}", offset);
  return sass::DescribeWord(&build.program[at * sass::kWordBytes], offset, *build.manifest.target);
}

}  // namespace doorbell::sim
