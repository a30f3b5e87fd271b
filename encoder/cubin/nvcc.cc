#include "encoder/cubin/nvcc.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <vector>

#include "base/diagnostic.h"
#include "base/digest.h"
#include "base/file_cache.h"
#include "base/files.h"
#include "base/interrupts.h"
#include "base/scratch_directory.h"
#include "encoder/cubin/flags.h"
#include "encoder/cubin/process.h"
#include "encoder/cubin/ptx_text.h"
#include "encoder/cubin/reader.h"
#include "encoder/cubin/toolkit.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

constexpr std::chrono::seconds kTimeLimit{600};

std::string ReadText(const fs::path& path) {
  return std::string(AsText(ReadFile(path, kCubinLimit)));
}

// The preprocessor marks each file that it enters with a line such as `# 1 "tile.h" 1 3`, in which
// the 1 after the name means "entered".
Words HeadersOf(const std::string& preprocessed) {
  Words headers;
  for (absl::string_view line : absl::StrSplit(preprocessed, '\n')) {
    if (!absl::ConsumePrefix(&line, "# 1 \"")) continue;
    const size_t quote = line.rfind("\" 1");
    std::string name;
    if (quote != line.npos && absl::CUnescape(line.substr(0, quote), &name)) {
      headers.push_back(name);
    }
  }
  return headers;
}

bool AsksForLines(const std::string& flag) {
  return flag == "-lineinfo" || flag == "--generate-line-info" || flag == "-G" ||
         flag == "--device-debug";
}

// For the cache: the sizes of the two cubins, the cubins, and the PTX.
using Sizes = std::array<uint64_t, 2>;

Bytes Packed(const Compiled& compiled) {
  Bytes packed(sizeof(Sizes));
  Store(packed.data(), Sizes{compiled.cubin.size(), compiled.cubin_with_lines.size()});
  for (const ByteView part :
       {ByteView(compiled.cubin), ByteView(compiled.cubin_with_lines), AsBytes(compiled.ptx)}) {
    packed.insert(packed.end(), part.begin(), part.end());
  }
  return packed;
}

Compiled Unpacked(const Bytes& packed) {
  const auto sizes = Load<Sizes>(packed.data());
  const uint8_t* first = packed.data() + sizeof(Sizes);
  const uint8_t* second = first + sizes[0];
  const uint8_t* ptx = second + sizes[1];
  return {{first, second}, {second, ptx}, {ptx, packed.data() + packed.size()}};
}

// One file's way to a cubin: the preprocessor, then cicc to PTX, then ptxas. PTX needs only the
// last.
//
// The cache's key is what the compiler reads. For CUDA that is the preprocessor's output, which
// alone shows where each #include leads today, so a hit still costs one run of the preprocessor.
class Compilation {
 public:
  Compilation(const fs::path& path, const std::string& flags, const Target& target)
      : directory_(fs::absolute(path).parent_path()),
        name_(path.filename()),
        source_(ReadText(path)),
        command_(SplitFlags(flags)),
        named_files_(FilesNamedBy(command_, directory_)) {
    command_.insert(command_.begin(), {FindTool("nvcc"), fmt::format("-arch={}", target.name)});
  }

  Compiled Result() {
    Compiled compiled = CachedOrCompiled();
    compiled.files_read = FilesRead();
    compiled.preprocessed = std::move(preprocessed_);
    return compiled;
  }

 private:
  Compiled CachedOrCompiled() {
    const std::string named_digests = DigestsOfNamedFiles();
    const FileCache cache(CubinCacheDirectory());
    const std::optional<std::string> compiler = cache.is_on() ? DescribeCompiler() : std::nullopt;
    if (!compiler || (IsCuda() && !Preprocess())) return Compile();
    const auto key = [&] {
      return "with lines and PTX " + *compiler + named_digests + Sha256(AsBytes(source_)) +
             Sha256(AsBytes(preprocessed_));
    };
    if (const std::optional<Bytes> stored = cache.Find(key())) return Unpacked(*stored);
    // A file may be edited meanwhile. Compile leaves in `preprocessed_` what cicc did read.
    Compiled compiled = Compile();
    if (DigestsOfNamedFiles() == named_digests) cache.Keep(key(), Packed(compiled));
    return compiled;
  }

  // Once there is a result.
  std::set<std::string> FilesRead() const {
    std::set<std::string> files = named_files_;
    for (const std::string& header : HeadersOf(preprocessed_)) files.insert(directory_ / header);
    return files;
  }

  bool IsCuda() const { return name_.ends_with(".cu"); }
  std::string SourceArgument() const { return name_.starts_with('-') ? "./" + name_ : name_; }
  fs::path InScratch(const char* extension) const {
    return scratch_.path() / fs::path(name_).replace_extension(extension);
  }

