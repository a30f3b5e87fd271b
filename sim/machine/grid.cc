#include "sim/machine/grid.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <exception>
#include <list>
#include <mutex>
#include <thread>

#include "base/bytes.h"
#include "base/parallel.h"
#include "encoder/sass/flow.h"
#include "encoder/sass/instruction.h"
#include "program/target/system_function.h"
#include "program/target/target.h"
#include "sim/core/fault.h"
#include "sim/exec/profiler.h"
#include "sim/machine/block.h"
#include "sim/machine/group_memory.h"
#include "sim/machine/warp.h"

namespace doorbell::sim {
namespace {

// In warp instructions: what a thread takes on at a time, and the least that is worth starting one.
constexpr uint64_t kBatch = 1 << 14;
constexpr uint64_t kLeastShare = 1 << 16;
// For a run with a budget: what starting a block counts as, and the most that are run in order.
constexpr uint64_t kBlockCost = 32;
constexpr uint64_t kSmallGrid = 16;

// Whether the code or a constant bank has the address of printf. A kernel that only asserts counts
// too if another of its module prints, since they share their banks.
bool MayPrint(const Routine& routine, const submit::Banks& banks) {
  constexpr uint64_t kPrintf = SystemAddress(SystemFunction::kPrintf);
  bool calls_pointer = false;
  for (const Step& step : routine.steps()) {
    if (step.instruction == nullptr || !sass::CallsOutside(*step.instruction)) continue;
    if (step.instruction->distance == kPrintf) return true;
    calls_pointer |= step.instruction->a.kind != sass::Operand::Kind::kNone;
  }
  return calls_pointer && std::ranges::any_of(banks, [](ByteView bank) {
           for (size_t at = 0; at + sizeof kPrintf <= bank.size(); at += sizeof kPrintf) {
             if (Load<uint64_t>(&bank[at]) == kPrintf) return true;
           }
           return false;
         });
}

uint64_t CountBlocks(const Dim3& grid) { return uint64_t{grid[0]} * grid[1] * grid[2]; }

Dim3 IdOfBlock(const Dim3& grid, uint64_t number) {
  const uint64_t row = number / grid[0];
  return {static_cast<uint32_t>(number % grid[0]), static_cast<uint32_t>(row % grid[1]),
          static_cast<uint32_t>(row / grid[1])};
}

// Hands out blocks in order. Of those that fail, the first is the one that counts, as it would be
// with one thread.
class Grid {
 public:
  explicit Grid(const GridRun& run)
      : run_(run),
        routine_(run.routines.At(run.qmd.program_address)),
        size_(run.qmd.geometry.grid),
        end_(CountBlocks(size_)) {}

  uint64_t Run() {
    Block block(run_, routine_);
    // The first block shows how much work there is.
    RunBatch(block);
    const uint64_t each = std::max<uint64_t>(executed_, 1);
    batch_ = kBatch / each + 1;
    const uint64_t shares = (end_ - std::min(next_, end_)) / (kLeastShare / each + 1);
    {
      std::vector<std::jthread> helpers;
      while (helpers.size() + 1 < shares && helpers.size() + 1 < MostThreads()) {
        helpers.emplace_back([this] { Help(); });
      }
      Work(block);
    }
    if (failure_) std::rethrow_exception(failure_);
    return executed_;
  }

 private:
  // Blocks run in parallel only if they are proved free of races and have no global atomics. The
  // sum that float atomics make, and what any atomic returns, would depend on the order. So
  // would the lines that printf writes.
  uint64_t MostThreads() const {
    static const int kCores = CountCores();
    const bool is_order_free = run_.monitor != nullptr && run_.monitor->checks().is_proved &&
                               run_.conflicts == nullptr && routine_ != nullptr &&
                               !routine_->has_global_atomics() && !MayPrint(*routine_, run_.banks);
    return !is_order_free ? 1 : run_.options.threads > 0 ? run_.options.threads : kCores;
  }

  void Help() {
    try {
      Block block(run_, routine_);
      Work(block);
    } catch (...) {
      Fail(0);
    }
  }

