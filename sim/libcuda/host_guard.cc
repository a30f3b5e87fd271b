#include "sim/libcuda/host_guard.h"

#include <fmt/core.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <ucontext.h>

#include <algorithm>
#include <cerrno>
#include <deque>
#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "base/bytes.h"
#include "program/placement.h"
#include "sim/libcuda/allocations.h"
#include "sim/libcuda/findings.h"

namespace doorbell::libcuda {
namespace {

// These keep the cost of raising the guard, and of legal accesses beside guarded bytes, constant.
constexpr size_t kMostGuardedOperations = 256;
constexpr size_t kMostRegionsOfOperation = 1024;
constexpr size_t kMostProtectedRanges = 1024;
constexpr int kMostSteps = 32;
constexpr int kMostStrangeFaults = 1000;

constexpr int kOpen = PROT_READ | PROT_WRITE;
// Of x86-64.
constexpr greg_t kTrapFlag = 0x100;
constexpr greg_t kFaultIsWrite = 2;
constexpr greg_t kSyscallInstructionBytes = 2;
// The si_code of a SIGSYS that announces a system call: SYS_USER_DISPATCH.
constexpr int kAnnouncedSyscall = 2;

struct InFlight {
  OperationPtr operation;
  std::vector<Region> read;
  std::vector<Region> written;
};

struct PageRange {
  Region pages;
  int protection;
};

struct HostGuard {
  std::deque<InFlight> in_flight;
  std::vector<PageRange> raised;  // Later ranges override earlier ones.
  // While `raised` has mixed pages: what takes its place at the next system call.
  std::vector<PageRange> without_mixed;
  bool has_mixed_pages = false;
  bool wants_mixed_pages = false;  // It stays set after that call.
  int steps_left = 0;
  // Pages that are open for one instruction. Only a process with one thread has any.
  std::vector<PageRange> stepping;
  std::map<int, struct sigaction> programs_handlers;
  std::set<std::pair<std::string, bool>> reported;
};

HostGuard& TheGuard() {
  static auto& guard = *new HostGuard;
  return guard;
}

// Linux reads it at each system call of a thread that has asked for them to be announced.
thread_local volatile char syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW;

thread_local bool is_stepping = false;

// While it lives, the driver's own system calls are not announced.
class QuietSyscalls {
 public:
  QuietSyscalls() { syscall_selector = SYSCALL_DISPATCH_FILTER_ALLOW; }
  QuietSyscalls(const QuietSyscalls&) = delete;
  ~QuietSyscalls() {
    errno = errno_before_;
    if (TheGuard().has_mixed_pages) syscall_selector = SYSCALL_DISPATCH_FILTER_BLOCK;
  }

