#include "compiler/reports/html.h"

#include <algorithm>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "base/int.h"
#include "compiler/compile.h"
#include "compiler/reports/evidence_view.h"
#include "compiler/reports/html_page.h"
#include "compiler/reports/markup.h"
#include "compiler/reports/meanings.h"
#include "compiler/reports/memory_view.h"
#include "compiler/reports/schedule_view.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/tunable.h"
#include "program/verdict.h"
#include "schedule/tree.h"
#include "verify/ledger/obligation.h"

namespace doorbell {
namespace {

using reports::Counted;
using reports::Escaped;
using reports::FindingCard;
using reports::Grouped;
using reports::Part;
using reports::SourceText;
using reports::Tag;
using reports::Where;

std::string_view VerdictOf(const CheckedFile& checked) {
  const auto* report = std::get_if<Report>(&checked.result);
  return report == nullptr ? "error" : NameOf(report->verdict);
}

std::string CardsOf(const Obligation& obligation) {
  std::string html = FindingCard(
      NameOf(obligation.verdict), NameOf(obligation.kind), obligation.location, obligation.message,
      obligation.evidence ? reports::DrawEvidence(*obligation.evidence) : "");
  for (const Obligation& other : obligation.further) html += CardsOf(other);
  return html;
}

// A card for each obligation that is not proved, the worst first.
std::string Findings(const Report& report) {
  std::string html;
  for (const Verdict verdict : {Verdict::kRefuted, Verdict::kUnknown, Verdict::kAssumed}) {
    for (const Obligation& obligation : report.obligations) {
      if (obligation.verdict == verdict) html += CardsOf(obligation);
    }
  }
  return html;
}

// A row for each line, with the worst verdict of each kind.
std::string ObligationTable(const Report& report) {
  struct Row {
    Location location;
    std::map<ObligationKind, Verdict> verdicts;
  };
  std::map<Location::OrderKey, Row> rows;
  for (const Obligation& obligation : report.obligations) {
    Location line = obligation.location;
    line.column = 0;
    Verdict& worst =
        rows.try_emplace(line.Key(), Row{line}).first->second.verdicts[obligation.kind];
    worst = std::max(worst, obligation.verdict);
  }
  std::string html = R"(<table class="obligations">)";
  for (const auto& [key, row] : rows) {
    html += fmt::format("<tr><td><code>{}</code><small>{}</small><td>", SourceText(row.location),
                        Escaped(Where(row.location)));
    for (const auto& [kind, verdict] : row.verdicts) {
      html += fmt::format(R"(<em class="tag {}">{}{}</em> )", NameOf(verdict), NameOf(kind),
                          verdict == Verdict::kProved ? "" : fmt::format(": {}", NameOf(verdict)));
    }
    html += '\n';
  }
  html += "</table><dl>";
  const bool has_asserts =
      std::ranges::count(report.obligations, ObligationKind::kAssert, &Obligation::kind) > 0;
  for (const std::string_view name : kObligationNames) {
    if (name == NameOf(ObligationKind::kAssert) && !has_asserts) continue;
    html +=
        fmt::format("<dt>{}<dd>{}", name, reports::MeaningOf(ParseObligationKind(name).value()));
  }
  return html + "</dl>";
}

std::string Notes(const Report& report) {
  std::string items;
  for (const schedule::Note& note : report.notes) {
    items += fmt::format("<li>{}: {}", Escaped(Where(note.location)), Escaped(note.text));
  }
  for (const std::string& method : report.methods) items += "<li>" + Escaped(method);
  if (std::ranges::any_of(report.obligations, [](const Obligation& obligation) {
        return obligation.kind <= ObligationKind::kProgression &&
               obligation.verdict != Verdict::kProved && !obligation.is_consequence;
      })) {
    items += "<li>The schedule is drawn as it was proposed. It is not shown to match the source.";
  }
  if (report.combinations > 1) {
    items += fmt::format("<li>The verdict is for all {} choices of tunables, and the drawings for",
                         report.combinations);
    for (const Tunable& tunable : report.claims->program.tunables) {
      items += fmt::format(" <code>{} = {}</code>", Escaped(tunable.name), tunable.value);
    }
  }
  return items.empty() ? "" : R"(<ul class="notes">)" + items + "</ul>";
}

std::string Body(const Error& error, bool open) {
  std::string html = FindingCard("error", error.code(), error.location(), error.what(), "");
  for (const Error& later : error.later()) html += Body(later, open);
  return html;
}

std::string Body(const Report& report, bool open) {
  const Int proved = std::ranges::count(report.obligations, Verdict::kProved, &Obligation::verdict);
  return fmt::format(R"(<p class="facts">{} · {} · {} of {} proved · {} of temps · {}</p>)",
                     report.claims->program.target->name,
                     Counted(report.launches, "launch", "launches"), Grouped(proved),
                     Counted(report.obligations.size(), "obligation", "obligations"),
                     Counted(report.arena_bytes, "byte", "bytes"), Escaped(report.solver)) +
         Findings(report) + Notes(report) +
         Part("Schedule", open, reports::DrawSchedule(*report.claims, report.obligations)) +
         Part("Memory", open, reports::DrawMemory(*report.claims)) +
         Part("Obligations", false, ObligationTable(report));
}

std::string Contents(const std::vector<CheckedFile>& files) {
  std::string html = "<nav>";
  for (const std::string_view verdict : {"error", "refuted", "unknown", "assumed", "proved"}) {
    for (size_t i = 0; i < files.size(); ++i) {
      if (VerdictOf(files[i]) != verdict) continue;
      html +=
          fmt::format(R"(<a href="#plan{}">{} {}</a>)", i, Tag(verdict), Escaped(files[i].file));
    }
  }
  return html + "</nav>\n";
}

}  // namespace

std::string RenderHtml(const std::vector<CheckedFile>& files) {
  const bool alone = files.size() == 1;
  std::string html = alone ? "" : Contents(files);
  for (size_t i = 0; i < files.size(); ++i) {
    html += fmt::format(
        "<section id=\"plan{}\"><h2>{} {}</h2>\n{}</section>\n", i, Escaped(files[i].file),
        Tag(VerdictOf(files[i])),
        std::visit([&](const auto& result) { return Body(result, alone); }, files[i].result));
  }
  return reports::Page(alone ? fmt::format("{} {}", Escaped(files[0].file), VerdictOf(files[0]))
                             : Counted(files.size(), "plan", "plans"),
                       html);
}

}  // namespace doorbell
