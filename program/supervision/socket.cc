#include "program/supervision/socket.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <span>

#include "base/bytes.h"
#include "base/diagnostic.h"

namespace doorbell::supervision {
namespace {

[[noreturn]] void FailOnSocket(int error) {
  throw Error(
      fmt::format("the socket between the program and doorbell failed: {}", std::strerror(error)),
      "FILE");
}

// An address holds 107 bytes of path, which a test runner's temporary directory may pass. So the
// directory is named by a descriptor.
void UseAddress(const std::string& directory, int descriptor,
                int (*use)(int, const sockaddr*, socklen_t)) {
  const int folder = open(directory.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) FailOnSocket(errno);
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/socket", folder).copy(address.sun_path, sizeof address.sun_path);
  int error = EINTR;
  while (error == EINTR) {
    error = use(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0 ? 0 : errno;
  }
  close(folder);
  if (error != 0) FailOnSocket(error);
}

// Returns false if the other end goes first.
bool ReceiveAll(int descriptor, std::span<uint8_t> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = recv(descriptor, bytes.data(), bytes.size(), 0);
    if (count == 0 || (count < 0 && errno == ECONNRESET)) return false;
    if (count < 0 && errno != EINTR) FailOnSocket(errno);
    if (count > 0) bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

Socket::Socket(int descriptor) : descriptor_(descriptor) {
  if (descriptor < 0) FailOnSocket(errno);
}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

Socket Socket::Listen(const std::string& directory) {
  Socket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  UseAddress(directory, made.descriptor_, bind);
  if (listen(made.descriptor_, SOMAXCONN) != 0) FailOnSocket(errno);
  return made;
}

Socket Socket::Connect(const std::string& directory) {
  Socket made(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  UseAddress(directory, made.descriptor_, connect);
  return made;
}

std::optional<Socket> Socket::Accept() const {
  const int accepted = TEMP_FAILURE_RETRY(accept4(descriptor_, nullptr, nullptr, SOCK_CLOEXEC));
  if (accepted < 0 && errno == EINVAL) return std::nullopt;
  return Socket(accepted);
}

void Socket::Send(const Message& message) const {
  Bytes bytes = Encode(message);
  const auto size = static_cast<uint32_t>(bytes.size());
  bytes.insert(bytes.begin(), sizeof size, 0);
  Store(bytes.data(), size);
  for (ByteView rest = bytes; !rest.empty();) {
    const ssize_t count = send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) FailOnSocket(errno);
    if (count > 0) rest = rest.subspan(count);
  }
}

std::optional<Message> Socket::Receive() const {
  Bytes bytes(sizeof(uint32_t));
  if (!ReceiveAll(descriptor_, bytes)) return std::nullopt;
  bytes.resize(Load<uint32_t>(bytes.data()));
  if (!ReceiveAll(descriptor_, bytes)) return std::nullopt;
  return Decode(bytes);
}

void Socket::Shut() const { shutdown(descriptor_, SHUT_RDWR); }

}  // namespace doorbell::supervision