 private:
  int errno_before_ = errno;
};

void Protect(const PageRange& range) {
  mprotect(HostPointer(range.pages.base), range.pages.bytes, range.protection);
}

uint64_t PageOf(uint64_t address) { return address - address % kHostPageBytes; }

// The pages of `bytes`, or only those that hold no other byte that the host may use.
Region PagesOf(Region bytes, bool with_mixed) {
  const Allocation& allocation = *AllocationNear(bytes.base);
  const Region whole = allocation.region;
  const bool is_registered = allocation.kind == MemoryKind::kRegistered;
  const bool ends_allocation = bytes.end() == whole.end();
  uint64_t first = with_mixed ? PageOf(bytes.base) : AlignUp(bytes.base, kHostPageBytes);
  uint64_t end =
      with_mixed || ends_allocation ? AlignUp(bytes.end(), kHostPageBytes) : PageOf(bytes.end());
  // Registered memory may share its outer pages with anything, such as the stack or malloc's lists.
  if (is_registered) {
    first = std::max(first, AlignUp(whole.base, kHostPageBytes));
    end = std::min(end, PageOf(whole.end()));
  }
  return first < end ? Region{first, end - first} : Region{};
}

std::vector<Region> Joined(std::vector<Region> regions) {
  std::ranges::sort(regions, {}, &Region::base);
  std::vector<Region> joined;
  for (const Region& region : regions) {
    if (joined.empty() || region.base > joined.back().end() ||
        AllocationNear(region.base) != AllocationNear(joined.back().base)) {
      joined.push_back(region);
    } else {
      joined.back().bytes = std::max(joined.back().end(), region.end()) - joined.back().base;
    }
  }
  return joined;
}

std::vector<PageRange> RangesToProtect(bool with_mixed) {
  std::vector<Region> touched;
  std::vector<Region> written;
  for (const InFlight& work : TheGuard().in_flight) {
    touched.insert(touched.end(), work.read.begin(), work.read.end());
    touched.insert(touched.end(), work.written.begin(), work.written.end());
    written.insert(written.end(), work.written.begin(), work.written.end());
  }
  std::vector<PageRange> ranges;
  for (const auto& [regions, protection] :
       {std::pair(&touched, PROT_READ), std::pair(&written, PROT_NONE)}) {
    const size_t limit = ranges.size() + kMostProtectedRanges;
    for (const Region& region : Joined(*regions)) {
      const Region pages = PagesOf(region, with_mixed);
      if (pages.bytes == 0 || ranges.size() == limit) continue;
      const bool is_repeat =
          !ranges.empty() && ranges.back().pages == pages && ranges.back().protection == protection;
      if (!is_repeat) ranges.push_back({pages, protection});
    }
  }
  return ranges;
}

bool SameRanges(const std::vector<PageRange>& a, const std::vector<PageRange>& b) {
  return std::ranges::equal(a, b, [](const PageRange& x, const PageRange& y) {
    return x.pages == y.pages && x.protection == y.protection;
  });
}

void Apply(std::vector<PageRange> ranges) {
  HostGuard& guard = TheGuard();
  for (const PageRange& range : guard.raised) Protect({range.pages, kOpen});
  guard.raised = std::move(ranges);
  guard.stepping.clear();
  for (const PageRange& range : guard.raised) Protect(range);
}

// Does what would have happened without the driver.
void PassOn(int signal, siginfo_t* info, void* context) {
  // The program's handler may in turn call the one that it replaced, which was ours.
  constexpr int kPassedOnMark = 0x0d00;
  const struct sigaction handler = TheGuard().programs_handlers[signal];
  const bool is_back = std::exchange(info->si_errno, kPassedOnMark) == kPassedOnMark;
  if (is_back || handler.sa_handler == SIG_DFL || handler.sa_handler == SIG_IGN) {
    ::signal(signal, SIG_DFL);
    raise(signal);
    return;
  }
  if ((handler.sa_flags & SA_RESETHAND) != 0) TheGuard().programs_handlers[signal] = {};
  if ((handler.sa_flags & SA_SIGINFO) != 0) return handler.sa_sigaction(signal, info, context);
  handler.sa_handler(signal);
}

greg_t* RegistersOf(void* context) { return static_cast<ucontext_t*>(context)->uc_mcontext.gregs; }

// Returns whether the access conflicts with work in flight.
bool JudgeAccess(const Allocation& allocation, uint64_t address, bool is_write) {
  const auto holds = [&](const std::vector<Region>& regions) {
    return std::ranges::any_of(regions, [&](const Region& bytes) {
      return bytes.Contains({address, 1});
    });
  };
  for (const InFlight& work : TheGuard().in_flight) {
    const bool writes = holds(work.written);
    if (work.operation->IsRetired() || !(writes || (is_write && holds(work.read)))) continue;
    if (TheGuard().reported.emplace(NameOf(*work.operation), is_write).second) {
      Refute({"order",
              fmt::format("the host {} byte {} of {} before it has waited for {}, which {} it",
                          is_write ? "writes" : "reads", address - allocation.region.base,
                          Describe(allocation), Describe(*work.operation),
                          writes ? "writes" : "reads"),
              Describe(allocation), CulpritOf(*work.operation)});
    }
    return true;
  }
  return false;
}

// Opens the page for an access. After a legal one it is closed again, an instruction later.
// Returns whether the guard had protected it.
bool LetThrough(uint64_t address, bool is_legal, greg_t* registers) {
  HostGuard& guard = TheGuard();
  const Region page{PageOf(address), kHostPageBytes};
  const auto range = std::find_if(guard.raised.rbegin(), guard.raised.rend(),
                                  [&](const PageRange& in) { return in.pages.Contains(page); });
  if (range == guard.raised.rend()) return false;
  Protect({is_legal ? page : range->pages, kOpen});
  if (!is_legal || !guard.has_mixed_pages || guard.steps_left == 0) return true;
  --guard.steps_left;
  guard.stepping.push_back({page, range->protection});
  is_stepping = true;
  registers[REG_EFL] |= kTrapFlag;
  return true;
}

// Returns whether the access may be tried again.
bool HandleFault(uint64_t address, greg_t* registers) {
  const std::lock_guard lock(DriverLock());
  const QuietSyscalls quiet;
  const Allocation* allocation = AllocationNear(address);
  if (allocation == nullptr) return false;
  const bool is_write = (registers[REG_ERR] & kFaultIsWrite) != 0;
  if (allocation->IsHostVisible() && !allocation->is_freed) {
    // Another thread may have lowered the guard since the fault. But if faults keep coming that are
    // not the guard's, the program has protected the page itself.
    thread_local int strange_faults = 0;
    const bool is_guards =
        LetThrough(address, !JudgeAccess(*allocation, address, is_write), registers);
    strange_faults = is_guards ? 0 : (strange_faults + 1) % kMostStrangeFaults;
    return is_guards || strange_faults != 0;
  }
  const std::string name = Describe(*allocation);
  Refute({allocation->is_freed ? "freed" : "bounds",
          fmt::format("the host {} byte {} of {}, which {}", is_write ? "writes" : "reads",
                      static_cast<int64_t>(address - allocation->region.base), name,
                      allocation->is_freed ? "has been freed by " + allocation->freed_by
                                           : "is device memory"),
          name});
  return false;
}

void OnSegmentationFault(int signal, siginfo_t* info, void* context) {
  if (info->si_code == SEGV_ACCERR && HandleFault(AddressOf(info->si_addr), RegistersOf(context))) {
    return;
  }
  PassOn(signal, info, context);
}

void OnStep(int signal, siginfo_t* info, void* context) {
  if (!std::exchange(is_stepping, false)) return PassOn(signal, info, context);
  const QuietSyscalls quiet;
  RegistersOf(context)[REG_EFL] &= ~kTrapFlag;
  for (const PageRange& page : TheGuard().stepping) Protect(page);
  TheGuard().stepping.clear();
}

// Opens the mixed pages, and has the call made again. It may come from within malloc, so nothing
// here allocates.
void OnSyscall(int signal, siginfo_t* info, void* context) {
  if (info->si_code != kAnnouncedSyscall) return PassOn(signal, info, context);
  const QuietSyscalls quiet;
  HostGuard& guard = TheGuard();
  RegistersOf(context)[REG_RIP] -= kSyscallInstructionBytes;
  if (!std::exchange(guard.has_mixed_pages, false)) return;
  for (const PageRange& range : guard.raised) Protect({range.pages, kOpen});
  guard.raised.swap(guard.without_mixed);
  for (const PageRange& range : guard.raised) Protect(range);
}

// The program may have installed a handler of its own since the last time. Returns where handlers
// return to.
uint64_t Install(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction ours = {};
  ours.sa_sigaction = handler;
  ours.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  struct sigaction found = {};
  sigaction(signal, &ours, &found);
  if (found.sa_sigaction != handler) {
    TheGuard().programs_handlers[signal] = found;
    sigaction(signal, nullptr, &found);
  }
  return reinterpret_cast<uintptr_t>(found.sa_restorer);
}

bool CanGuardMixedPages() {
  // The directory has a link for each thread, and two more.
  struct stat threads = {};
  if (stat("/proc/self/task", &threads) != 0 || threads.st_nlink != 3) return false;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (const int signal : {SIGSEGV, SIGTRAP, SIGSYS}) {
    if (sigismember(&blocked, signal) != 0) return false;
  }
  Install(SIGTRAP, OnStep);
  // A return from a handler is a system call too, and is not to be announced.
  constexpr uint64_t kRestorerBytes = 16;
  const uint64_t restorer = Install(SIGSYS, OnSyscall);
  return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, restorer, kRestorerBytes,
               &syscall_selector) == 0;
}

std::vector<Region> GuardableAmong(const std::vector<Region>& regions) {
  std::vector<Region> found;
  for (const Region& region : regions) {
    const Allocation* allocation = AllocationHolding(region);
    if (allocation == nullptr || !allocation->IsHostVisible()) continue;
    // Opening such pages again would make them writable.
    if (allocation->kind == MemoryKind::kRegistered &&
        (allocation->flags & CU_MEMHOSTREGISTER_READ_ONLY) != 0) {
      continue;
    }
    if (found.size() < kMostRegionsOfOperation) found.push_back(region);
  }
  return found;
}

}  // namespace

