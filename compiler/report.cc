#include "compiler/report.h"

#include <nlohmann/json.hpp>

#include "base/element_type.h"
#include "base/int.h"
#include "compiler/root_causes.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"
#include "schedule/tree.h"

namespace doorbell {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kFormat = 1;

// Past 64 bits, readers of JSON would round it anyway.
Json ToJson(Int value) {
  if (value.Fits<int64_t>()) return value.As<int64_t>();
  return value.Fits<uint64_t>() ? Json(value.As<uint64_t>()) : Json(value.ToDouble());
}

// Adds the file, and the calls of procs that lead there, innermost first.
void AddSource(Json& json, const Location& location) {
  if (location.file) json["file"] = location.file->name;
  for (const Location* call = location.caller.get(); call != nullptr; call = call->caller.get()) {
    json["calls"].push_back(
        {{"file", call->file->name}, {"line", call->line}, {"column", call->column}});
  }
}

Json CounterexampleOf(const Obligation& obligation) {
  Json json = Json::object();
  for (const auto& [name, value] : obligation.counterexample) json[name] = ToJson(value);
  return json;
}

Json ToJson(const Obligation& obligation, bool with_timings) {
  Json json = {{"kind", NameOf(obligation.kind)},
               {"verdict", NameOf(obligation.verdict)},
               {"line", obligation.location.line},
               {"column", obligation.location.column},
               {"message", obligation.message},
               {"kernel", obligation.kernel.empty() ? Json() : Json(obligation.kernel)}};
  if (with_timings) json["seconds"] = obligation.seconds;
  AddSource(json, obligation.location);
  if (obligation.verdict != Verdict::kRefuted) return json;
  json["counterexample"] = CounterexampleOf(obligation);
  for (const Obligation& other : obligation.further) {
    json["further"].push_back(
        {{"message", other.message}, {"counterexample", CounterexampleOf(other)}});
  }
  return json;
}

Json ToJson(const Report& report, bool with_timings) {
  Json json = {{"verdict", NameOf(report.verdict)}, {"launches", ToJson(report.launches)},
               {"arena_bytes", report.arena_bytes}, {"combinations", report.combinations},
               {"solver", report.solver},           {"notes", Json::array()},
               {"obligations", Json::array()}};
  for (const schedule::Note& note : report.notes) {
    json["notes"].push_back({{"line", note.location.line}, {"message", note.text}});
    AddSource(json["notes"].back(), note.location);
  }
  for (const std::string& method : report.methods) {
    json["notes"].push_back({{"line", 0}, {"message", method}});
  }
  for (const Obligation& obligation : report.obligations) {
    json["obligations"].push_back(ToJson(obligation, with_timings));
  }
  return json;
}

Json Described(const Error& error) {
  Json json = {{"code", error.code()},
               {"line", error.location().line},
               {"column", error.location().column},
               {"message", error.what()}};
  AddSource(json, error.location());
  return json;
}

Json ToJson(const Error& error) {
  Json all = Json::array({Described(error)});
  for (const Error& later : error.later()) all.push_back(Described(later));
  return {{"verdict", "error"}, {"error", all[0]}, {"errors", all}, {"obligations", Json::array()}};
}

std::string JsonOf(const std::vector<CheckedFile>& files, bool with_timings) {
  Json plans = Json::array();
  for (const CheckedFile& checked : files) {
    Json plan = {{"file", checked.file}};
    const auto* report = std::get_if<Report>(&checked.result);
    plan.update(report != nullptr ? ToJson(*report, with_timings)
                                  : ToJson(std::get<Error>(checked.result)));
    plans.push_back(std::move(plan));
  }
  return Json{{"format", kFormat}, {"plans", std::move(plans)}}.dump(
             2, ' ', false, Json::error_handler_t::replace) +
         '\n';
}

}  // namespace

std::string RenderFinding(const std::string& file, const Obligation& obligation) {
  std::string text =
      RenderDiagnostic(obligation.location.file ? obligation.location : Location::OfFile(file),
                       obligation.verdict == Verdict::kAssumed ? "note" : "error",
                       fmt::format("{}: {}", NameOf(obligation.verdict), obligation.message),
                       NameOf(obligation.kind));
  for (const Obligation& other : obligation.further) text += RenderFinding(file, other);
  return text;
}

std::string RenderFindings(const std::string& file, const Report& report) {
  const Location whole_file = Location::OfFile(file);
  std::string text;
  for (const schedule::Note& note : report.notes) {
    text += RenderDiagnostic(note.location, "note", note.text, "");
  }
  for (const std::string& method : report.methods) {
    text += RenderDiagnostic(whole_file, "note", method, "");
  }
  for (const Obligation* finding : FindingsInOrder(report)) text += RenderFinding(file, *finding);
  return text;
}

std::string RenderSummary(const std::string& file, const Report& report) {
  if (report.verdict > Verdict::kAssumed) {
    return fmt::format("{}: {}\n", file, NameOf(report.verdict));
  }
  return fmt::format(
      "{}: {} ({} {}, {} obligations, {} bytes of temps{})\n", file, NameOf(report.verdict),
      report.launches, report.launches == 1 ? "launch" : "launches", report.obligations.size(),
      report.arena_bytes,
      report.combinations > 1 ? fmt::format(", {} choices of tunables", report.combinations) : "");
}

std::string RenderJson(const std::vector<CheckedFile>& files) { return JsonOf(files, false); }
std::string RenderJsonWithTimings(const std::vector<CheckedFile>& files) {
  return JsonOf(files, true);
}

}  // namespace doorbell
