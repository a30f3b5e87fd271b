#include "encoder/cubin/load.h"

#include <elf.h>

#include <algorithm>
#include <exception>
#include <filesystem>
#include <future>
#include <optional>
#include <utility>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/assemble.h"
#include "encoder/cubin/cuda_text.h"
#include "encoder/cubin/device_code.h"
#include "encoder/cubin/host_file.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/ptx_text.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/symbols.h"
#include "encoder/cubin/writer.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;

bool NeedsNvcc(const KernelSource& source) {
  return source.path.ends_with(".cu") || source.path.ends_with(".ptx");
}

std::string FlagsOf(const KernelSource& source) {
  return NeedsNvcc(source) && source.flags.empty() ? "-O3" : source.flags;
}

// A link to a source is not followed, since its headers are looked for beside the link.
std::string WithRealDirectory(const std::string& path) {
  std::error_code error;
  const fs::path directory = fs::canonical(fs::absolute(path, error).parent_path(), error);
  return error ? path : (directory / fs::path(path).filename()).string();
}

// The modules of one file, each with its cubin. Only a file that holds fatbins has more than one.
struct FileModules {
  std::vector<std::pair<Bytes, Module>> units;
  std::optional<std::string> left_out;  // As in CodeInFile.
  Compiled compiled;                    // If nvcc made them, less the cubins.
};

FileModules ModulesOfCubin(DeviceCode code, const Target& target) {
  code = Loadable(std::move(code), target);
  Module module = ReadCubin(code.cubin);
  if (module.target->sm != target.sm) {
    throw Error(fmt::format("it is compiled for sm_{}, and the target is {}", module.binary_sm,
                            target.name),
                "TARGET");
  }
  for (Image& image : module.kernels) image.is_from_ptxas = code.is_from_ptxas;
  FileModules modules;
  modules.units.emplace_back(std::move(code.cubin), std::move(module));
  return modules;
}

void CopyLines(const Module& from, Module& to) {
  for (Image& image : to.kernels) {
    const auto twin = std::ranges::find(from.kernels, image.name, &Image::name);
    if (twin != from.kernels.end() && twin->code == image.code) image.lines = twin->lines;
  }
}

FileModules ModulesOfText(const std::string& path, const std::string& flags, const Target& target) {
  Compiled compiled = CompileWithNvcc(path, flags, target);
  const auto read = [&](Bytes& cubin) {
    return ModulesOfCubin({.cubin = std::exchange(cubin, {}), .is_from_ptxas = true}, target);
  };
  FileModules modules = read(compiled.cubin);
  if (!compiled.cubin_with_lines.empty()) {
    CopyLines(read(compiled.cubin_with_lines).units[0].second, modules.units[0].second);
  }
  compiled.files_read.insert(path);
  modules.compiled = std::move(compiled);
  return modules;
}

FileModules ModulesOf(const KernelSource& source, const Target& target,
                      std::set<std::string>& files_read) {
  const std::string& path = source.path;
  files_read.insert(path);
  if (NeedsNvcc(source)) {
    FileModules modules = ModulesOfText(path, FlagsOf(source), target);
    files_read.insert(modules.compiled.files_read.begin(), modules.compiled.files_read.end());
    return modules;
  }
  if (!source.flags.empty()) throw Error("flags are for nvcc, and it is compiled already", "CUBIN");
  if (path.ends_with(".sass")) {
    return ModulesOfCubin({WriteCubin(AssembleFile(path, &target))}, target);
  }
  Bytes bytes = ReadFile(path, path.ends_with(".cubin") ? kCubinLimit : kHostFileLimit);
  if (!HoldsFatbins(bytes)) {
    if (!path.ends_with(".cubin") && !AsText(bytes).starts_with(ELFMAG)) {
      throw Error(
          "a kernel comes from a .sass, .ptx or .cu file, a cubin, a fatbin, or a host program, "
          "library or object file",
          "CUBIN");
    }
    return ModulesOfCubin({std::move(bytes)}, target);
  }
  CodeInFile found = CodeInFatbins(bytes, target);
  FileModules modules{.left_out = found.left_out};
  for (DeviceCode& code : found.units) {
    Module module = ReadModule(code);
    modules.units.emplace_back(std::move(code.cubin), std::move(module));
  }
  return modules;
}

// A template's instance is in each translation unit that launches it.
Image KernelIn(const FileModules& modules, const std::string& symbol) {
  std::set<std::string> names;
  for (const auto& [cubin, module] : modules.units) names.merge(KernelNames(module));
  const std::string name = ChooseKernel(names, symbol);
  std::optional<Image> image;
  for (const auto& [cubin, module] : modules.units) {
    if (!KernelNames(module).contains(name)) continue;
    const Image& found = FindKernel(module, name);
    if (!image) {
      image = found;
      image->cubin = cubin;
    } else if (std::tie(found.code, found.banks, found.globals) !=
               std::tie(image->code, image->banks, image->globals)) {
      throw Error(fmt::format("its translation units have different kernels named {}; take the one "
                              "that you mean from its object file or its source",
                              Demangled(name)),
                  "SYMBOL");
    }
  }
  return *std::move(image);
}

