#include "sim/libcuda/foreign_runtime.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>

#include "encoder/cubin/host_file.h"
#include "sim/libcuda/findings.h"

namespace doorbell::libcuda {
namespace {

namespace fs = std::filesystem;

// The program or library that holds the code. Empty if none does.
fs::path FileOfCode(const void* address) {
  Dl_info info;
  link_map* loaded = nullptr;
  if (dladdr1(address, &info, reinterpret_cast<void**>(&loaded), RTLD_DL_LINKMAP) == 0) return {};
  std::error_code gone;
  return fs::canonical(*loaded->l_name == 0 ? "/proc/self/exe" : loaded->l_name, gone);
}

// doorbell's own runtime lies beside this driver, or in Bazel's tree in the next directory.
bool IsForeignSharedRuntime(const fs::path& file) {
  const fs::path own = FileOfCode(reinterpret_cast<const void*>(&FileOfCode)).parent_path();
  return file.filename().string().starts_with("libcudart") && file.parent_path() != own &&
         file.parent_path() != own.parent_path() / "libcudart";
}

}  // namespace

void ReportForeignRuntime(const void* caller) {
  static auto& seen = *new std::set<fs::path>;  // Never destroyed, as the driver is not.
  if (!IsSupervised()) return;
  const fs::path file = FileOfCode(caller);
  if (!seen.insert(file).second) return;
  if (const std::optional<std::string> problem = cubin::RuntimeProblem(file)) {
    Lack("this process: " + *problem);
  } else if (IsForeignSharedRuntime(file)) {
    Lack(
        fmt::format("this process: it has loaded NVIDIA's runtime '{}' in place of doorbell's. If "
                    "an RPATH leads there, link it again with -Wl,--enable-new-dtags",
                    file.string()));
  }
}

}  // namespace doorbell::libcuda
