#include "verify/launch/launch_limits.h"

#include "base/element_type.h"
#include "base/int.h"
#include "encoder/submit/local_memory.h"
#include "program/argument.h"
#include "program/buffer.h"
#include "program/expr/expr.h"
#include "program/obligation_kind.h"
#include "program/target/image.h"
#include "program/target/target.h"
#include "program/verdict.h"
#include "verify/ledger/place.h"
#include "verify/ledger/proof.h"

namespace doorbell::verify {
namespace {

struct Limit {
  std::string what;
  Int value;
  Interval allowed;
};

// Of the card that has most: an RTX A6000 or an A40, and a GH200.
Int LargestMemory(const Target& target) {
  static const std::map<int, int> kGibibytes = {{kSm86.sm, 48}, {kSm90.sm, 144}};
  return Int(kGibibytes.at(target.sm)) * Int::Pow2(30);
}

std::vector<Limit> LimitsOf(const Kernel& kernel, const LaunchInputs& launch) {
  const Target& target = kernel.target;
  const Image& image = kernel.image;
  std::vector<Limit> limits;
  Int threads = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    limits.push_back(
        {fmt::format("block.{}", "xyz"[axis]), launch.block[axis], {1, target.max_block[axis]}});
    if (image.required_block) {
      const uint32_t required = (*image.required_block)[axis];
      limits.back().allowed = {required, std::min(required, target.max_block[axis])};
    }
    threads *= std::clamp<Int>(launch.block[axis], 0, UINT32_MAX);
  }
  // Registers are given out 256 to a warp at a time, and to four warps at once.
  const Int block_registers =
      CeilDiv(Int(image.registers) * kWarpSize, 256) * 256 * CeilDiv(threads, 4 * kWarpSize) * 4;
  limits.push_back({"the number of threads in a block",
                    threads,
                    {1, std::min(target.max_threads, image.max_threads.value_or(UINT32_MAX))}});
  limits.push_back({"the register count",
                    image.registers,
                    {kernel.registers_needed, target.max_registers_per_thread}});
  limits.push_back({"the number of registers for a block",
                    block_registers,
                    {0, target.max_registers_per_block}});
  limits.push_back(
      {"the number of barriers", image.barriers, {kernel.barriers_needed, target.max_barriers}});
  limits.push_back({"the size of dynamic shared memory",
                    launch.dynamic_shared_bytes,
                    {0, target.max_shared_bytes}});
  limits.push_back({"the size of static and dynamic shared memory",
                    launch.dynamic_shared_bytes + image.shared_bytes,
                    {0, target.max_shared_bytes}});
  limits.push_back(
      {"the size of the parameters", image.parameter_bytes, {0, target.max_parameter_bytes}});
  limits.push_back({"the size of the stack", image.local_bytes, {0, kMaxLocalBytes}});
  Int free_from = 0;
  for (const Argument& argument : launch.arguments) {
    if (argument.bound && argument.bound->named) continue;  // It is not passed.
    const int size = SizeOf(argument.type);
    limits.push_back({"the position of " + argument.name,
                      argument.position,
                      {free_from, Int(image.parameter_bytes) - size}});
    limits.push_back({"the misalignment of " + argument.name, argument.position % size, {0, 0}});
    free_from = Int(argument.position) + size;
  }
  return limits;
}

}  // namespace

Result CheckLaunchLimits(const Kernel& kernel, const LaunchInputs& launch, Solver& solver) {
  for (const auto& [what, value, allowed] : LimitsOf(kernel, launch)) {
    if (allowed.Contains(value)) continue;
    return Result::Refuted(fmt::format("{} is {}, but {} needs it to be from {} to {}", what, value,
                                       kernel.image.name, allowed.least, allowed.most));
  }
  const Target& target = kernel.target;
  if (const Int bytes = submit::LocalMemoryBytes(target, kernel.image.local_bytes);
      bytes > LargestMemory(target)) {
    return Result::Refuted(
        fmt::format("{} has a stack of {} bytes, which takes {} for all the threads that {} SMs "
                    "can hold, however small the launch, and no {} card has more than {}",
                    kernel.image.name, kernel.image.local_bytes, bytes, target.max_sms, target.name,
                    LargestMemory(target)));
  }
  Proof proof(ObligationKind::kLaunch,
              {All({launch.iterations.reached, IsSent(launch.grid)}), launch.iterations.order},
              solver);
  for (size_t axis = 0; axis < 3; ++axis) {
    const uint32_t most = target.max_grid[axis];
    proof.Decide(Not(Between(1, launch.grid[axis], most)), [&](const Assignment& values) {
      return fmt::format("grid.{} is {}, but {} needs it to be from 1 to {}", "xyz"[axis],
                         launch.grid[axis].Evaluate(values), kernel.image.name, most);
    });
  }
  for (const Argument& argument : launch.arguments) {
    if (argument.bound) continue;
    const Interval range = RangeOf(argument.type);
    proof.Decide(Not(Between(range.least, argument.value, range.most)),
                 [&](const Assignment& values) {
                   return fmt::format("{} = {} does not fit in {}", argument.name,
                                      argument.value.Evaluate(values), NameOf(argument.type));
                 });
  }
  return proof.Conclude();
}

}  // namespace doorbell::verify
