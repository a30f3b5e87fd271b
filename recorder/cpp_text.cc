#include "recorder/cpp_text.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/lines.h"
#include "encoder/cubin/symbols.h"

namespace doorbell::recorder {
namespace {

constexpr uint64_t kSourceLimit = uint64_t{64} << 20;
constexpr size_t kNowhere = std::string_view::npos;

// By their words, without qualifiers. The last rows are PTX's.
const std::map<std::string, ElementType>& ScalarTypes() {
  using enum ElementType;
  // clang-format off
  static const std::map<std::string, ElementType> kTypes = {
      {"float", kF32}, {"double", kF64}, {"half", kF16}, {"__half", kF16},
      {"nv_bfloat16", kBF16}, {"__nv_bfloat16", kBF16},
      {"bool", kU8}, {"char", kI8}, {"signed char", kI8}, {"unsigned char", kU8}, {"uchar", kU8},
      {"short", kI16}, {"short int", kI16}, {"unsigned short", kU16}, {"ushort", kU16},
      {"int", kI32}, {"unsigned", kU32}, {"unsigned int", kU32}, {"uint", kU32},
      {"long", kI64}, {"long int", kI64}, {"unsigned long", kU64}, {"ulong", kU64},
      {"long long", kI64}, {"long long int", kI64}, {"longlong", kI64},
      {"unsigned long long", kU64}, {"unsigned long long int", kU64}, {"ulonglong", kU64},
      {"int8_t", kI8}, {"int16_t", kI16}, {"int32_t", kI32}, {"int64_t", kI64},
      {"uint8_t", kU8}, {"uint16_t", kU16}, {"uint32_t", kU32}, {"uint64_t", kU64},
      {"size_t", kU64}, {"ptrdiff_t", kI64},
      {"f32", kF32}, {"f64", kF64}};
  // clang-format on
  return kTypes;
}

bool IsWordCharacter(char c) { return absl::ascii_isalnum(c) || c == '_'; }

bool IsQualifier(const std::string& word) {
  static const std::set<std::string> kQualifiers = {
      "const",  "volatile", "restrict", "__restrict", "__restrict__", "__grid_constant__",
      "static", "extern",   "std",      "__device__", "__constant__", "__managed__"};
  return kQualifiers.contains(word);
}

std::vector<std::string> WordsIn(std::string_view text) {
  std::vector<std::string> words;
  for (size_t at = 0; at < text.size(); ++at) {
    if (!IsWordCharacter(text[at])) continue;
    if (at == 0 || !IsWordCharacter(text[at - 1])) words.emplace_back();
    words.back() += text[at];
  }
  return words;
}

// How a character changes the depth of brackets.
int DepthChange(char c) {
  return (std::string_view("(<[{").find(c) != kNowhere) -
         (std::string_view(")>]}").find(c) != kNowhere);
}

// Splits at the commas that lie outside all brackets.
std::vector<std::string> SplitParameters(std::string_view list) {
  const std::vector<std::string> words = WordsIn(list);
  if (words.empty() || (words == std::vector<std::string>{"void"} && list.find('*') == kNowhere)) {
    return {};
  }
  std::vector<std::string> items(1);
  int depth = 0;
  for (const char c : list) {
    depth += DepthChange(c);
    if (c == ',' && depth == 0) {
      items.emplace_back();
    } else if (!items.back().empty() || !absl::ascii_isspace(c)) {
      items.back() += c;
    }
  }
  return items;
}

// Where the bracket opens that closes at the end of `text`, or its size if it ends in no `close`.
size_t LastGroupStart(std::string_view text, char open, char close) {
  int depth = 0;
  for (size_t at = text.size(); text.ends_with(close) && at-- > 0;) {
    depth += (text[at] == close) - (text[at] == open);
    if (depth == 0) return at;
  }
  return text.size();
}

// Empties the outermost brackets of one kind: "a<b<c>>*" gives "a<>*".
std::string WithEmptyGroups(std::string_view text, char open, char close) {
  std::string kept;
  int depth = 0;
  for (const char c : text) {
    depth -= c == close;
    if (depth <= 0) kept += c;
    depth += c == open;
  }
  return kept;
}

// Keeps the line ends, so that lines keep their numbers.
std::string WithoutComments(std::string_view text) {
  std::string kept;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const size_t length = rest.starts_with("//")   ? std::min(rest.find('\n'), rest.size())
                          : rest.starts_with("/*") ? std::min(rest.find("*/", 2), rest.size()) + 2
                                                   : 0;
    if (length == 0) {
      kept += text[at++];
      continue;
    }
    kept += ' ';
    kept.append(std::ranges::count(rest.substr(0, length), '\n'), '\n');
    at += length;
  }
  return kept;
}

// One place where a source has a name.
struct Mention {
  std::string_view before;  // From the start of the statement.
  std::string_view after;   // To the end of the file, without leading spaces.
  std::string_view earlier_text;
};

std::vector<Mention> MentionsOf(const std::string& name, const std::vector<std::string>& texts) {
  std::vector<Mention> mentions;
  for (const std::string_view text : texts) {
    for (size_t at = text.find(name, 1); at != kNowhere; at = text.find(name, at + 1)) {
      const size_t end = at + name.size();
      if (end >= text.size() || IsWordCharacter(text[at - 1]) || IsWordCharacter(text[end])) {
        continue;
      }
      const size_t start = text.find_last_of(";{}", at - 1) + 1;
      mentions.push_back(
          {text.substr(start, at - start),
           text.substr(std::min(text.find_first_not_of(" \t\r\n", end), text.size())),
           text.substr(0, at)});
    }
  }
  return mentions;
}

// What lies between the parenthesis that starts `text` and the one that closes it.
std::optional<std::string_view> Parenthesized(std::string_view text) {
  int depth = 0;
  for (size_t at = 0; text.starts_with('(') && at < text.size(); ++at) {
    depth += (text[at] == '(') - (text[at] == ')');
    if (depth == 0) return text.substr(1, at - 1);
  }
  return std::nullopt;
}

CppParameter ParseParameter(std::string text) {
  // PTX's names only count the parameters: ".param .f32 scale_param_1".
  if (text.starts_with(".param")) {
    const std::vector<std::string> words = WordsIn(text);
    return {"", words.size() == 3 ? ParseCppType(words[1]) : CppType()};
  }
  text = WithEmptyGroups(WithEmptyGroups(text.substr(0, text.find('=')), '<', '>'), '[', ']');
  std::vector<std::string> words = WordsIn(text);
  std::erase_if(words, IsQualifier);
  if (words.size() < 2 || ScalarTypes().contains(words.back())) return {"", ParseCppType(text)};
  text.erase(text.rfind(words.back()), words.back().size());
  return {words.back(), ParseCppType(text)};
}

}  // namespace

