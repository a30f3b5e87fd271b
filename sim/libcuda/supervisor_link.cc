#include "sim/libcuda/supervisor_link.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <set>
#include <sstream>
#include <string>

#include "base/bytes.h"
#include "program/supervision/socket.h"
#include "sim/libcuda/call.h"

namespace doorbell::libcuda {
namespace {

constexpr int kCouldNotSimulate = 4;

struct Line {
  supervision::Socket socket;
  pid_t process;
  std::set<std::string> cubins_sent;
};

std::string OwnCommand() {
  std::ostringstream words;
  words << std::ifstream("/proc/self/cmdline").rdbuf();
  std::string command = words.str();
  if (!command.empty()) command.pop_back();
  std::ranges::replace(command, '\0', ' ');
  return command;
}

Line& TheLine() {
  // Never destroyed, since programs call the driver while they exit.
  static auto& line = *new std::unique_ptr<Line>;
  // A child that was forked must not speak on its parent's line.
  if (!line || line->process != getpid()) {
    line = std::make_unique<Line>(
        Line{supervision::Socket::Connect(std::getenv(supervision::kDirectoryVariable)), getpid()});
    line->socket.Send(supervision::Hello{OwnCommand()});
  }
  return *line;
}

template <typename Use>
auto OverTheLine(const Use& use) {
  try {
    return use(TheLine());
  } catch (const std::exception& error) {
    Explain(std::string("cannot reach `doorbell exec`, so the program stops: ") + error.what());
    _exit(kCouldNotSimulate);
  }
}

}  // namespace

void Tell(const supervision::Message& message) {
  OverTheLine([&](const Line& line) { line.socket.Send(message); });
}

supervision::LaunchAnswer Ask(const supervision::LaunchQuestion& question, const Bytes& cubin) {
  return OverTheLine([&](Line& line) {
    if (line.cubins_sent.insert(question.cubin_sha256).second) {
      line.socket.Send(supervision::Cubin{question.cubin_sha256, cubin});
    }
    line.socket.Send(question);
    std::optional<supervision::Message> answer = line.socket.Receive();
    if (!answer) throw std::runtime_error("it has ended");
    return std::get<supervision::LaunchAnswer>(std::move(*answer));
  });
}

}  // namespace doorbell::libcuda
