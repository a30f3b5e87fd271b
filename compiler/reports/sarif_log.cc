#include "compiler/reports/sarif_log.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <algorithm>

#include <filesystem>

#include "compiler/reports/markup.h"
#include "compiler/reports/meanings.h"
#include "program/obligation_kind.h"

namespace doorbell::reports {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

// Escapes SARIF's markup. Braces would be placeholders (section 3.11.5), and [text](target) a link
// (3.11.6).
Json Message(std::string_view text) {
  return {
      {"text", absl::StrReplaceAll(std::string(text), {{"{", "{{"}, {"}", "}}"}, {"](", "] ("}})}};
}

std::string UriOf(const std::filesystem::path& path) {
  std::string uri = path.is_absolute() ? "file://" : "";
  for (const char c : path.lexically_normal().string()) {
    const bool plain =
        absl::ascii_isalnum(c) || std::string_view("/-._~").find(c) != std::string::npos;
    uri += plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

// SARIF counts characters where a Location counts bytes.
int ColumnOf(const Location& location) {
  int column = location.column;
  for (const char c : LineOf(location).substr(0, column - 1)) {
    if ((c & 0xC0) == 0x80) --column;
  }
  return column;
}

Json PlaceOf(const std::string& plan, const Location& location) {
  Json place = {{"artifactLocation", {{"uri", UriOf(location.file ? location.file->name : plan)}}}};
  if (location.line > 0) {
    place["region"] = {{"startLine", location.line}, {"startColumn", ColumnOf(location)}};
  }
  return {{"physicalLocation", place}};
}

}  // namespace

SarifLog::SarifLog() {
  for (const std::string_view name : kObligationNames) {
    AddRule(name, MeaningOf(ParseObligationKind(name).value()));
  }
}

void SarifLog::AddRule(std::string_view id, std::string_view meaning) {
  rules_.push_back({{"id", id}, {"shortDescription", Message(meaning)}});
}

void SarifLog::AddResult(const std::string& target, std::string_view rule, std::string_view level,
                         const std::string& message, const Location& location,
                         const Json& properties) {
  Json result = {{"ruleId", rule},
                 {"level", level},
                 {"message", Message(message)},
                 {"analysisTarget", {{"uri", UriOf(target)}}},
                 {"locations", Json::array({PlaceOf(target, location)})}};
  int id = 0;
  for (const Location* call = location.caller.get(); call != nullptr; call = call->caller.get()) {
    Json related = PlaceOf(target, *call);
    related["id"] = ++id;
    related["message"] = Message("called from here");
    result["relatedLocations"].push_back(related);
  }
  result["properties"] = properties;
  results_.push_back(std::move(result));
}

void SarifLog::AddRelatedLine(const std::string& path, int line, std::string_view message) {
  Json& related = results_.back()["relatedLocations"];
  const Json place = {{"artifactLocation", {{"uri", UriOf(path)}}},
                      {"region", {{"startLine", line}}}};
  const Json entry = {
      {"physicalLocation", place}, {"id", related.size() + 1}, {"message", Message(message)}};
  related.push_back(entry);
}

std::string SarifLog::Render() const {
  // Few kernels have asserts, so that rule is listed only if a result cites it.
  Json rules = rules_;
  const auto cites_assert = [](const Json& result) {
    return result.at("ruleId") == NameOf(ObligationKind::kAssert);
  };
  if (std::none_of(results_.begin(), results_.end(), cites_assert)) {
    rules.erase(static_cast<size_t>(ObligationKind::kAssert));
  }
  const Json run = {{"tool", {{"driver", {{"name", "doorbell"}, {"rules", rules}}}}},
                    {"columnKind", "unicodeCodePoints"},
                    {"results", results_}};
  const Json log = {{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace doorbell::reports
