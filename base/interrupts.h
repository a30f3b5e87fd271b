// Defers Ctrl-C and similar signals until child processes and temporary files are cleared away.
//
//   const InterruptGuard guard;      // First, so that it goes last.
//   const ScratchDirectory scratch;
//   while (Work()) ThrowIfInterrupted();
//
// The exception removes the directory, and then the guard lets the signal end the process.
#pragma once

namespace doorbell {

// While any guard lives, SIGINT, SIGTERM, SIGHUP and SIGQUIT are only noted, and the last guard to
// be destroyed sends the signal again. A signal that the program ignores or handles itself is left
// alone.
class InterruptGuard {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard();
};

bool IsInterrupted();
// Throws Error if a guard has noted a signal.
void ThrowIfInterrupted();

}  // namespace doorbell
