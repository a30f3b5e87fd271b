#include "compiler/reports/sarif.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "compiler/compile.h"
#include "compiler/reports/markup.h"
#include "compiler/reports/meanings.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "verify/ledger/obligation.h"

namespace doorbell {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr std::string_view kErrorRule = "error";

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
  for (const char c : reports::LineOf(location).substr(0, column - 1)) {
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

Json Result(const std::string& plan, std::string_view rule, std::string_view level,
            const std::string& message, const Location& location) {
  Json result = {{"ruleId", rule},
                 {"level", level},
                 {"message", Message(message)},
                 {"analysisTarget", {{"uri", UriOf(plan)}}},
                 {"locations", Json::array({PlaceOf(plan, location)})}};
  int id = 0;
  for (const Location* call = location.caller.get(); call != nullptr; call = call->caller.get()) {
    Json related = PlaceOf(plan, *call);
    related["id"] = ++id;
    related["message"] = Message("called from here");
    result["relatedLocations"].push_back(related);
  }
  return result;
}

void AddResults(Json& results, const std::string& plan, const Report& report) {
  for (const Obligation& obligation : report.obligations) {
    if (obligation.verdict == Verdict::kProved || obligation.is_consequence) continue;
    results.push_back(Result(plan, NameOf(obligation.kind),
                             obligation.verdict == Verdict::kAssumed ? "note" : "error",
                             fmt::format("{}: {}", NameOf(obligation.verdict), obligation.message),
                             obligation.location));
    results.back()["properties"]["verdict"] = NameOf(obligation.verdict);
  }
}

void AddResults(Json& results, const std::string& plan, const Error& error) {
  results.push_back(Result(plan, kErrorRule, "error", error.what(), error.location()));
  results.back()["properties"] = {{"verdict", "error"}, {"code", error.code()}};
  for (const Error& later : error.later()) AddResults(results, plan, later);
}

Json Rules() {
  Json rules;
  const auto add = [&](std::string_view id, std::string_view meaning) {
    rules.push_back({{"id", id}, {"shortDescription", Message(meaning)}});
  };
  for (const std::string_view name : kObligationNames) {
    add(name, reports::MeaningOf(ParseObligationKind(name).value()));
  }
  add(kErrorRule, "The plan is in error, so nothing about it is proved.");
  return rules;
}

}  // namespace

std::string RenderSarif(const std::vector<CheckedFile>& files) {
  Json run = {{"tool", {{"driver", {{"name", "doorbell"}, {"rules", Rules()}}}}},
              {"columnKind", "unicodeCodePoints"},
              {"results", Json::array()}};
  for (const CheckedFile& checked : files) {
    std::visit([&](const auto& result) { AddResults(run["results"], checked.file, result); },
               checked.result);
  }
  const Json log = {{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}};
  return log.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace doorbell
