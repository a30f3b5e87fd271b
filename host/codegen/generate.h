// Writes a proved plan as C that needs only libc and the driver. docs/host.md has what users see.
// The text of a library is, in order:
//
//   runtime/*.c    the same for every plan, joined into one file
//   modules.h      the proved cubins, as strings
//   tables.h       rt_program: the plan's buffers, entries, loops and launches, as constant tables
//   bindings.h     a typed function for each array type and entry, which calls the runtime
//
// An executable or a server has more of the runtime, and no bindings.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "host/codegen/modules.h"
#include "program/build/manifest.h"

namespace doorbell::codegen {

enum class Form { kLibrary, kExecutable, kServer };

struct Request {
  Form form = Form::kLibrary;
  std::string prefix;
  std::string plan_name;        // Without a directory, so that the text does not depend on one.
  bool embeds_source = false;   // Whether `sources` is to be filled, as --embed-source asks.
  std::vector<Build> variants;  // One for each choice of the tunables, the default first.
  SourcesByCubin sources;
};

// Throws Error unless the generated C names can start with `prefix`.
void CheckPrefix(const std::string& prefix);

// Returns each file's text, by its extension. Throws Error if the variants' interfaces differ.
std::map<std::string, std::string> Generate(const Request& request);

}  // namespace doorbell::codegen
