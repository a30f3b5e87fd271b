// Modules, their functions and their variables.
#include <elf.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "base/bytes.h"
#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/files.h"
#include "encoder/cubin/format.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/nvcc.h"
#include "encoder/cubin/reader.h"
#include "program/target/image.h"
#include "sim/core/memory.h"
#include "sim/libcuda/driver.h"
#include "sim/libcuda/launch.h"
#include "sim/libcuda/modules.h"

namespace doorbell::libcuda {
namespace {

// The caller gives no length. A cubin ends with its header tables.
ByteView CubinAt(const void* image) {
  Expect(image != nullptr);
  const auto* text = static_cast<const char*>(image);
  const auto* bytes = static_cast<const uint8_t*>(image);
  if (std::strncmp(text, ELFMAG, SELFMAG) != 0) return AsBytes(text);
  const auto header = Load<Elf64_Ehdr>(bytes);
  return {bytes, std::max({sizeof header, header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                           header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)})};
}

bool IsPtx(ByteView bytes) {
  return !AsText(bytes).starts_with(ELFMAG) &&
         AsText(bytes).find(".version") != std::string_view::npos;
}

Bytes CompilePtx(ByteView text) {
  std::string path = std::filesystem::temp_directory_path() / "doorbell-XXXXXX.ptx";
  Expect(close(mkstemps(path.data(), 4)) == 0, CUDA_ERROR_UNKNOWN);
  const std::unique_ptr<const char, int (*)(const char*)> removed(path.c_str(), unlink);
  WriteFiles({{path, text}});
  return cubin::CompileWithNvcc(path, "-O3", *TheDriver().target);
}

void Read(ByteView bytes, LoadedModule& loaded) {
  const bool compiles = IsPtx(bytes) && Setting("JIT") == "nvcc";
  try {
    loaded.cubin =
        std::make_shared<Bytes>(compiles ? CompilePtx(bytes) : Bytes(bytes.begin(), bytes.end()));
    loaded.cubin_sha256 = Sha256(*loaded.cubin);
    loaded.is_from_ptxas = compiles;
    const Module& module = loaded.module = cubin::ReadCubin(*loaded.cubin);
    Expect(module.target->sm == TheDriver().target->sm, CUDA_ERROR_NO_BINARY_FOR_GPU);
    Expect(compiles || bytes[EI_ABIVERSION] < cubin::kAbiOfCuda13 || DriverVersion() >= 13000,
           CUDA_ERROR_INVALID_IMAGE);
  } catch (const Error& error) {
    Explain(fmt::format("cannot load the module: {}", error.what()));
    Expect(error.code() != "TARGET", CUDA_ERROR_NO_BINARY_FOR_GPU);
    Expect(compiles || !IsPtx(bytes), CUDA_ERROR_JIT_COMPILER_NOT_FOUND);
    throw Failure{CUDA_ERROR_INVALID_IMAGE};
  }
}

// Every kernel has the same globals and bank 3.
void PlaceData(const Image& image, LoadedModule& loaded) {
  sim::Memory& memory = TheDriver().contexts.At(loaded.context).memory;
  const auto place = [&](const Bytes& contents) {
    const CUdeviceptr address = Allocate(loaded.context, contents.size(), /*of_module=*/true);
    std::ranges::copy(contents, memory.Find({address, contents.size()}));
    return address;
  };
  if (!image.globals.empty()) loaded.globals = place(image.globals);
  if (image.banks.contains(3)) loaded.constants = place(image.banks.at(3));
  for (const auto& [position, offset] : image.global_pointers) {
    Store(memory.Find({loaded.globals + position, 8}), loaded.globals + offset);
  }
  for (const auto& [bank, position, offset] : image.relocations) {
    if (bank == 3) Store(memory.Find({loaded.constants + position, 8}), loaded.globals + offset);
  }
}

void LoadModule(CUmodule* result, ByteView bytes) {
  Driver& driver = TheDriver();
  LoadedModule loaded{CurrentContext()};
  Expect(result != nullptr);
  Read(bytes, loaded);
  if (!loaded.module.kernels.empty()) PlaceData(loaded.module.kernels[0], loaded);
  *result = driver.modules.Add(std::move(loaded));
  LoadedModule& added = driver.modules.At(*result);
  for (const Image& image : added.module.kernels) {
    added.functions[image.name] = driver.functions.Add(
        {added.context, *result, &image,
         kDefaultSharedLimit - std::min(image.shared_bytes, kDefaultSharedLimit)});
  }
}

LoadedModule& OfCurrentContext(CUmodule module) {
  CUcontext context = CurrentContext();
  LoadedModule& loaded = TheDriver().modules.At(module);
  Expect(loaded.context == context, CUDA_ERROR_INVALID_HANDLE);
  return loaded;
}

int AttributeOf(const Function& function, int attribute) {
  constexpr int kAttributeCount = 16;
  Expect(attribute >= 0 && attribute < kAttributeCount);
  const Image& image = *function.image;
  std::map<int, int64_t> values = {
      {CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, MaxThreads(image)},
      {CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, image.shared_bytes},
      {CU_FUNC_ATTRIBUTE_CONST_SIZE_BYTES, image.banks.contains(3) ? image.banks.at(3).size() : 0},
      {CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, image.local_bytes},
      {CU_FUNC_ATTRIBUTE_NUM_REGS, image.registers},
      {CU_FUNC_ATTRIBUTE_BINARY_VERSION, TheDriver().target->sm},
      {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, function.max_dynamic_shared_bytes},
      {CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, function.carveout},
  };
  return static_cast<int>(values[attribute]);
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) {
  return Call(__func__, Kind::kWork, [&] {
    Bytes bytes;
    try {
      bytes = ReadFile(&Pointee(path), sim::kMemoryLimit / 64);
    } catch (const Error&) {
      throw Failure{CUDA_ERROR_FILE_NOT_FOUND};
    }
    LoadModule(module, bytes);
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call(__func__, Kind::kWork, [&] { LoadModule(module, CubinAt(image)); });
}

// The options are for the PTX compiler.
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned /*count*/,
                            int* /*options*/, void** /*values*/) {
  return Call(__func__, Kind::kWork, [&] { LoadModule(module, CubinAt(image)); });
}

CUresult cuModuleUnload(CUmodule module) {
  return Call(__func__, Kind::kRelease, [&] {
    Driver& driver = TheDriver();
    const LoadedModule& loaded = driver.modules.At(module);
    Drain(driver.contexts.At(loaded.context));
    for (const CUdeviceptr address : {loaded.globals, loaded.constants}) {
      if (address != 0) Free(address);
    }
    for (const auto& [name, function] : loaded.functions) driver.functions.Remove(function);
    driver.modules.Remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    const LoadedModule& loaded = OfCurrentContext(module);
    Expect(function != nullptr && name != nullptr);
    if (loaded.module.unsupported.contains(name)) {
      Explain(
          fmt::format("kernel {} is not supported: {}", name, loaded.module.unsupported.at(name)));
      throw Failure{CUDA_ERROR_NOT_SUPPORTED};
    }
    Expect(loaded.functions.contains(name), CUDA_ERROR_NOT_FOUND);
    *function = loaded.functions.at(name);
  });
}

CUresult cuModuleGetGlobal_v2(CUdeviceptr* address, size_t* bytes, CUmodule module,
                              const char* name) {
  return Call(__func__, Kind::kWork, [&] {
    const LoadedModule& loaded = OfCurrentContext(module);
    Expect(name != nullptr && (address != nullptr || bytes != nullptr));
    Expect(loaded.module.variables.contains(name), CUDA_ERROR_NOT_FOUND);
    const ModuleVariable& variable = loaded.module.variables.at(name);
    const CUdeviceptr base = variable.bank ? loaded.constants : loaded.globals;
    Expect(base != 0 && variable.bank.value_or(3) == 3, CUDA_ERROR_NOT_SUPPORTED);
    if (address != nullptr) *address = base + variable.offset;
    if (bytes != nullptr) *bytes = variable.bytes;
  });
}

CUresult cuFuncGetAttribute(int* value, int attribute, CUfunction function) {
  return Call(__func__, Kind::kWork,
              [&] { Pointee(value) = AttributeOf(TheDriver().functions.At(function), attribute); });
}

CUresult cuFuncSetAttribute(CUfunction handle, int attribute, int value) {
  return Call(__func__, Kind::kWork, [&] {
    Function& function = TheDriver().functions.At(handle);
    if (attribute == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT) {
      Expect(value >= -1 && value <= 100);
      function.carveout = value;
      return;
    }
    Expect(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && value >= 0 &&
           int64_t{value} + function.image->shared_bytes <= TheDriver().target->max_shared_bytes);
    function.max_dynamic_shared_bytes = value;
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return Call(__func__, Kind::kWork, [&] {
    const std::vector<ParameterSlot>& slots = TheDriver().functions.At(function).image->parameters;
    Expect(index < slots.size());
    Pointee(offset) = slots[index].position;
    if (bytes != nullptr) *bytes = slots[index].size;
  });
}

}  // extern "C"
}  // namespace doorbell::libcuda