  // All but files' contents that decides the result. Nothing if nvcc will not tell.
  std::optional<std::string> DescribeCompiler() const {
    // The steps to a fatbin include those to PTX and to a cubin. With --keep, their files' names do
    // not vary.
    const Finished dry_run =
        TryNvcc({"--dryrun", "-fatbin", "--keep", "--keep-dir", scratch_.path(), "-o",
                 InScratch(".fatbin"), SourceArgument()});
    if (!dry_run.succeeded) return std::nullopt;
    Words parts = command_;
    parts.insert(parts.end(),
                 {name_, Run({command_[0], "--version"}).output, DescribeSteps(dry_run.output)});
    for (const std::string& setting : FlagsFromEnvironment()) parts.push_back(setting);
    return fmt::format("{}", fmt::join(parts, std::string(1, '\0')));
  }

  std::string DigestsOfNamedFiles() const {
    std::string digests;
    for (const std::string& file : named_files_) digests += Sha256(ReadFile(file, kCubinLimit));
    return digests;
  }

  // Failing is no error, since some flags, such as -MD, go with a compilation but not with -E.
  bool Preprocess() {
    if (!TryNvcc({"-E", "-o", InScratch(".ii"), SourceArgument()}).succeeded) return false;
    preprocessed_ = ReadText(InScratch(".ii"));
    return true;
  }

  std::string PtxOfCuda(bool adds_lines) {
    Words arguments = {"-ptx", "--keep",          "--keep-dir",    scratch_.path(),
                       "-o",   InScratch(".ptx"), SourceArgument()};
    if (adds_lines) arguments.insert(arguments.begin(), "-lineinfo");
    Nvcc(arguments);
    preprocessed_ = ReadText(InScratch(".cpp1.ii"));
    return WithoutDirectories(ReadText(InScratch(".ptx")));
  }

  Bytes Assemble(const std::string& ptx) const {
    WriteFiles({{InScratch(".ptx"), AsBytes(ptx)}});
    Nvcc({"-cubin", "-o", InScratch(".cubin"), InScratch(".ptx")});
    return ReadFile(InScratch(".cubin"), kCubinLimit);
  }

  Compiled Compile() {
    const bool adds_lines = IsCuda() && std::ranges::none_of(command_, AsksForLines);
    const std::string ptx = WithBreakpointsMarked(
        IsCuda() ? PtxOfCuda(adds_lines) : WithoutFileTimes(WithoutByteOrderMark(source_)));
    Compiled compiled{.ptx = adds_lines ? WithoutLineInfo(ptx) : ptx};
    compiled.cubin = Assemble(compiled.ptx);
    if (adds_lines) compiled.cubin_with_lines = Assemble(ptx);
    return compiled;
  }

  // A killed nvcc leaves its own temporary files behind, so those go to the scratch directory too.
  Finished Run(const Words& command) const {
    const std::string scratch = scratch_.path();
    Finished finished = RunProcess(command, directory_, kTimeLimit, {{"TMPDIR", scratch}});
    absl::StrReplaceAll({{scratch + '/', ""}, {scratch, "."}}, &finished.output);
    absl::StripTrailingAsciiWhitespace(&finished.output);
    return finished;
  }

  Finished TryNvcc(const Words& arguments) const {
    Words command = command_;
    command.insert(command.end(), arguments.begin(), arguments.end());
    return Run(command);
  }

  void Nvcc(const Words& arguments) const {
    const Finished finished = TryNvcc(arguments);
    if (!finished.succeeded) throw Error("nvcc failed:\n" + finished.output, "NVCC");
  }

  fs::path directory_;
  std::string name_;
  std::string source_;
  Words command_;
  std::set<std::string> named_files_;  // By the flags.
  InterruptGuard guard_;  // Outlives the directory, so that Ctrl-C leaves nothing behind.
  ScratchDirectory scratch_;
  std::string preprocessed_;  // Empty for PTX.
};

}  // namespace

Compiled CompileWithNvcc(const std::string& path, const std::string& flags, const Target& target) {
  // nvcc hands file names to a shell of its own, inside double quotes.
  if (fs::path(path).filename().string().find_first_of("\"$`\\\n") != std::string::npos) {
    throw Error("nvcc cannot take a file whose name holds \", $, ` or \\", "NVCC");
  }
  return Compilation(path, flags, target).Result();
}

// Unlike -G, --Ofast-compile=mid still inlines and keeps values in registers, where a trace can
// follow them. ptxas would refuse it beside -O0, so only cicc is given it.
std::string PlainFlags(const std::string& path) {
  if (!path.ends_with(".cu")) return "-Xptxas -O0";
  return "-Xcicc --Ofast-compile=mid -Xptxas -O0 -lineinfo -D__restrict__= -D__restrict=";
}

}  // namespace doorbell::cubin
