#include "encoder/cubin/load.h"

#include <exception>
#include <filesystem>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/assemble.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/nvcc.h"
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

Bytes CubinOf(const KernelSource& source, const Target& target, std::set<std::string>& files_read) {
  files_read.insert(source.path);
  if (NeedsNvcc(source)) return CompileWithNvcc(source.path, FlagsOf(source), target, &files_read);
  const bool is_text = source.path.ends_with(".sass");
  if (!is_text && !source.path.ends_with(".cubin")) {
    throw Error("a kernel comes from a .cubin, .sass, .ptx or .cu file", "CUBIN");
  }
  if (!source.flags.empty()) throw Error("flags are for nvcc, and it is compiled already", "CUBIN");
  return is_text ? WriteCubin(AssembleFile(source.path, &target))
                 : ReadFile(source.path, kCubinLimit);
}

}  // namespace

struct KernelLoader::File {
  File(const KernelSource& source, const Target& target, std::set<std::string>& files_read)
      : source(source) {
    try {
      cubin = CubinOf(source, target, files_read);
      module = ReadCubin(cubin);
    } catch (const Error&) {
      failure = std::current_exception();
    }
  }

  KernelSource source;
  Bytes cubin;
  Module module;
  std::exception_ptr failure;  // Kept, so that a faulty file is compiled only once too.
};

Image KernelLoader::Load(const KernelSource& source, const Target& target) {
  const std::tuple key(WithRealDirectory(source.path), FlagsOf(source), std::string(target.name));
  if (!files_.contains(key)) files_[key] = std::make_shared<File>(source, target, files_read_);
  const File& file = *files_[key];
  try {
    if (file.failure) std::rethrow_exception(file.failure);
    if (file.module.target->sm != target.sm) {
      throw Error(fmt::format("it is compiled for {}, and the target is {}",
                              file.module.target->name, target.name),
                  "TARGET");
    }
    Image image = FindKernel(file.module, source.symbol);
    image.cubin = file.cubin;
    image.is_from_ptxas = NeedsNvcc(source);
    return image;
  } catch (const Error& error) {
    // A copy, since the caller gives each error the place of its own `kernel` line.
    if (error.code() == "FILE" || error.location().file) throw Error(error);
    throw Error(fmt::format("'{}': {}", source.path, error.what()), error.code());
  }
}

std::map<Bytes, KernelSource> KernelLoader::CompiledSources() const {
  std::map<Bytes, KernelSource> sources;
  for (const auto& [key, file] : files_) {
    if (NeedsNvcc(file->source) && !file->failure) sources[file->cubin] = file->source;
  }
  return sources;
}

Image LoadKernel(const KernelSource& source, const Target& target) {
  return KernelLoader().Load(source, target);
}

}  // namespace doorbell::cubin
