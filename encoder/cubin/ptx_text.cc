#include "encoder/cubin/ptx_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <utility>
#include <vector>

namespace doorbell::cubin {
namespace {

constexpr std::string_view kTimeAndSize = ", 1, 1";

using Words = std::vector<std::string>;

Words WordsOf(absl::string_view line) {
  return absl::StrSplit(line.substr(0, line.find("//")), absl::ByAnyChar(" \t\r,;(){}"),
                        absl::SkipEmpty());
}

bool TakesMask(const std::string& opcode) {
  return std::ranges::any_of(
      std::array{"shfl.sync", "vote.sync", "match.a", "redux.sync", "bar.warp.sync"},
      [&](const char* prefix) { return opcode.starts_with(prefix); });
}

bool IsWholeWarp(const std::string& word) {
  return word == "-1" || word == "4294967295" || absl::AsciiStrToLower(word) == "0xffffffff";
}

// `statements` are those of one function.
bool GivesPartialMask(const std::vector<Words>& statements) {
  std::map<std::string, bool> is_whole;  // By register: whether all that is written to it is.
  std::set<std::string> masks;
  for (const Words& words : statements) {
    const size_t opcode = words[0].starts_with('@') ? 1 : 0;
    if (words.size() < opcode + 2) continue;
    if (TakesMask(words[opcode])) masks.insert(words.back());
    if (words[opcode].starts_with("bar.") || words[opcode].starts_with("st.")) continue;
    is_whole.try_emplace(words[opcode + 1], true).first->second &=
        words[opcode].starts_with("mov.") && IsWholeWarp(words.back());
  }
  return std::ranges::any_of(
      masks, [&](const std::string& mask) { return !IsWholeWarp(mask) && !is_whole[mask]; });
}

}  // namespace

std::string WithoutFileTimes(std::string_view ptx) {
  std::vector<std::string> lines = absl::StrSplit(std::string(ptx), '\n');
  for (std::string& line : lines) {
    const std::string text(absl::StripAsciiWhitespace(line));
    if (text.starts_with(".file") && text.ends_with('"')) {
      line.insert(line.rfind('"') + 1, kTimeAndSize);
    }
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string WithoutDirectories(const std::string& ptx) {
  std::string result;
  for (std::string line : std::vector<std::string>(absl::StrSplit(ptx, '\n'))) {
    const size_t quote = line.find('"');
    if (line.starts_with("\t.file\t") && quote != std::string::npos) {
      const std::string path = line.substr(quote + 1, line.rfind('"') - quote - 1);
      line.replace(
          quote + 1, std::string::npos,
          fmt::format("{}\"{}", std::filesystem::path(path).filename().string(), kTimeAndSize));
    }
    for (const std::string_view prefix : {"_INTERNAL_", "_GLOBAL__N__"}) {
      for (size_t at = 0; (at = line.find(prefix, at)) != std::string::npos;) {
        at += prefix.size();
        if (line.find_first_not_of("0123456789abcdef", at) == at + 8) line.replace(at, 8, 8, '0');
      }
    }
    result += line + '\n';
  }
  return result;
}

std::string WithBreakpointsMarked(const std::string& ptx) {
  std::vector<std::string> lines = absl::StrSplit(ptx, '\n');
  for (std::string& line : lines) {
    if (absl::StripAsciiWhitespace(line) == "brkpt;") line += " nanosleep.u32 0;";
  }
  return fmt::format("{}", fmt::join(lines, "\n"));
}

std::string WithoutLineInfo(const std::string& ptx) {
  std::string result;
  bool is_in_section = false;
  for (const absl::string_view line : absl::StrSplit(ptx, '\n')) {
    is_in_section |= absl::StartsWith(line, "\t.section\t.debug_str");
    if (!is_in_section && !absl::StartsWith(line, "\t.loc\t") &&
        !absl::StartsWith(line, "\t.file\t")) {
      result.append(line.data(), line.size()) += '\n';
    }
    is_in_section &= line != "\t}";
  }
  return result;
}

bool HasPartialMasks(std::string_view ptx, std::string_view kernel) {
  std::vector<Words> statements;
  bool is_wanted = false;
  for (const absl::string_view line :
       absl::StrSplit(absl::string_view(ptx.data(), ptx.size()), '\n')) {
    const bool opens_kernel = absl::StrContains(line, ".entry ");
    if (opens_kernel || absl::StrContains(line, ".func ")) {
      if (GivesPartialMask(std::exchange(statements, {}))) return true;
      is_wanted = !opens_kernel || std::ranges::count(WordsOf(line), kernel) > 0;
    }
    if (!is_wanted) continue;
    for (const absl::string_view statement : absl::StrSplit(line, ';')) {
      if (Words words = WordsOf(statement); !words.empty()) statements.push_back(std::move(words));
    }
  }
  return GivesPartialMask(statements);
}

}  // namespace doorbell::cubin
