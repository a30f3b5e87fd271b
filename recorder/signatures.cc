#include "recorder/signatures.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <span>

#include "recorder/plan_text.h"

namespace doorbell::recorder {
namespace {

constexpr uint32_t kPointerBytes = 8;
constexpr size_t kShortestArray = 5;
constexpr size_t kLongestArguments = 28;  // Of a template, for them to be part of a name.
// A larger struct is a table, whose words would look like floats by chance.
constexpr uint32_t kLargestGuessedStruct = 256;

bool FitsSlot(const CppType& type, const ParameterSlot& slot) {
  if (type.is_pointer) return slot.size == kPointerBytes;
  return type.element && slot.size == static_cast<uint32_t>(SizeOf(*type.element) * type.lanes);
}

ElementType GuessNumber(uint32_t position, uint32_t bytes, const std::vector<ByteView>& samples) {
  using enum ElementType;
  if (bytes < 4) return UnsignedOfSize(static_cast<int>(bytes));
  const ElementType as_float = bytes == 4 ? kF32 : kF64;
  const ElementType as_integer = bytes == 4 ? kI32 : kI64;
  bool has_float = false;
  for (const ByteView sample : samples) {
    const uint64_t bits = LoadUnsigned(&sample[position], bytes);
    if (bits != 0 && !LooksLikeFloat(bits, as_float)) return as_integer;
    has_float |= bits != 0;
  }
  return has_float ? as_float : as_integer;
}

// For a parameter whose type is not known: its pointers, and words for the rest.
std::vector<Field> GuessFields(const ParameterSlot& slot, const std::set<uint32_t>& pointers,
                               const std::vector<ByteView>& samples) {
  const uint32_t widest = slot.size == kPointerBytes ? kPointerBytes : 4;
  const uint32_t word = std::gcd(std::gcd(slot.position, slot.size), widest);
  const std::vector<ByteView> none;
  std::vector<Field> fields;
  for (uint32_t at = slot.position; at < slot.position + slot.size;) {
    Field field{.position = at, .is_pointer = pointers.contains(at), .is_guess = true};
    if (!field.is_pointer) {
      field.type = GuessNumber(at, word, slot.size > kLargestGuessedStruct ? none : samples);
    }
    fields.push_back(field);
    at += field.is_pointer ? kPointerBytes : word;
  }
  return fields;
}

std::vector<Field> FieldsOf(const ParameterSlot& slot, const CppType& type,
                            const std::set<uint32_t>& pointers,
                            const std::vector<ByteView>& samples) {
  const auto pointer = pointers.lower_bound(slot.position);
  const bool has_pointer = pointer != pointers.end() && *pointer < slot.position + slot.size;
  if (!FitsSlot(type, slot) || has_pointer != type.is_pointer) {
    return GuessFields(slot, pointers, samples);
  }
  const ElementType element = type.element.value_or(ElementType::kU8);
  if (type.is_pointer) return {{slot.position, element, true, type.is_const, !type.element}};
  std::vector<Field> lanes;
  for (uint32_t at = 0; at < slot.size; at += SizeOf(element)) {
    lanes.push_back({slot.position + at, element});
  }
  return lanes;
}

std::string FieldTypeText(const Field& field) {
  return fmt::format("{}{}{}", field.is_const ? "const " : "", NameOf(field.type),
                     field.is_pointer ? "*" : "");
}

// Joins the fields' texts, and has `array` write each long run of fields of one type.
template <typename Array>
std::string StructText(const Parameter& parameter, const std::vector<std::string>& texts,
                       const Array& array) {
  const std::vector<Field>& fields = parameter.fields;
  if (fields.size() == 1) return texts[0];
  std::vector<std::string> members;
  for (size_t begin = 0, end = 0; begin < fields.size(); begin = end) {
    while (end < fields.size() && FieldTypeText(fields[end]) == FieldTypeText(fields[begin])) ++end;
    const std::span run = std::span(texts).subspan(begin, end - begin);
    members.push_back(run.size() >= kShortestArray ? array(run)
                                                   : fmt::to_string(fmt::join(run, ", ")));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string ParameterText(const Parameter& parameter) {
  std::vector<std::string> types;
  std::ranges::transform(parameter.fields, std::back_inserter(types), FieldTypeText);
  return parameter.name + ": " + StructText(parameter, types, [](auto run) {
           return fmt::format("{}[{}]", run.front(), run.size());
         });
}

bool HasShortArguments(const CppName& name) {
  return !name.template_arguments.empty() && name.template_arguments.size() <= kLongestArguments;
}

// What a `symbol` clause can call the kernel instead of its mangled name: "scale" or
// "scale<float>".
std::optional<std::string> ShortSymbol(const CppName& name, const std::string& symbol,
                                       const std::vector<CppName>& file_symbols) {
  if (name.last == symbol) return symbol;
  // A template's return type may come first, and a plan's lookup does not skip that.
  const bool starts_with_name = name.whole.find_first_of(" <") >= name.whole.find(name.last);
  if (!symbol.starts_with("_Z") || !starts_with_name) return std::nullopt;
  if (std::ranges::count(file_symbols, name.last, &CppName::last) == 1) return name.last;
  const auto is_same_instance = [&](const CppName& other) {
    return other.last == name.last && other.template_arguments == name.template_arguments;
  };
  if (!HasShortArguments(name) || std::ranges::count_if(file_symbols, is_same_instance) != 1) {
    return std::nullopt;
  }
  return name.last + name.template_arguments;
}

}  // namespace

std::vector<CppParameter> DeclaredParameters(const Image& image, const Sources& sources) {
  const CppName name = ParseSymbol(image.name);
  const size_t count = image.parameters.size();
  const int line = image.lines.empty() ? 0 : image.lines.begin()->second.line;
  std::vector<CppParameter> declared = sources.ParametersOf(name.last, count, line);
  declared.resize(count);
  // The mangled name has seen through typedefs and template parameters.
  if (name.parameters && name.parameters->size() == count) {
    for (size_t i = 0; i < count; ++i) declared[i].type = ParseCppType((*name.parameters)[i]);
  }
  return declared;
}

void AddSourcesOf(ByteView cubin, const std::vector<const Image*>& kernels, Sources& sources) {
  std::vector<std::string> last_names;
  for (const Image* image : kernels) {
    if (!image->lines.empty()) last_names.push_back(image->lines.begin()->second.file);
  }
  if (!last_names.empty()) sources.AddFilesOf(cubin, last_names);
}

std::vector<Parameter> MakeSignature(const Image& image, const std::vector<CppParameter>& declared,
                                     const std::set<uint32_t>& pointers,
                                     const std::vector<ByteView>& samples) {
  std::set<std::string> names;
  std::vector<Parameter> signature;
  for (size_t i = 0; i < image.parameters.size(); ++i) {
    const auto& [name, type] = declared[i];
    Parameter parameter{name, !name.empty() && !std::isdigit(name[0]) && !names.contains(name)};
    if (!parameter.is_named) parameter.name = fmt::format("arg{}", i);
    while (!names.insert(parameter.name).second) parameter.name += '_';
    parameter.fields = FieldsOf(image.parameters[i], type, pointers, samples);
    signature.push_back(std::move(parameter));
  }
  return signature;
}

std::string ArgumentText(const Parameter& parameter, const std::vector<std::string>& fields) {
  return StructText(parameter, fields,
                    [](auto run) { return fmt::format("[{}]", fmt::join(run, ", ")); });
}

std::vector<CppName> KernelNamesOf(const Module& module) {
  std::vector<CppName> names;
  names.reserve(module.kernels.size() + module.unsupported.size());
  for (const Image& image : module.kernels) names.push_back(ParseSymbol(image.name));
  for (const auto& [symbol, reason] : module.unsupported) names.push_back(ParseSymbol(symbol));
  return names;
}

std::string KernelStem(const std::string& symbol, const std::vector<CppName>& file_symbols) {
  const CppName name = ParseSymbol(symbol);
  if (!HasShortArguments(name) || std::ranges::count(file_symbols, name.last, &CppName::last) < 2) {
    return name.last;
  }
  const std::vector<std::string> words =
      absl::StrSplit(name.template_arguments, absl::ByAnyChar("<>(),: *"), absl::SkipEmpty());
  return fmt::format("{}_{}", name.last, fmt::join(words, "_"));
}

std::string KernelDeclaration(const std::string& name, const std::vector<Parameter>& signature,
                              const std::string& file, const std::string& symbol,
                              const std::vector<CppName>& file_symbols) {
  std::vector<std::string> parameters;
  std::ranges::transform(signature, std::back_inserter(parameters), ParameterText);
  std::string statement =
      fmt::format("kernel {}({}) from {}", name, fmt::join(parameters, ", "), Quoted(file));
  const CppName cpp = ParseSymbol(symbol);
  if (const std::optional<std::string> known_as = ShortSymbol(cpp, symbol, file_symbols)) {
    return Wrapped(name == *known_as ? statement : statement + " symbol " + Quoted(*known_as));
  }
  return CommentLine(cpp.whole) + Wrapped(statement + " symbol " + Quoted(symbol));
}

}  // namespace doorbell::recorder
