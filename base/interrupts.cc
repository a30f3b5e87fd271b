#include "base/interrupts.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <mutex>

#include "base/diagnostic.h"

namespace doorbell {
namespace {

using Handler = void (*)(int);

std::atomic<int> noted_signal = 0;
std::mutex guards_mutex;
int live_guards = 0;

void Note(int number) { noted_signal = number; }

void ReplaceHandlers(Handler from, Handler to) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != from) continue;
    action.sa_handler = to;
    action.sa_flags = 0;  // No SA_RESTART: a call that waits must give up.
    sigaction(number, &action, nullptr);
  }
}

}  // namespace

InterruptGuard::InterruptGuard() {
  const std::lock_guard lock(guards_mutex);
  if (live_guards++ == 0) ReplaceHandlers(SIG_DFL, Note);
}

InterruptGuard::~InterruptGuard() {
  const std::lock_guard lock(guards_mutex);
  if (--live_guards > 0) return;
  ReplaceHandlers(Note, SIG_DFL);
  if (const int number = noted_signal.exchange(0)) kill(getpid(), number);
}

bool IsInterrupted() { return noted_signal != 0; }

void ThrowIfInterrupted() {
  if (IsInterrupted()) throw Error("interrupted by a signal", "INTERRUPTED");
}

}  // namespace doorbell
