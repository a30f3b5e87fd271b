#include "encoder/cubin/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>

#include "base/diagnostic.h"

namespace doorbell::cubin {
namespace {

constexpr size_t kOutputLimit = 1 << 20;

// In a process group of its own. Returns an errno.
int Spawn(std::vector<std::string> command, const std::string& directory, int output, pid_t& pid) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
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
      posix_spawn(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

Finished RunProcess(const std::vector<std::string>& command, const std::string& directory,
                    std::chrono::seconds limit) {
  const auto deadline = std::chrono::steady_clock::now() + limit;
  std::array<int, 2> ends = {-1, -1};
  pid_t pid = 0;
  const int error =
      pipe2(ends.data(), O_CLOEXEC) != 0 ? errno : Spawn(command, directory, ends[1], pid);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    throw Error(fmt::format("cannot run {}: {}", command[0], std::strerror(error)), "NVCC");
  }

  Finished finished;
  int status = -1;
  bool open = true;
  bool late = false;
  while (!late && (open || waitpid(pid, &status, WNOHANG) == 0)) {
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
    late = std::chrono::steady_clock::now() > deadline;
  }
  close(ends[0]);
  if (late) {
    kill(-pid, SIGKILL);
    waitpid(pid, nullptr, 0);
    throw Error(fmt::format("{} was stopped after {} seconds", command[0], limit.count()), "NVCC");
  }
  finished.succeeded = status == 0;
  return finished;
}

}  // namespace doorbell::cubin
