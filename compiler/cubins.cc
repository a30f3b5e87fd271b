#include "compiler/cubins.h"

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/assemble.h"
#include "encoder/cubin/device_code.h"
#include "encoder/cubin/host_file.h"
#include "encoder/cubin/listing.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/writer.h"
#include "program/target/target.h"

namespace doorbell {

namespace {

// What each target would run.
std::string DisassembleFatbins(ByteView bytes) {
  std::string text;
  for (const Target* target : kTargets) {
    try {
      for (const cubin::DeviceCode& code : cubin::CodeInFatbins(bytes, *target).units) {
        const Module module = cubin::ReadCubin(code.cubin);
        if (module.kernels.empty() && module.unsupported.empty()) continue;
        if (!text.empty()) text += '\n';
        if (code.compiled_ptx) text += "// ptxas has compiled this from the file's PTX.\n";
        text += cubin::PrintModule(module);
      }
    } catch (const Error& error) {
      const bool is_unsuited = error.code() == "TARGET" || error.code() == "NVCC";
      if (!is_unsuited || (text.empty() && target == kTargets.back())) throw;
    }
  }
  return text;
}

}  // namespace

std::string DisassembleCubin(const std::string& path) {
  const Bytes bytes =
      ReadFile(path, path.ends_with(".cubin") ? cubin::kCubinLimit : cubin::kHostFileLimit);
  return At(Location::OfFile(path), [&] {
    return cubin::HoldsFatbins(bytes) ? DisassembleFatbins(bytes)
                                      : cubin::PrintModule(cubin::ReadCubin(bytes));
  });
}

Bytes AssembleCubin(const std::string& path, const std::string& target) {
  const Module module = cubin::AssembleFile(path, target.empty() ? nullptr : &TargetNamed(target));
  return At(Location::OfFile(path), [&] {
    if (!target.empty() && module.target->name != target) {
      throw Error(
          fmt::format("it is written for {}, and the target is {}", module.target->name, target),
          "TARGET");
    }
    return cubin::WriteCubin(module);
  });
}

Bytes CompileCubin(const std::string& path, const std::string& target, const std::string& flags,
                   std::set<std::string>& files_read) {
  return At(Location::OfFile(path), [&] {
    if (!path.ends_with(".cu") && !path.ends_with(".ptx")) {
      throw Error("only a .cu or .ptx file can be compiled", "CUBIN");
    }
    cubin::Compiled compiled = cubin::CompileWithNvcc(path, flags.empty() ? "-O3" : flags,
                                                      target.empty() ? kSm86 : TargetNamed(target));
    files_read.merge(compiled.files_read);
    return std::move(compiled.cubin);
  });
}

}  // namespace doorbell
