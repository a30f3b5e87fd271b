// Errors, and the places in source text that they point at. A rendered one looks like this:
//
//   a.plan:1:15: error: 'N' is not declared; names are declared before use [NAME]
//     input x : f32[N]
//                   ^
//
// docs/errors.md lists every code, and tools/lint fails if it lacks one.
#pragma once

#include <fmt/core.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace doorbell {

struct SourceFile {
  std::string name;
  std::vector<std::string> lines;  // Empty for C++ callers, whose text is not at hand.
  std::string included_as;         // As an `include` wrote its path; empty for the plan itself.
};

struct Location {
  std::shared_ptr<const SourceFile> file;
  int line = 0;                            // From 1; 0 when there is none.
  int column = 0;                          // In bytes, from 1.
  std::shared_ptr<const Location> caller;  // In a proc, the call that it was inlined at.

  // A key that sorts locations in source order. Two keys are equal if they name the same place,
  // reached through the same calls of procs.
  using OrderKey = std::vector<std::tuple<std::string, int, int>>;
  OrderKey Key() const;

  static Location OfFile(std::string name);
  // Used as a default argument, this gives the file and line of the C++ call.
  static Location Caller(const char* file = __builtin_FILE(), int line = __builtin_LINE());
};

// Splits text into lines, at LF, CRLF or CR, and drops a byte order mark.
std::shared_ptr<const SourceFile> MakeSource(std::string name, std::string_view text,
                                             std::string included_as = {});

// "file:line:column: severity: message [code]", then the line and a caret, then any calls.
std::string RenderDiagnostic(const Location& location, std::string_view severity,
                             std::string_view message, std::string_view code);

// Bad input or usage.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, std::string code = {}, Location location = {})
      : std::runtime_error(message), code_(std::move(code)), location_(std::move(location)) {}

  const std::string& code() const { return code_; }
  const Location& location() const { return location_; }
  // Sets the location unless there is one already, so the innermost caller of At wins.
  void LocateAt(const Location& location);
  // The other errors that were found in the same input.
  const std::vector<Error>& later() const { return later_; }
  void Add(Error later) { later_.push_back(std::move(later)); }
  // The text of this error, and then of each of later().
  std::string Render() const;

 private:
  std::string code_;
  Location location_;
  std::vector<Error> later_;
};

// Input past a stated limit.
class LimitError : public Error {
 public:
  explicit LimitError(const std::string& message) : Error(message, "LIMIT") {}
};

// Runs `action`, and gives `location` to any Error that has none.
template <typename Action>
decltype(auto) At(const Location& location, Action&& action) {
  try {
    return action();
  } catch (Error& error) {
    error.LocateAt(location);
    throw;
  }
}

}  // namespace doorbell
