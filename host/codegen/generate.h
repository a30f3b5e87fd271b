// A proved plan as C that needs only libc and the driver. docs/host.md has what users see of it.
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

// Throws Error unless names may start with it.
void CheckPrefix(const std::string& prefix);

// The files, by extension. Throws Error for a plan that has no one interface.
std::map<std::string, std::string> Generate(const Request& request);

}  // namespace doorbell::codegen
