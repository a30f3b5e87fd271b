#include "cli/counterexample.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <algorithm>
#include <vector>

#include "base/diagnostic.h"
#include "base/tensor_files.h"
#include "compiler/compile.h"
#include "compiler/fault_search.h"
#include "program/tunable.h"
#include "program/verdict.h"

namespace doorbell::cli {
namespace {

std::string AsShellWord(const std::string& word) {
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || std::string_view("-_=./+").find(c) != std::string::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  return "'" + absl::StrReplaceAll(word, {{"'", R"('\'')"}}) + "'";
}

// --allow-unknown skips the search, so the plan is then unknown again, and the monitor watches.
std::string ReplayCommand(const Arguments& arguments, const std::string& plan,
                          const FaultingRun& run) {
  std::vector<std::string> words = {"doorbell", "run", plan, "--allow-unknown"};
  const auto add = [&](const char* flag, const std::string& name, const auto& value) {
    words.insert(words.end(), {flag, fmt::format("{}={}", name, value)});
  };
  if (!arguments.target.empty()) words.insert(words.end(), {"--target", arguments.target});
  auto defines = SplitPairs(arguments.defines, "-D", "VALUE");
  for (const Tunable& tunable : run.tunables) defines[tunable.name] = tunable.value.ToString();
  for (const auto& [name, value] : defines) add("-D", name, value);
  if (run.entry != "main") words.insert(words.end(), {"--entry", run.entry});
  for (const auto& [name, value] : run.params) add("--set", name, value);
  for (const auto& [name, tensor] : run.tensors) add("--in", name, arguments.counterexample);
  std::ranges::transform(words, words.begin(), AsShellWord);
  return fmt::format("{}", fmt::join(words, " "));
}

}  // namespace

std::string SaveCounterexample(const Arguments& arguments, const CheckedFile& checked) {
  const auto* report = std::get_if<Report>(&checked.result);
  if (report == nullptr || report->verdict < Verdict::kUnknown) return "";
  std::string note = "nothing is saved, since no run was found to fail";
  if (const auto& run = report->faulting_run) {
    WriteTensors({{arguments.counterexample, run->tensors}});
    note = "this replays it: " + ReplayCommand(arguments, checked.file, *run);
  } else if (report->verdict == Verdict::kRefuted) {
    note = "nothing is saved, since it is refuted without a run; the message has all that it takes";
  }
  return RenderDiagnostic(Location::OfFile(checked.file), "note", note, "");
}

}  // namespace doorbell::cli