  void Work(Block& block) {
    while (RunBatch(block)) continue;
    if (run_.options.profiler == nullptr) return;
    const std::lock_guard lock(mutex_);
    run_.options.profiler->Add(run_.qmd.site, run_.code, block.counts());
  }

  // Faults gather at a grid's edges, so a run that may not get through it takes the last block
  // second, the second block third, and so on.
  uint64_t RunBlock(Block& block, uint64_t number) const {
    uint64_t* budget = run_.options.budget;
    if (budget == nullptr) return block.Run(IdOfBlock(size_, number));
    if (*budget == 0) throw Fault(FaultKind::kLimit, "the run's budget is spent");
    const uint64_t blocks = CountBlocks(size_);
    if (blocks > kSmallGrid) number = number % 2 == 0 ? number / 2 : blocks - 1 - number / 2;
    const absl::Cleanup charge = [&] {
      *budget -= std::min(*budget, block.executed() + kBlockCost);
    };
    return block.Run(IdOfBlock(size_, number));
  }

  // Returns false if no block was left to run.
  bool RunBatch(Block& block) {
    std::unique_lock lock(mutex_);
    if (next_ >= end_) return false;
    const uint64_t first = next_;
    const uint64_t last = next_ = std::min(first + batch_, end_);
    lock.unlock();
    uint64_t executed = 0;
    uint64_t number = first;
    try {
      for (; number < last; ++number) executed += RunBlock(block, number);
      const std::lock_guard again(mutex_);
      executed_ += executed;
      if (run_.options.progress) run_.options.progress(last - first);
    } catch (...) {
      Fail(std::min(number, last - 1));
    }
    return true;
  }

  // Call it inside a catch block: it keeps the exception if this is the first block to fail.
  void Fail(uint64_t number) {
    const std::lock_guard lock(mutex_);
    if (number >= end_) return;
    end_ = number;
    failure_ = std::current_exception();
  }

  const GridRun& run_;
  const Routine* routine_;
  Dim3 size_;
  uint64_t batch_ = 1;  // In blocks.

  std::mutex mutex_;  // Guards the members below.
  uint64_t end_;      // The number of blocks, or the first block that has failed.
  uint64_t next_ = 0;
  uint64_t executed_ = 0;
  std::exception_ptr failure_;
};

// Keeps all the blocks of a launch alive, and gives each a turn until all have ended. Turns are
// short, so that all blocks leave a grid sync before any reaches the next. A block that left late
// would observe that arrival too, which would hide a race between the two syncs.
uint64_t RunCooperatively(const GridRun& run) {
  const Routine* routine = run.routines.At(run.qmd.program_address);
  const Dim3& grid = run.qmd.geometry.grid;
  const Target& target = *run.code.build.manifest.target;
  if (CountBlocks(grid) > uint64_t{target.max_sms} * target.max_resident_blocks) {
    throw Fault(FaultKind::kBadSubmission, "no GPU can keep so many blocks alive at once");
  }
  std::list<Block> blocks;
  do {  // An empty grid is for a Block to refuse.
    const size_t number = blocks.size();
    blocks.emplace_back(run, routine, number).Begin(IdOfBlock(grid, number));
  } while (blocks.size() < CountBlocks(grid));

  uint64_t executed = 0;
  uint64_t last_work = 0;
  while (!blocks.empty()) {
    for (auto block = blocks.begin(); block != blocks.end();) {
      const uint64_t before = block->executed();
      const Turn turn = block->Continue();
      executed += block->executed() - before;
      if (turn != Turn::kWaited) last_work = executed;
      if (executed - last_work > kWaitBudget) block->FailWaiting();
      if (turn != Turn::kIdle) {
        ++block;
        continue;
      }
      if (Profiler* profiler = run.options.profiler) {
        profiler->Add(run.qmd.site, run.code, block->counts());
      }
      if (run.options.progress) run.options.progress(1);
      block = blocks.erase(block);
    }
  }
  return executed;
}

}  // namespace

uint64_t RunGrid(const GridRun& run) {
  const GroupMemory group_memory(run);
  return run.options.is_cooperative ? RunCooperatively(group_memory.run())
                                    : Grid(group_memory.run()).Run();
}

}  // namespace doorbell::sim
