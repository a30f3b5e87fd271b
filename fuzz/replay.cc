// Gives files to one parser, with no need of libFuzzer: replay PARSER FILE...
// Prints "accepted", or the error's code, for each.
#include <fmt/format.h>

#include <span>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/files.h"
#include "fuzz/parsers.h"

int main(int argc, char** argv) {
  const std::span<char*> arguments(argv, argc);
  const auto& parsers = doorbell::fuzz::Parsers();
  if (argc < 3 || !parsers.contains(arguments[1])) {
    fmt::print(stderr, "usage: replay PARSER FILE...\n");
    return 2;
  }
  for (const char* path : arguments.subspan(2)) {
    const doorbell::Bytes contents = doorbell::ReadFile(path, uint64_t{1} << 30);
    // The copy has no spare capacity, so ASan sees a read past its end.
    const doorbell::Bytes input(contents.begin(), contents.end());
    try {
      parsers.at(arguments[1])(input);
      fmt::print("{}: accepted\n", path);
    } catch (const doorbell::Error& error) {
      fmt::print("{}: {}\n", path, error.code());
    }
    std::fflush(stdout);  // After a crash, the input at fault is the first that is not listed.
  }
}
