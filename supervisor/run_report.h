// All that was found in the processes of one command.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "program/supervision/messages.h"

namespace doorbell::supervisor {

using supervision::Outcome;
using supervision::Severity;

// A finding, and those like it.
struct Reported {
  supervision::Finding first;
  size_t process = 0;
  uint64_t count = 1;
};

// The launches of one process that put the same question.
struct DistinctLaunch {
  supervision::LaunchEnded first;  // With the worst outcome of them all.
  size_t process = 0;
  uint64_t count = 1;
};

class RunReport {
 public:
  RunReport(std::string command, std::string target, bool is_strict)
      : command_(std::move(command)), target_(std::move(target)), is_strict_(is_strict) {}

  // Returns the process's number.
  size_t AddProcess(std::string command);
  // Null if one like it is there already.
  const Reported* Add(size_t process, supervision::Finding finding);
  void Add(size_t process, const supervision::LaunchEnded& launch);
  // As a shell gives it.
  void SetCommandStatus(int status) { command_status_ = status; }

  const std::string& command() const { return command_; }
  const std::string& target() const { return target_; }
  bool is_strict() const { return is_strict_; }
  int command_status() const { return command_status_; }
  const std::vector<std::string>& processes() const { return processes_; }
  const std::vector<Reported>& findings() const { return findings_; }
  const std::vector<DistinctLaunch>& launches() const { return launches_; }

  uint64_t CountLaunches() const;
  size_t CountDistinct(Outcome outcome) const;
  size_t CountFindings(Severity severity) const;
  // The worst of the launches and the findings.
  Outcome Worst() const;
  int ExitStatus() const;

 private:
  void Blame(size_t process, uint64_t launch, Outcome outcome);

  std::string command_;
  std::string target_;
  bool is_strict_;
  int command_status_ = 0;
  std::vector<std::string> processes_;
  std::vector<Reported> findings_;
  std::vector<DistinctLaunch> launches_;
  std::map<std::tuple<size_t, Severity, std::string, std::string>, size_t> finding_places_;
  std::map<std::pair<size_t, std::string>, size_t> launch_places_;
  // By process and number: a launch's place in `launches_`, and the outcome that findings gave it
  // before it ended.
  std::map<std::pair<size_t, uint64_t>, size_t> ended_;
  std::map<std::pair<size_t, uint64_t>, Outcome> blamed_;
};

}  // namespace doorbell::supervisor
