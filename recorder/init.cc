#include "recorder/init.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>
#include <vector>

#include "base/diagnostic.h"
#include "base/element_type.h"
#include "encoder/cubin/kernel_source.h"
#include "encoder/cubin/load.h"
#include "encoder/cubin/module.h"
#include "program/target/image.h"
#include "recorder/cpp_text.h"
#include "recorder/plan_text.h"
#include "recorder/signatures.h"

namespace doorbell::recorder {
namespace {

constexpr uint32_t kExampleBlock = 256;

// With no launch to go by, eight bytes of no declared type are likeliest to be a pointer.
std::set<uint32_t> LikelyPointers(const Image& image, const std::vector<CppParameter>& declared) {
  std::set<uint32_t> pointers;
  for (size_t i = 0; i < declared.size(); ++i) {
    const auto [position, size, is_restricted] = image.parameters[i];
    const CppType& type = declared[i].type;
    if (size == sizeof(uint64_t) && position % size == 0 && (type.is_pointer || !type.element)) {
      pointers.insert(position);
    }
  }
  return pointers;
}

// Several translation units may each have a kernel of one name. A plan can name it only if they
// are all the same.
std::set<std::string> ClashingSymbols(const std::vector<Module>& modules) {
  std::map<std::string, const Image*> first;
  std::set<std::string> clashing;
  for (const Module& module : modules) {
    for (const Image& image : module.kernels) {
      const Image& other = *first.emplace(image.name, &image).first->second;
      if (image.code != other.code || image.banks != other.banks ||
          image.globals != other.globals) {
        clashing.insert(image.name);
      }
    }
  }
  return clashing;
}

std::string GuessNote(const std::vector<Parameter>& signature) {
  std::vector<std::string> guessed;
  for (const Parameter& parameter : signature) {
    if (std::ranges::any_of(parameter.fields, &Field::is_guess)) guessed.push_back(parameter.name);
  }
  if (guessed.empty()) return "";
  return CommentLine(
      fmt::format("The file gives sizes, but not all types. Check {}.", fmt::join(guessed, ", ")));
}

// Buffers and a launch for the kernel, all in comments.
std::string Example(const std::string& kernel, const std::vector<Parameter>& signature,
                    const Image& image, NamePool names) {
  const std::string size = names.Claim("N");
  std::string text = fmt::format("const {} = 1024\n", size);
  std::vector<std::string> arguments;
  for (const Parameter& parameter : signature) {
    std::vector<std::string> fields;
    for (const Field& field : parameter.fields) {
      if (field.is_pointer) {
        text +=
            fmt::format("{} {} : {}[{}]\n", field.is_const ? "input" : "state",
                        fields.emplace_back(names.Claim(parameter.name)), NameOf(field.type), size);
      } else {
        fields.push_back(IsFloat(field.type) ? "1.0" : SizeOf(field.type) >= 4 ? size : "1");
      }
    }
    arguments.push_back(ArgumentText(parameter, fields));
  }
  const uint32_t block = std::min(kExampleBlock, image.max_threads.value_or(kExampleBlock));
  text += Wrapped(fmt::format("{0}<<<cdiv({1}, {2}), {2}>>>({3})", kernel, size, block,
                              fmt::join(arguments, ", ")));
  std::string commented;
  for (const char c : text) {
    if (commented.empty() || commented.back() == '\n') commented += "# ";
    commented += c;
  }
  return commented;
}

// As the plan names the file: from the plan's directory, unless the user gave a whole path.
std::string PathFrom(const std::filesystem::path& directory, const std::filesystem::path& file) {
  if (file.is_absolute()) return file;
  // The file's own name is kept, in case it is a link.
  const std::filesystem::path parent = std::filesystem::absolute(file).parent_path();
  return (std::filesystem::relative(parent, directory.empty() ? "." : directory) / file.filename())
      .lexically_normal();
}

}  // namespace

std::string StartingPlan(const std::filesystem::path& file, const Target& target,
                         const std::string& flags, const std::filesystem::path& plan_directory) {
  const std::vector<Module> modules = cubin::LoadModules({file, "", flags}, target);
  Sources sources;
  if (file.extension() == ".cu" || file.extension() == ".ptx") sources.AddFile(file);
  const std::set<std::string> clashing = ClashingSymbols(modules);
  std::set<std::string> symbols;
  std::vector<const Image*> kernels;
  std::vector<CppName> cpp_names;
  std::string unsupported;
  for (const Module& module : modules) {
    std::vector<const Image*> own;
    for (const Image& image : module.kernels) {
      if (!symbols.insert(image.name).second) continue;
      cpp_names.push_back(ParseSymbol(image.name));
      if (clashing.contains(image.name)) {
        unsupported +=
            CommentLine(fmt::format("{} differs among translation units, so take it from "
                                    "an object file.",
                                    cpp_names.back().last));
      } else {
        own.push_back(&image);
      }
    }
    AddSourcesOf(module.data.cubin, own, sources);
    kernels.insert(kernels.end(), own.begin(), own.end());
    for (const auto& [symbol, reason] : module.unsupported) {
      cpp_names.push_back(ParseSymbol(symbol));
      unsupported +=
          CommentLine(fmt::format("{} is not supported: {}", cpp_names.back().last, reason));
    }
  }
  if (cpp_names.empty()) {
    throw Error(fmt::format("'{}' has no kernels; a template must be instantiated", file.string()),
                "SYMBOL");
  }
  std::ranges::sort(kernels, {}, [](const Image* image) {
    return std::pair(image->lines.empty() ? 0 : image->lines.begin()->second.line, image->name);
  });

  const std::string path = PathFrom(plan_directory, file);
  std::string text = CommentLine(fmt::format("The kernels of {}.", file.filename().string()));
  text += fmt::format("target {}\n\n", target.name);
  NamePool names;
  // The example launches the first kernel whose types are all known, or else the first.
  std::string example_name;
  std::vector<Parameter> example_signature;
  const Image* example = nullptr;
  for (const Image* image : kernels) {
    const std::vector<CppParameter> declared = DeclaredParameters(*image, sources);
    const std::vector<Parameter> signature =
        MakeSignature(*image, declared, LikelyPointers(*image, declared), {});
    const std::string name = names.Claim(KernelStem(image->name, cpp_names));
    text += GuessNote(signature) + KernelDeclaration(name, signature, path, image->name, cpp_names);
    if (!flags.empty()) text.insert(text.size() - 1, " flags " + Quoted(flags));
    const bool is_better = GuessNote(signature).empty() && !GuessNote(example_signature).empty();
    if (example != nullptr && !is_better) continue;
    example_name = name;
    example_signature = signature;
    example = image;
  }
  text += unsupported;
  if (example == nullptr) return text;
  return text +
         "\n# Nothing is launched yet, so there is nothing to prove. Declare buffers and launch "
         "the\n"
         "# kernels as your program does, then run `doorbell check` on this file. For "
         "example:\n#\n" +
         Example(example_name, example_signature, *example, names);
}

}  // namespace doorbell::recorder