void CatchHostFaults() {
  if (IsSupervised() && !TheGuard().programs_handlers.contains(SIGSEGV)) {
    Install(SIGSEGV, OnSegmentationFault);
  }
}

void Guard(const OperationPtr& operation, const Footprint& footprint) {
  std::deque<InFlight>& in_flight = TheGuard().in_flight;
  InFlight work{operation, GuardableAmong(footprint.read), GuardableAmong(footprint.written)};
  if (work.read.empty() && work.written.empty()) return;
  if (in_flight.size() == kMostGuardedOperations) in_flight.pop_front();
  in_flight.push_back(std::move(work));
}

void StopGuarding(const Allocation& allocation) {
  LowerGuard();
  const auto is_inside = [&](const Region& bytes) { return allocation.region.Overlaps(bytes); };
  for (InFlight& work : TheGuard().in_flight) {
    std::erase_if(work.read, is_inside);
    std::erase_if(work.written, is_inside);
  }
  RaiseGuard();
}

void RaiseGuard() {
  HostGuard& guard = TheGuard();
  const size_t retired = std::erase_if(
      guard.in_flight, [](const InFlight& work) { return work.operation->IsRetired(); });
  if (guard.in_flight.empty()) return LowerGuard();
  const bool lacks_mixed_pages = guard.wants_mixed_pages && !guard.has_mixed_pages;
  if (retired == 0 && !guard.raised.empty() && !lacks_mixed_pages) return;
  const QuietSyscalls quiet;
  Install(SIGSEGV, OnSegmentationFault);
  std::vector<PageRange> with_mixed = RangesToProtect(/*with_mixed=*/true);
  guard.without_mixed = RangesToProtect(/*with_mixed=*/false);
  guard.has_mixed_pages = !SameRanges(with_mixed, guard.without_mixed) && CanGuardMixedPages();
  guard.wants_mixed_pages = guard.has_mixed_pages;
  guard.steps_left = kMostSteps;
  Apply(guard.has_mixed_pages ? std::move(with_mixed) : guard.without_mixed);
}

void LowerGuard() {
  const QuietSyscalls quiet;
  TheGuard().has_mixed_pages = false;
  Apply({});
}

}  // namespace doorbell::libcuda
