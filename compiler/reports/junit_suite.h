// Test cases in JUnit's XML. All text is escaped here.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/diagnostic.h"

namespace doorbell::reports {

class JunitSuite {
 public:
  explicit JunitSuite(std::string name) : name_(std::move(name)) {}

  void AddSuccess(std::string name, const Location& at);
  void AddSkipped(std::string name, const Location& at, std::string_view message);
  void AddFailure(std::string name, const Location& at, std::string_view type,
                  std::string_view message, std::string_view details);
  void AddError(std::string name, const Error& error);

 private:
  friend std::string RenderSuites(const std::vector<JunitSuite>& suites);

  struct Tally {
    int tests = 0;
    int failures = 0;
    int errors = 0;
    int skipped = 0;

    void Add(const Tally& other);
    std::string Attributes() const;
  };

  void AddCase(std::string name, const Location& at, const std::string& outcome);

  std::string name_;
  Tally tally_;
  std::string cases_;
  std::map<std::string, int> names_;
};

// A whole file.
std::string RenderSuites(const std::vector<JunitSuite>& suites);

}  // namespace doorbell::reports
