// Listens to the simulated driver in each process of a command, and proves what it asks.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "program/supervision/messages.h"
#include "program/supervision/socket.h"
#include "supervisor/launch_proofs.h"
#include "supervisor/run_report.h"

namespace doorbell::supervisor {

class Server {
 public:
  // Told of each finding that is news, by one thread at a time.
  using Listener = std::function<void(const Reported&)>;

  // It has `report` to itself until Finish returns. Throws Error.
  Server(const std::string& directory, LaunchProofs& proofs, RunReport& report, Listener listener);
  ~Server() { Finish(); }

  // Takes in all that has been sent. A process that does not end soon is cut off, and reported.
  void Finish();

 private:
  struct Client {
    supervision::Socket socket;
    std::optional<size_t> process;
    bool has_ended = false;
    std::jthread thread;
  };

  void AcceptAll();
  void Serve(Client& client);
  void Handle(Client& client, supervision::Message message);
  // With the lock held.
  void Report(size_t process, supervision::Finding finding);
  void ReportTrouble(std::optional<size_t> process, const std::string& message);

  LaunchProofs& proofs_;
  Listener listener_;
  supervision::Socket socket_;

  std::mutex mutex_;  // Guards the members below, but for `acceptor_`.
  std::condition_variable client_ended_;
  RunReport& report_;
  std::list<Client> clients_;
  std::jthread acceptor_;
};

}  // namespace doorbell::supervisor
