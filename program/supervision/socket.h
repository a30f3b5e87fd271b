// Carries messages between a program and its supervisor, over a Unix socket in a private directory.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "program/supervision/messages.h"

namespace doorbell::supervision {

// All that can fail throws Error.
class Socket {
 public:
  static Socket Listen(const std::string& directory);
  static Socket Connect(const std::string& directory);

  Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  // Waits for the next connection. After Shut, it gives those that were waiting, and then nothing.
  std::optional<Socket> Accept() const;

  void Send(const Message& message) const;
  // Nothing once the other end has gone, or after Shut once all that was sent has been received.
  std::optional<Message> Receive() const;

  // Any thread may call it, to end another's wait.
  void Shut() const;

 private:
  explicit Socket(int descriptor);

  int descriptor_;
};

}  // namespace doorbell::supervision
