#include "encoder/cubin/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>

#include "base/diagnostic.h"
#include "base/interrupts.h"

namespace doorbell::cubin {
namespace {

constexpr size_t kOutputLimit = 1 << 20;

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

// In a process group of its own. Returns an errno.
int Spawn(Words command, Words environment, const std::string& directory, int output, pid_t& pid) {
  const std::vector<char*> arguments = ArgumentVector(command);
  const std::vector<char*> variables = ArgumentVector(environment);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addchdir_np(&actions, directory.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error =
      posix_spawn(&pid, arguments[0], &actions, &attributes, arguments.data(), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// Kills the group, and waits for its members to be gone, which their closing `output` shows.
void KillGroup(pid_t leader, int output) {
  kill(-leader, SIGKILL);
  pollfd hung_up{output, 0};
  poll(&hung_up, 1, 1000);
  waitpid(leader, nullptr, 0);
}

// How the go-between of RunUnnoticed exits.
enum GoBetweenStatus : uint8_t { kCommandSucceeded, kCommandFailed, kCannotStart, kOutOfTime };

constexpr const char* kOutputFile = "output.txt";

// Runs in a copy of a process that may have had other threads, so it allocates nothing and takes no
// lock. All signals are blocked.
GoBetweenStatus GoBetween(char* const* arguments, const char* directory, timespec limit) {
  signal(SIGCHLD, SIG_DFL);
  if (chdir(directory) != 0) return kCannotStart;
  const int output = open(kOutputFile, O_WRONLY | O_CREAT, 0600);
  if (dup2(output, STDOUT_FILENO) < 0 || dup2(output, STDERR_FILENO) < 0) return kCannotStart;
  closefrom(STDERR_FILENO + 1);  // Or the program's pipes would stay open meanwhile.

  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  if (posix_spawn(&pid, arguments[0], nullptr, &attributes, arguments, environ) != 0) {
    return kCannotStart;
  }
  sigaddset(&signals, SIGCHLD);
  int status = -1;
  while (waitpid(pid, &status, WNOHANG) == 0) {
    if (sigtimedwait(&signals, nullptr, &limit) >= 0 || errno != EAGAIN) continue;
    kill(pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    return kOutOfTime;
  }
  return status == 0 ? kCommandSucceeded : kCommandFailed;
}

}  // namespace

Finished RunProcess(const Words& command, const std::string& directory, std::chrono::seconds limit,
                    const EnvironmentSettings& settings) {
  // The terminal's Ctrl-C does not reach the child's group.
  const InterruptGuard guard;
  std::array<int, 2> ends = {-1, -1};
  pid_t pid = 0;
  const int error = pipe2(ends.data(), O_CLOEXEC) != 0
                        ? errno
                        : Spawn(command, EnvironmentWith(settings), directory, ends[1], pid);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)), "NVCC");
  }

  Finished finished;
  int status = -1;
  bool open = true;
  Clock::duration spent{};
  while (open || waitpid(pid, &status, WNOHANG) == 0) {
    if (spent > limit || IsInterrupted()) {
      KillGroup(pid, ends[0]);
      close(ends[0]);
      ThrowIfInterrupted();
      throw Error(fmt::format("{} was stopped after {} seconds", command[0], limit.count()),
                  "NVCC");
    }
    const Clock::time_point start = Clock::now();
    // Once the pipe has closed, this only pauses.
    pollfd readable{open ? ends[0] : -1, POLLIN};
    if (poll(&readable, 1, open ? 100 : 1) > 0) {
      std::array<char, 4096> chunk{};
      const ssize_t count = read(ends[0], chunk.data(), chunk.size());
      open = count != 0;
      if (count > 0 && finished.output.size() < kOutputLimit) {
        finished.output.append(chunk.data(), count);
      }
    }
    // A longer wait means that this process was paused, which is no fault of the child's.
    spent += std::min<Clock::duration>(Clock::now() - start, std::chrono::seconds(1));
  }
  close(ends[0]);
  finished.succeeded = status == 0;
  return finished;
}

// A child that is cloned with no exit signal is hidden from wait(), but only until it runs another
// program. So that child is a go-between, which starts the command and waits for it.
Finished RunUnnoticed(const Words& command, const std::string& directory,
                      std::chrono::seconds limit) {
  Words words = command;
  const std::vector<char*> arguments = ArgumentVector(words);
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const auto pid = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (pid == 0) {
    syscall(SYS_exit_group, GoBetween(arguments.data(), directory.c_str(), {limit.count(), 0}));
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);

  int status = W_EXITCODE(kCannotStart, 0);
  if (pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, &status, __WCLONE));
  if (status == W_EXITCODE(kCannotStart, 0)) throw Error("cannot run " + command[0], "NVCC");
  if (status == W_EXITCODE(kOutOfTime, 0)) {
    throw Error(fmt::format("{} was stopped after {} seconds", command[0], limit.count()), "NVCC");
  }
  Finished finished{status == W_EXITCODE(kCommandSucceeded, 0), std::string(kOutputLimit, '\0')};
  std::ifstream output(directory + '/' + kOutputFile);
  finished.output.resize(output.read(finished.output.data(), kOutputLimit).gcount());
  return finished;
}

}  // namespace doorbell::cubin
