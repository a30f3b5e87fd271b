#include "host/codegen/api_json.h"

#include <nlohmann/json.hpp>

#include "base/element_type.h"
#include "host/codegen/bindings.h"
#include "program/buffer.h"
#include "program/obligation_kind.h"
#include "program/tunable.h"
#include "program/verdict.h"

namespace doorbell::codegen {
namespace {

using Json = nlohmann::ordered_json;

Json TypeJson(const Interface& interface, const ValueType& type, const std::string& prefix) {
  const auto function = [&](std::string_view verb) {
    return fmt::format("{}_{}_{}", prefix, verb, type.stem);
  };
  const bool is_array = type.kind == ValueType::Kind::kArray;
  Json json = {{"kind", is_array ? "array" : "opaque"}, {"ctype", CTypeOf(type, prefix)}};
  if (is_array) {
    json.update({{"rank", type.rank}, {"elemtype", NameOf(type.element)}});
    for (const char* verb : {"new", "new_raw", "free", "shape", "values", "values_raw", "index"}) {
      json["ops"][verb] = function(verb);
    }
    return json;
  }
  for (const char* verb : {"free", "store", "restore"}) json["ops"][verb] = function(verb);
  json["record"] = {{"new", function("new")}, {"fields", Json::array()}};
  for (size_t i = 0; i < type.fields.size(); ++i) {
    json["record"]["fields"].push_back({{"name", std::to_string(i)},
                                        {"type", interface.types[type.fields[i]].name},
                                        {"project", fmt::format("{}_{}", function("project"), i)}});
  }
  return json;
}

std::string KeptText(const Interface& interface, const Build& first, size_t entry,
                     const std::string& prefix) {
  const std::vector<size_t> needed = BuffersOf(first, entry);
  std::string text;
  auto kept = interface.kept.begin();
  for (size_t i = 0; i < first.manifest.buffers.size(); ++i) {
    if (!IsKept(first.manifest.buffers[i].buffer.role)) continue;
    if (std::ranges::count(needed, i) != 0) {
      text += fmt::format("{} {}_set_{}_{}", text.empty() ? "It uses what these set:" : ",", prefix,
                          NameOf(kept->role), kept->name);
    }
    ++kept;
  }
  return text;
}

}  // namespace

std::string ApiJson(const Interface& interface, const Build& first, const std::string& prefix) {
  Json json = {{"backend", "cuda"},
               {"version", "doorbell"},
               {"entry_points", Json::object()},
               {"types", Json::object()}};
  Json tunables = Json::array();
  for (const Tunable& tunable : first.manifest.tunables) tunables.push_back(tunable.name);
  for (size_t i = 0; i < interface.entries.size(); ++i) {
    const EntryPoint& entry = interface.entries[i];
    Json inputs = Json::array();
    for (const auto* list : {&entry.inputs, &entry.params}) {
      for (const auto& [name, type] : *list) {
        inputs.push_back({{"name", name}, {"type", interface.types[type].name}, {"unique", false}});
      }
    }
    json["entry_points"][entry.name] = {
        {"cfun", fmt::format("{}_entry_{}", prefix, entry.name)},
        {"inputs", inputs},
        {"output", {{"type", interface.types[entry.result].name}, {"unique", false}}},
        {"tuning_params", tunables},
        {"attributes", Json::array()},
        {"doc", KeptText(interface, first, i, prefix)}};
  }
  for (size_t i = kElementTypes; i < interface.types.size(); ++i) {
    json["types"][interface.types[i].name] = TypeJson(interface, interface.types[i], prefix);
  }
  return json.dump(2) + "\n";
}

}  // namespace doorbell::codegen
