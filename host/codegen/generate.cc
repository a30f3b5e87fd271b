#include "host/codegen/generate.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "host/codegen/api_json.h"
#include "host/codegen/bindings.h"
#include "host/codegen/c_text.h"
#include "host/codegen/interface.h"
#include "host/codegen/runtime_files.h"
#include "host/codegen/tables.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/verdict.h"

namespace doorbell::codegen {
namespace {

// Appends a file of the runtime to `text`, after the files that it includes. None comes twice.
void JoinRuntime(const std::string& name, std::set<std::string>& joined, std::string& text) {
  constexpr std::string_view kInclude = "#include \"host/codegen/runtime/";
  if (!joined.insert(name).second) return;
  std::string own;
  for (const std::string& line :
       Items(absl::StrSplit(std::string(RuntimeFiles().at(name)), '\n'))) {
    if (line.starts_with(kInclude)) {
      JoinRuntime(line.substr(kInclude.size(), line.size() - kInclude.size() - 1), joined, text);
    } else if (line != "#pragma once" && !(line.empty() && own.ends_with("\n\n"))) {
      own += line + '\n';
    }
  }
  text += fmt::format("// ---- {}\n{}", name, own);
}

std::string Runtime(const std::string& name, const std::string& prefix) {
  std::set<std::string> joined;
  std::string text;
  JoinRuntime(name, joined, text);
  return absl::StrReplaceAll(
      text, {{"futhark_", prefix + "_"}, {"FUTHARK_", absl::AsciiStrToUpper(prefix) + "_"}});
}

std::string Banner(const Request& request) {
  Verdict verdict = Verdict::kProved;
  for (const Build& variant : request.variants) {
    verdict = std::max(verdict, variant.manifest.verdict);
  }
  return fmt::format("// Written by `doorbell host` for {}. The verdict on the plan was `{}`.\n",
                     request.variants.front().manifest.target->name, NameOf(verdict));
}

constexpr std::string_view kAskForPosix = R"(
#ifndef _POSIX_C_SOURCE
#define _POSIX_C_SOURCE 200809L
#endif

)";

constexpr std::string_view kHeaderForm = R"({}#pragma once

{}// ---- The plan's own. doorbell's docs/host.md says who frees what.
#ifdef __cplusplus
extern "C" {{
#endif
{}
#ifdef __cplusplus
}}
#endif
)";

}  // namespace

void CheckPrefix(const std::string& prefix) {
  const bool is_name =
      !prefix.empty() && absl::ascii_isalpha(prefix[0]) &&
      std::ranges::all_of(prefix, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
  if (!is_name) {
    throw Error(
        fmt::format("--prefix takes a letter and then letters, digits or _, not '{}'", prefix),
        "USAGE");
  }
  if (absl::AsciiStrToLower(prefix + "_").starts_with("rt_")) {
    throw Error("--prefix cannot be rt, which the runtime's own names start with", "USAGE");
  }
}

std::map<std::string, std::string> Generate(const Request& request) {
  constexpr std::array kTops = {"library.c", "executable.c", "server.c"};
  CheckPrefix(request.prefix);
  const Interface interface = InterfaceOf(request.variants);
  Modules modules;
  const std::string tables = ProgramTables(request.variants, interface, request.plan_name, modules);
  const std::string code =
      fmt::format("{}{}{}// ---- The plan\n{}{}", Banner(request), kAskForPosix,
                  Runtime(kTops[static_cast<size_t>(request.form)], request.prefix),
                  modules.Definitions(), tables);
  if (request.form != Form::kLibrary) {
    return {{".c", fmt::format("{}\nstatic const struct rt_source* const rt_sources = {};\n", code,
                               ArrayOf("struct rt_source", modules.SourceRows(request.sources)))}};
  }
  const Build& first = request.variants.front();
  const Bindings bindings = BindingsOf(interface, first, request.prefix);
  // NAME.c repeats the declarations and does not include NAME.h, since an #include cannot spell
  // every file name.
  return {{".c", code + bindings.declarations + bindings.definitions},
          {".h", fmt::format(kHeaderForm, Banner(request), Runtime("api.h", request.prefix),
                             bindings.declarations)},
          {".json", ApiJson(interface, first, request.prefix)}};
}

}  // namespace doorbell::codegen
