// Counts how much of some cubins doorbell reads exactly, and lists the rest on standard error.
//
//   DOORBELL_NVDISASM=nvdisasm check_sass FILE.cubin...
#include <cstdio>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/reader.h"
#include "tools/sass_tally.h"

int main(int argc, char** argv) {
  using namespace doorbell;
  std::map<std::string_view, std::vector<Image>> kernels;
  size_t unsupported = 0;
  try {
    for (const char* path : std::span(argv, argc).subspan(1)) {
      Module module =
          At(Location::OfFile(path), [&] { return cubin::ReadCubin(ReadFile(path, UINT32_MAX)); });
      std::ranges::move(module.kernels, std::back_inserter(kernels[module.target->name]));
      for (const auto& [name, reason] : module.unsupported) {
        fmt::print(stderr, "left out: {}: {}\n", reason, name);
      }
      unsupported += module.unsupported.size();
    }
    for (const auto& [target, images] : kernels) {
      tools::SassTally tally;
      tools::TallySass(images, TargetNamed(target), tally);
      for (const std::string& problem : tally.problems) fmt::print(stderr, "{}\n", problem);
      fmt::print("{}: {} instructions, {} exact, {} modelled; {} kernels, {} pass `control`\n",
                 target, tally.instructions, tally.exact, tally.modelled, tally.kernels,
                 tally.without_hazard);
    }
  } catch (const Error& error) {
    std::fputs(error.Render().c_str(), stderr);
    return 2;
  }
  fmt::print("{} kernels are left out, because doorbell cannot load them\n", unsupported);
}
