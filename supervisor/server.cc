#include "supervisor/server.h"

#include <algorithm>
#include <exception>
#include <utility>
#include <variant>

namespace doorbell::supervisor {
namespace {

// How long a process may outlive the command.
constexpr std::chrono::seconds kGrace{10};

}  // namespace

Server::Server(const std::string& directory, LaunchProofs& proofs, RunReport& report,
               Listener listener)
    : proofs_(proofs),
      listener_(std::move(listener)),
      socket_(supervision::Socket::Listen(directory)),
      report_(report),
      acceptor_([this] { AcceptAll(); }) {}

void Server::AcceptAll() {
  try {
    while (std::optional<supervision::Socket> socket = socket_.Accept()) {
      const std::lock_guard lock(mutex_);
      clients_.remove_if([](const Client& client) { return client.has_ended; });
      Client& client = clients_.emplace_back(Client{std::move(*socket)});
      client.thread = std::jthread([this, &client] { Serve(client); });
    }
  } catch (const std::exception& error) {
    socket_.Shut();
    const std::lock_guard lock(mutex_);
    ReportTrouble(std::nullopt, error.what());
  }
}

void Server::Serve(Client& client) {
  std::string trouble;
  try {
    while (std::optional<supervision::Message> message = client.socket.Receive()) {
      Handle(client, std::move(*message));
    }
  } catch (const std::exception& error) {
    trouble = error.what();
    client.socket.Shut();
  }
  const std::lock_guard lock(mutex_);
  if (!trouble.empty()) ReportTrouble(client.process, trouble);
  client.has_ended = true;
  client_ended_.notify_all();
}

void Server::Handle(Client& client, supervision::Message message) {
  if (auto* cubin = std::get_if<supervision::Cubin>(&message)) {
    return proofs_.Keep(std::move(*cubin));
  }
  if (const auto* question = std::get_if<supervision::LaunchQuestion>(&message)) {
    return client.socket.Send(proofs_.Answer(*question));
  }
  const std::lock_guard lock(mutex_);
  if (auto* hello = std::get_if<supervision::Hello>(&message)) {
    client.process = report_.AddProcess(std::move(hello->command));
  } else if (auto* finding = std::get_if<supervision::Finding>(&message)) {
    Report(client.process.value(), std::move(*finding));
  } else {
    report_.Add(client.process.value(), std::get<supervision::LaunchEnded>(message));
  }
}

void Server::Report(size_t process, supervision::Finding finding) {
  if (const Reported* news = report_.Add(process, std::move(finding))) listener_(*news);
}

void Server::ReportTrouble(std::optional<size_t> process, const std::string& message) {
  Report(process ? *process : report_.AddProcess(report_.command()),
         {Severity::kUnsupported, "unsupported", message});
}

void Server::Finish() {
  if (!acceptor_.joinable()) return;
  socket_.Shut();
  acceptor_.join();
  {
    std::unique_lock lock(mutex_);
    client_ended_.wait_for(lock, kGrace,
                           [&] { return std::ranges::all_of(clients_, &Client::has_ended); });
    for (const Client& client : clients_) {
      if (client.has_ended) continue;
      ReportTrouble(client.process,
                    "a process was still running after the command had ended, and was cut off");
      client.socket.Shut();
    }
  }
  clients_.clear();
}

}  // namespace doorbell::supervisor
