#include "encoder/cubin/cuda_text.h"

#include <absl/strings/ascii.h>

#include <optional>
#include <string>
#include <vector>

namespace doorbell::cubin {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

bool IsInName(char c) { return absl::ascii_isalnum(c) || c == '_'; }

// Each declaration that has `attribute`, from the start of its statement up to the first of `ends`
// outside braces, which is kept.
std::vector<std::string_view> DeclarationsWith(std::string_view cuda, std::string_view attribute,
                                               std::string_view ends) {
  std::vector<std::string_view> declarations;
  for (size_t at = 0; (at = cuda.find(attribute, at)) != kNowhere;) {
    const size_t begin = cuda.find_last_of(";{}", at) + 1;
    for (int depth = 0; at < cuda.size() && (depth > 0 || ends.find(cuda[at]) == kNowhere); ++at) {
      depth += (cuda[at] == '{') - (cuda[at] == '}');
    }
    declarations.push_back(cuda.substr(begin, at + 1 - begin));
  }
  return declarations;
}

// Splits at the commas outside all brackets, and stops at a bracket that `text` did not open.
std::vector<std::string_view> ItemsOf(std::string_view text) {
  std::vector<std::string_view> items;
  size_t begin = 0;
  size_t at = 0;
  for (int depth = 0; at < text.size(); ++at) {
    if (std::string_view("([<").find(text[at]) != kNowhere) ++depth;
    if (std::string_view(")]>").find(text[at]) != kNowhere && --depth < 0) break;
    if (text[at] != ',' || depth != 0) continue;
    items.push_back(text.substr(begin, at - begin));
    begin = at + 1;
  }
  items.push_back(text.substr(begin, at - begin));
  return items;
}

std::string NameOfVariable(std::string_view declarator) {
  const size_t end = declarator.find_last_not_of(" \t\n;[", declarator.find('[')) + 1;
  size_t begin = end;
  while (begin > 0 && IsInName(declarator[begin - 1])) --begin;
  return std::string(declarator.substr(begin, end - begin));
}

// What follows `name(` in a declaration, or nothing if it is of another function.
std::optional<std::string_view> AfterName(std::string_view declaration, std::string_view name) {
  for (size_t at = 0; (at = declaration.find(name, at)) != kNowhere; ++at) {
    const size_t next = declaration.find_first_not_of(" \t\n", at + name.size());
    if (next != kNowhere && declaration[next] == '(' &&
        (at == 0 || !IsInName(declaration[at - 1]))) {
      return declaration.substr(next + 1);
    }
  }
  return std::nullopt;
}

bool IsRestricted(std::string_view parameter) {
  const size_t star = parameter.rfind('*');
  return star != kNowhere && parameter.find("__restrict", star) != kNowhere;
}

}  // namespace

bool MayFoldShared(std::string_view cuda, std::string_view ptx) {
  for (const std::string_view declaration :
       DeclarationsWith(cuda, "__attribute__((shared))", ";")) {
    if (declaration.find("extern ") != kNowhere) continue;
    const std::string_view after_any_members = declaration.substr(declaration.rfind('}') + 1);
    for (const std::string_view declarator : ItemsOf(after_any_members)) {
      if (ptx.find(NameOfVariable(declarator) + '[') == kNowhere) return true;
    }
  }
  return false;
}

std::set<size_t> RestrictedParameters(std::string_view cuda, std::string_view name, size_t count) {
  std::optional<std::set<size_t>> in_all;
  for (const std::string_view declaration :
       DeclarationsWith(cuda, "__attribute__((global))", ";{")) {
    const std::optional<std::string_view> rest = AfterName(declaration, name);
    if (!rest || !declaration.ends_with('{')) continue;
    const std::vector<std::string_view> parameters = ItemsOf(*rest);
    if (parameters.size() != count) continue;
    std::set<size_t> restricted;
    for (size_t i = 0; i < count; ++i) {
      if (IsRestricted(parameters[i]) && (!in_all || in_all->contains(i))) restricted.insert(i);
    }
    in_all = std::move(restricted);
  }
  return in_all.value_or(std::set<size_t>());
}

}  // namespace doorbell::cubin
