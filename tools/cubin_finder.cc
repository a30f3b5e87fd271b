#include "tools/cubin_finder.h"

#include <absl/cleanup/cleanup.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/diagnostic.h"
#include "base/files.h"
#include "encoder/cubin/process.h"
#include "program/target/target.h"

namespace doorbell::tools {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestFile = UINT32_MAX;

// Counts from the middle of a stride, since the first of a library's fatbins is often empty.
bool IsTaken(size_t index, size_t every) { return index % every == every / 2; }

// Searches the whole file: cuFFT keeps its fatbins outside the section where cuobjdump looks.
Bytes FatbinsIn(ByteView library, size_t every) {
  // The magic number, the version and the header's size. The size of the rest follows.
  constexpr std::string_view kStart("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
  constexpr size_t kHeaderBytes = 16;
  const std::string_view text = AsText(library);
  Bytes fatbins;
  size_t index = 0;
  for (size_t at = text.find(kStart); at < text.size() && text.size() - at >= kHeaderBytes;) {
    const auto rest = Load<uint64_t>(&library[at + kStart.size()]);
    if (rest > text.size() - at - kHeaderBytes) throw Error("a fatbin runs past the file's end");
    const ByteView fatbin = library.subspan(at, kHeaderBytes + rest);
    if (IsTaken(index++, every)) fatbins.insert(fatbins.end(), fatbin.begin(), fatbin.end());
    at = text.find(kStart, at + fatbin.size());
  }
  if (index == 0) throw Error("it is no cubin, no folder, and no library with fatbins");
  return fatbins;
}

void VisitFolder(const fs::path& folder, const fs::path& shown_as, size_t every,
                 const CubinVisitor& visit) {
  std::set<fs::path> cubins;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == ".cubin") cubins.insert(entry.path());
  }
  size_t index = 0;
  for (const fs::path& cubin : cubins) {
    if (!IsTaken(index++, every)) continue;
    visit(ReadFile(cubin, kLargestFile), shown_as / cubin.lexically_relative(folder));
  }
}

void VisitLibrary(const std::string& path, size_t every, const CubinVisitor& visit) {
  const char* cuobjdump = std::getenv("DOORBELL_CUOBJDUMP");
  if (cuobjdump == nullptr) throw Error("DOORBELL_CUOBJDUMP must name cuobjdump");
  const Bytes fatbins = FatbinsIn(ReadFile(path, kLargestFile), every);
  if (fatbins.empty()) return;
  std::string scratch = fs::temp_directory_path() / "cubins-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) throw Error("cannot make " + scratch);
  const absl::Cleanup remove = [&] { fs::remove_all(scratch); };
  WriteFiles({{scratch + "/all.fatbin", fatbins}});
  for (const Target* target : kTargets) {
    const cubin::Finished run =
        cubin::RunProcess({cuobjdump, "-xelf", std::string(target->name), "all.fatbin"}, scratch,
                          std::chrono::minutes(10));
    if (!run.succeeded) throw Error("cuobjdump failed: " + run.output);
  }
  VisitFolder(scratch, path, 1, visit);
}

}  // namespace

void ForEachCubin(const std::string& path, size_t every, const CubinVisitor& visit) {
  At(Location::OfFile(path), [&] {
    if (fs::is_directory(path)) return VisitFolder(path, path, every, visit);
    if (path.ends_with(".cubin")) return visit(ReadFile(path, kLargestFile), path);
    VisitLibrary(path, every, visit);
  });
}

}  // namespace doorbell::tools