CppType ParseCppType(std::string_view written) {
  const std::string text = WithEmptyGroups(WithEmptyGroups(written, '<', '>'), '[', ']');
  // `float x[][4]` and `float (*)[4]` both point to floats.
  const int64_t stars = std::ranges::count(text, '*');
  CppType type{.is_pointer = stars > 0 || text.find('[') != kNowhere};
  if (stars > 1) return {.is_pointer = true, .element = ElementType::kU64};
  std::vector<std::string> words = WordsIn(text.substr(0, text.find('*')));
  type.is_const = type.is_pointer && std::ranges::count(words, "const") != 0;
  std::erase_if(words, IsQualifier);
  std::string name = absl::StrJoin(words, " ");
  if (name == "dim3") name = "uint3";
  if (!ScalarTypes().contains(name) && !name.empty() && name.back() >= '1' && name.back() <= '4') {
    type.lanes = name.back() - '0';
    name.pop_back();
  }
  if (const auto found = ScalarTypes().find(name); found != ScalarTypes().end()) {
    type.element = found->second;
  }
  return type;
}

CppName ParseSymbol(const std::string& symbol) {
  // Separate compilation puts a prefix before the mangled name of what is static.
  const size_t start = symbol.starts_with("__nv_static_") ? symbol.find("_Z") : 0;
  if (start == kNowhere) return {symbol, symbol};
  const std::string demangled = cubin::Demangled(symbol.substr(start));
  if (demangled == symbol.substr(start)) return {symbol, symbol};
  std::string_view text = demangled;
  CppName name{.whole = std::string(text)};
  if (const size_t list = LastGroupStart(text, '(', ')'); list < text.size()) {
    name.parameters = SplitParameters(text.substr(list + 1, text.size() - list - 2));
    text = text.substr(0, list);
  }
  name.template_arguments = text.substr(LastGroupStart(text, '<', '>'));
  text.remove_suffix(name.template_arguments.size());
  name.last = text.substr(text.find_last_of(": ") + 1);
  if (name.last.empty()) name.last = symbol;
  return name;
}

void Sources::AddFile(const std::string& path) {
  std::error_code unreadable;
  if (std::ranges::count(paths_, path) != 0 ||
      !std::filesystem::is_regular_file(path, unreadable)) {
    return;
  }
  paths_.push_back(path);
  try {
    AddText(AsText(ReadFile(path, kSourceLimit)));
  } catch (const Error&) {
    // The plan then has plainer names.
  }
}

void Sources::AddFilesOf(ByteView cubin, const std::vector<std::string>& last_names) {
  for (const std::string& path : cubin::FilesInLineTable(cubin)) {
    if (std::ranges::count(last_names, path.substr(path.rfind('/') + 1)) != 0) AddFile(path);
  }
}

void Sources::AddText(std::string_view text) { texts_.push_back(WithoutComments(text)); }

std::vector<CppParameter> Sources::ParametersOf(const std::string& name, size_t count,
                                                int line) const {
  std::vector<std::string> nearest;
  int64_t least_distance = INT64_MAX;
  for (const auto& [before, after, earlier_text] : MentionsOf(name, texts_)) {
    if (before.find("__global__") == kNowhere && before.find(".entry") == kNowhere) continue;
    const std::optional<std::string_view> list = Parenthesized(after);
    if (!list) continue;
    std::vector<std::string> items = SplitParameters(*list);
    const int64_t distance = std::abs(std::ranges::count(earlier_text, '\n') + 1 - line);
    if (items.size() != count || distance >= least_distance) continue;
    nearest = std::move(items);
    least_distance = distance;
  }
  std::vector<CppParameter> parameters;
  std::ranges::transform(nearest, std::back_inserter(parameters), ParseParameter);
  return parameters;
}

std::optional<ElementType> Sources::TypeOfVariable(const std::string& name) const {
  for (const Mention& mention : MentionsOf(name, texts_)) {
    const std::string_view line = mention.before.substr(mention.before.rfind('\n') + 1);
    const bool is_declaration =
        line.find("__constant__") != kNowhere || line.find("__device__") != kNowhere;
    if (!is_declaration || mention.after.starts_with('(')) continue;
    const CppType type = ParseCppType(line);
    return type.is_pointer ? ElementType::kU64 : type.element;
  }
  return std::nullopt;
}

}  // namespace doorbell::recorder