LoadedVariable VariableIn(const FileModules& modules, const std::string& symbol) {
  std::set<std::string> names;
  for (const auto& [cubin, module] : modules.units) {
    for (const auto& [name, place] : module.variables) names.insert(name);
    for (const auto& [name, reason] : module.unsupported_variables) names.insert(name);
  }
  const std::string name = ChooseVariable(names, symbol);
  std::optional<LoadedVariable> variable;
  for (const auto& [cubin, module] : modules.units) {
    if (module.unsupported_variables.contains(name)) {
      throw Error(fmt::format("variable {} is not supported: {}", Demangled(name),
                              module.unsupported_variables.at(name)),
                  "CUBIN");
    }
    if (!module.variables.contains(name)) continue;
    if (variable) {
      throw Error(fmt::format("several of its translation units have a variable named {}; take the "
                              "one that you mean from its object file or its source",
                              Demangled(name)),
                  "SYMBOL");
    }
    variable = LoadedVariable{cubin, name, module.variables.at(name)};
  }
  return std::move(variable).value();
}

// Runs `load`, and puts the file's name in its errors.
auto NamingFile(const std::string& path, const auto& load) {
  try {
    return load();
  } catch (const Error& error) {
    // A copy, since the caller gives each error the place of its own `kernel` line.
    if (error.code() == "FILE" || error.location().file) throw Error(error);
    throw Error(fmt::format("'{}': {}", path, error.what()), error.code());
  }
}

}  // namespace

struct KernelLoader::File {
  File(const KernelSource& source, const Target& target, std::set<std::string>& files_read)
      : source(source) {
    try {
      modules = ModulesOf(source, target, files_read);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    plain_build = std::async(std::launch::deferred, [source, &target] {
      return ModulesOfText(source.path, FlagsOf(source) + ' ' + PlainFlags(source.path), target);
    });
  }

  KernelSource source;
  FileModules modules;
  std::shared_future<FileModules> plain_build;  // It is made when it is first asked for.
  std::exception_ptr failure;  // Kept, so that a faulty file is compiled only once too.
};

template <typename Find>
auto KernelLoader::FromFile(const KernelSource& source, const Target& target, const Find& find) {
  const std::tuple key(WithRealDirectory(source.path), FlagsOf(source), std::string(target.name));
  if (!files_.contains(key)) files_[key] = std::make_shared<File>(source, target, files_read_);
  const File& file = *files_[key];
  return NamingFile(source.path, [&] {
    if (file.failure) std::rethrow_exception(file.failure);
    try {
      return find(file, source.symbol);
    } catch (const Error& error) {
      if (error.code() != "SYMBOL" || !file.modules.left_out) throw;
      throw Error(fmt::format("{}. A part of the file is left out: {}", error.what(),
                              *file.modules.left_out),
                  error.code());
    }
  });
}

Image KernelLoader::Load(const KernelSource& source, const Target& target) {
  return FromFile(source, target, [](const File& file, const std::string& symbol) {
    return KernelIn(file.modules, symbol);
  });
}

std::optional<KernelText> KernelLoader::TextOf(const KernelSource& source, const Target& target) {
  if (!NeedsNvcc(source)) return std::nullopt;
  return FromFile(source, target, [](const File& file, const std::string& symbol) {
    const Compiled& compiled = file.modules.compiled;
    const Image& image = FindKernel(file.modules.units[0].second, symbol);
    KernelText text{.files = compiled.files_read};
    text.has_partial_masks = HasPartialMasks(compiled.ptx, image.name);
    text.may_fold_shared = MayFoldShared(compiled.preprocessed, compiled.ptx);
    text.restricted = RestrictedParameters(compiled.preprocessed, UnqualifiedName(image.name),
                                           image.parameters.size());
    text.plain_build = [plain = file.plain_build, name = image.name] {
      return KernelIn(plain.get(), name);
    };
    return text;
  });
}

LoadedVariable KernelLoader::LoadVariable(const KernelSource& source, const Target& target) {
  return FromFile(source, target, [](const File& file, const std::string& symbol) {
    return VariableIn(file.modules, symbol);
  });
}

std::map<Bytes, KernelSource> KernelLoader::CompiledSources() const {
  std::map<Bytes, KernelSource> sources;
  for (const auto& [key, file] : files_) {
    if (!NeedsNvcc(file->source)) continue;
    for (const auto& [cubin, module] : file->modules.units) sources[cubin] = file->source;
  }
  return sources;
}

std::vector<Module> LoadModules(const KernelSource& source, const Target& target) {
  std::set<std::string> files_read;
  FileModules file = NamingFile(source.path, [&] { return ModulesOf(source, target, files_read); });
  std::vector<Module> modules;
  modules.reserve(file.units.size());
  for (auto& [cubin, module] : file.units) {
    modules.emplace_back(std::move(module)).data.cubin = std::move(cubin);
  }
  return modules;
}

Image LoadKernel(const KernelSource& source, const Target& target) {
  return KernelLoader().Load(source, target);
}

}  // namespace doorbell::cubin
