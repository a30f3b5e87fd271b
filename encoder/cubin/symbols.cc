#include "encoder/cubin/symbols.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/diagnostic.h"

namespace doorbell::cubin {

std::string Demangled(const std::string& name) {
  // Without the prefix, a kernel named "f" would be taken for the type float.
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), std::free);
  const std::string_view result = text ? text.get() : name.c_str();
  // Only a template's name holds its return type.
  return std::string(result.substr(result.starts_with("void ") ? 5 : 0));
}

namespace {

// So that "const float *" and "float const*" are the same.
std::string Squeezed(std::string text) {
  const auto in_word = [&](size_t at) {
    return at < text.size() && (std::isalnum(static_cast<uint8_t>(text[at])) || text[at] == '_');
  };
  constexpr std::string_view kConst = "const";
  // From the right, so that one that has been moved is not met again.
  for (size_t at = text.rfind(kConst); at != std::string::npos && at > 0;
       at = text.rfind(kConst, at - 1)) {
    const size_t before = text.find_last_not_of(' ', at - 1);
    if (before == std::string::npos || in_word(at + kConst.size()) ||
        std::string_view("(,<").find(text[before]) == std::string_view::npos) {
      continue;
    }
    text.erase(at, kConst.size());
    size_t end = at;
    for (int depth = 0; end < text.size(); ++end) {
      if (depth == 0 && std::string_view("*&,)>").find(text[end]) != std::string_view::npos) break;
      depth += (text[end] == '<') - (text[end] == '>');
    }
    text.insert(end, " const");
  }
  std::erase(text, ' ');
  return text;
}

std::string WithoutLastGroup(const std::string& text, char open, char close) {
  if (!text.ends_with(close)) return text;
  int depth = 0;
  for (size_t at = text.size(); at-- > 0;) {
    depth += (text[at] == close) - (text[at] == open);
    if (depth == 0) return text.substr(0, at);
  }
  return text;
}

// Lower is better.
std::optional<int> Fit(const std::string& name, const std::string& symbol) {
  const std::string wanted = Squeezed(symbol);
  const std::string whole = Squeezed(Demangled(name));
  const std::string bare = WithoutLastGroup(whole, '(', ')');
  const std::array forms = {whole, bare, WithoutLastGroup(bare, '<', '>')};
  if (std::ranges::count(forms, wanted) != 0) return 1;
  const auto ends_so = [&](const std::string& form) { return form.ends_with("::" + wanted); };
  if (std::ranges::any_of(forms, ends_so)) return 2;
  return std::nullopt;
}

std::string Listed(std::vector<std::string> names) {
  constexpr size_t kMost = 20;
  std::ranges::transform(names, names.begin(), Demangled);
  std::ranges::sort(names);
  if (const size_t count = names.size(); count > kMost) {
    names.resize(kMost);
    names.push_back(fmt::format("and {} more", count - kMost));
  }
  return fmt::format("{}", fmt::join(names, "; "));
}

std::string BestFit(const std::set<std::string>& names, const std::string& symbol,
                    std::string_view kind) {
  std::map<int, std::vector<std::string>> by_fit;
  for (const std::string& name : names) {
    if (const auto fit = Fit(name, symbol)) by_fit[*fit].push_back(name);
  }
  if (by_fit.empty()) {
    throw Error(fmt::format("it has no {} '{}', only: {}", kind, symbol,
                            Listed({names.begin(), names.end()})),
                "SYMBOL");
  }
  const std::vector<std::string>& best = by_fit.begin()->second;
  if (best.size() > 1) {
    throw Error(
        fmt::format("'{}' is ambiguous; give one of these as the symbol: {}", symbol, Listed(best)),
        "SYMBOL");
  }
  return best[0];
}

}  // namespace

std::set<std::string> KernelNames(const Module& module) {
  std::set<std::string> names;
  for (const Image& image : module.kernels) names.insert(image.name);
  for (const auto& [name, reason] : module.unsupported) names.insert(name);
  return names;
}

std::string BriefName(const std::string& name) {
  return WithoutLastGroup(Demangled(name), '(', ')');
}

std::string UnqualifiedName(const std::string& name) {
  const std::string qualified = WithoutLastGroup(BriefName(name), '<', '>');
  return qualified.substr(qualified.rfind(':') + 1);
}

std::string ChooseKernel(const std::set<std::string>& names, const std::string& symbol) {
  if (names.contains(symbol)) return symbol;
  if (names.empty()) throw Error("it has no kernels; a template must be instantiated", "SYMBOL");
  return BestFit(names, symbol, "kernel");
}

std::string ChooseVariable(const std::set<std::string>& names, const std::string& symbol) {
  if (names.contains(symbol)) return symbol;
  if (names.empty()) throw Error("it has no __device__ or __constant__ variables", "SYMBOL");
  return BestFit(names, symbol, "variable");
}

const Image& FindKernel(const Module& module, const std::string& symbol) {
  const std::string name = ChooseKernel(KernelNames(module), symbol);
  if (const auto found = module.unsupported.find(name); found != module.unsupported.end()) {
    throw Error(fmt::format("kernel {} is not supported: {}", Demangled(name), found->second),
                "CUBIN");
  }
  return *std::ranges::find(module.kernels, name, &Image::name);
}

}  // namespace doorbell::cubin
