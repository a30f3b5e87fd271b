#include "sim/exec/system_calls.h"

#include <fmt/format.h>

#include <cstdio>
#include <string>

#include "encoder/sass/instruction.h"
#include "encoder/sass/operands.h"
#include "program/argument.h"
#include "sim/core/fault.h"
#include "sim/core/heap.h"
#include "sim/exec/device_printf.h"
#include "sim/exec/places.h"

namespace doorbell::sim {
namespace {

// One lane's side of a call. Each argument of these functions starts a pair of registers.
struct LaneCall {
  uint32_t& Word(int index) const {
    return (*registers.OwnRowAt(RowOffsetOf(sass::R(sass::kFirstArgumentRegister + index))))[lane];
  }
  uint64_t Argument(int index) const {
    return uint64_t{Word(2 * index + 1)} << 32 | Word(2 * index);
  }
  void Return(uint64_t result) const {
    Word(0) = result;
    Word(1) = result >> 32;
  }

  WarpRegisters& registers;
  int lane;
};

// In CUDA's words. The arguments are the expression, the file, the line and the function.
std::string DescribeFailedAssert(const LaneCall& call, const LoadBytes& load) {
  const auto text = [&](int index) { return LoadString(load, call.Argument(index)); };
  const Row* thread = call.registers.RowAt(kThreadIds);
  return fmt::format("{}:{}: {}: block: [{}], thread: [{},{},{}] Assertion `{}` failed.", text(1),
                     static_cast<uint32_t>(call.Argument(2)), text(3),
                     fmt::join(call.registers.block().id, ","), thread[0][call.lane],
                     thread[1][call.lane], thread[2][call.lane], text(0));
}

}  // namespace

void CallSystemFunction(SystemFunction function, int lane, WarpRegisters& registers,
                        MemoryUnit& memory, const std::function<void(std::string_view)>& print) {
  const LaneCall call{registers, lane};
  const LoadBytes load = [&](uint64_t address, int bytes) {
    return memory.Read(registers, lane, address, bytes);
  };
  switch (function) {
    case SystemFunction::kPrintf: {
      std::string text;
      call.Return(DevicePrintf(load, call.Argument(0), call.Argument(1), text));
      if (print) return print(text);
      std::fwrite(text.data(), 1, text.size(), stdout);
      return;
    }
    case SystemFunction::kAssertFail:
      throw Fault(FaultKind::kAssert, DescribeFailedAssert(call, load));
    case SystemFunction::kMalloc:
      return call.Return(Heap::Of(memory.spaces().global).Allocate(call.Argument(0)));
    case SystemFunction::kFree:
      return Heap::Of(memory.spaces().global).Free(call.Argument(0));
  }
}

}  // namespace doorbell::sim
