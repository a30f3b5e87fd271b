// A log in SARIF 2.1.0, of one run of doorbell.
#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "base/diagnostic.h"

namespace doorbell::reports {

class SarifLog {
 public:
  // It starts with a rule for each kind of obligation.
  SarifLog();

  void AddRule(std::string_view id, std::string_view meaning);
  // `target` is the file that was checked, and stands in where the location has none.
  void AddResult(const std::string& target, std::string_view rule, std::string_view level,
                 const std::string& message, const Location& location,
                 const nlohmann::ordered_json& properties);
  // Points the latest result at a line of a kernel's source as well.
  void AddRelatedLine(const std::string& path, int line, std::string_view message);

  std::string Render() const;

 private:
  nlohmann::ordered_json rules_;
  nlohmann::ordered_json results_ = nlohmann::ordered_json::array();
};

}  // namespace doorbell::reports
