#include "encoder/cubin/load.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"
#include "encoder/cubin/kernel_source.h"
#include "encoder/cubin/process.h"
#include "fixtures/errors.h"
#include "fixtures/tools.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;
using fixtures::ErrorOf;
using testing::HasSubstr;

std::string Refusal(const KernelSource& source) {
  return ErrorOf([&] { LoadKernel(source, kSm86); });
}

TEST(Load, TakesACubinOfTheTarget) {
  const KernelSource source{"testdata/cubins/features_12_sm_90.cubin", "bounded"};
  EXPECT_EQ(LoadKernel(source, kSm90).cubin, ReadFile(source.path, 1 << 20));
  EXPECT_THAT(Refusal(source),
              HasSubstr("sm_90.cubin': it is compiled for sm_90, and the target is sm_86"));
  EXPECT_THAT(Refusal({"/dev/null", "k"}), HasSubstr("comes from a .sass, .ptx or .cu file"));
  EXPECT_THAT(Refusal({"absent.cu", "k"}), HasSubstr("cannot read 'absent.cu'"));
}

TEST(Process, IsStoppedAtItsLimit) {
  EXPECT_THAT(ErrorOf([] {
                RunProcess({"/bin/sleep", "100"}, ".", std::chrono::seconds(0));
              }),
              HasSubstr("/bin/sleep was stopped"));
}

// Has a cache of its own, and reaches nvcc through a script that counts the compilations.
class Nvcc : public testing::Test {
 protected:
  void SetUp() override {
    DOORBELL_NEED_TOOL("CUDA_HOME");
    home_ = std::getenv("CUDA_HOME");
    root_ = fs::path(testing::TempDir()) /
            testing::UnitTest::GetInstance()->current_test_info()->name();
    Write("count", "");
    Version("1");
    setenv("CUDA_HOME", root_.c_str(), 1);
    setenv("DOORBELL_CACHE", (root_ / "cache").c_str(), 1);
  }
  void TearDown() override { setenv("CUDA_HOME", home_.c_str(), 1); }

  void Version(const std::string& version) const {
    fs::permissions(Write("bin/nvcc", fmt::format(R"(#!/bin/sh
case "$*" in
  --version) echo {}; exit;;
  *" -ptx "*) printf c >>"$CUDA_HOME/count";;
  *-cubin*) printf p >>"$CUDA_HOME/count";;
esac
exec '{}/bin/nvcc' "$@")",
                                                  version, home_)),
                    fs::perms::owner_all);
    std::error_code is_there;
    fs::create_symlink(home_ + "/bin/nvlink", root_ / "bin/nvlink", is_there);
  }
  std::string Write(const std::string& name, const std::string& text) const {
    fs::create_directories((root_ / name).parent_path());
    WriteFiles({{root_ / name, AsBytes(text)}});
    return root_ / name;
  }
  // Of a kernel whose launch bound is BOUND, after the lines of `head`.
  KernelSource Bounded(const std::string& name, const std::string& head,
                       const std::string& flags = "") const {
    return {Write(name, head + "\n__global__ void __launch_bounds__(BOUND) k() {}"), "k", flags};
  }
  static uint32_t BoundOf(const KernelSource& source) {
    return LoadKernel(source, kSm86).max_threads.value_or(0);
  }
  // CUDA is compiled once and assembled twice, with and without its lines. PTX is assembled once.
  size_t Compilations() const {
    const Bytes steps = ReadFile(root_ / "count", 1 << 20);
    const size_t from_cuda = std::ranges::count(steps, 'c');
    return from_cuda != 0 ? from_cuda : steps.size();
  }

  std::string home_;
  fs::path root_;
};

constexpr const char* kPtx =
    "\xEF\xBB\xBF.version 8.0\r\n.target sm_80\r\n.address_size 64\r\n"
    ".visible .entry k() .reqntid 32, 2, 1 { ret; }\r\n";

TEST_F(Nvcc, RunsAgainOnlyWhenSomethingChanged) {
  const KernelSource source{Write("k.ptx", kPtx), "k"};
  const Image image = LoadKernel(source, kSm86);
  EXPECT_EQ(image.required_block, (Dim3{32, 2, 1}));
  EXPECT_EQ(LoadKernel({Write("elsewhere/k.ptx", kPtx), "k"}, kSm86), image);
  EXPECT_EQ(Compilations(), 1);
  LoadKernel(source, kSm90);
  LoadKernel({source.path, "k", "-O2"}, kSm86);
  Version("2");
  LoadKernel(source, kSm86);
  EXPECT_EQ(Compilations(), 4);
  for (const auto& entry : fs::directory_iterator(root_ / "cache")) {
    fs::resize_file(entry, entry.file_size() - 1);
  }
  EXPECT_EQ(LoadKernel(source, kSm86), image);
  setenv("DOORBELL_CACHE", (root_ / "count/not a directory").c_str(), 1);
  EXPECT_EQ(LoadKernel(source, kSm86), image);
  EXPECT_EQ(Compilations(), 6);
}

TEST_F(Nvcc, FollowsHeaders) {
  const KernelSource source{Write("src/k.cu", R"(#include "my bound.h"
__global__ void __launch_bounds__(BOUND + MORE) k() {})"),
                            "k", "-I../include '-DMORE=(1 + 1)'"};
  const auto bound = [&] { return LoadKernel(source, kSm86).max_threads; };
  Write("include/my bound.h", "#define BOUND 30");
  EXPECT_EQ(bound(), 32);
  EXPECT_EQ(bound(), 32);
  EXPECT_EQ(Compilations(), 1);
  Write("include/my bound.h", "#define BOUND 62");
  EXPECT_EQ(bound(), 64);
  Write("src/my bound.h", "#define BOUND 94");
  EXPECT_EQ(bound(), 96);
}

TEST_F(Nvcc, FollowsWhereEachIncludeLeadsToday) {
  const std::string head = R"(#if __has_include("local.h")
#include "local.h"
#else
#include <conf/bound.h>
#endif)";
  const std::string flags = "-Ifirst -isystem current";
  const KernelSource source = Bounded("a/k.cu", head, flags);
  Write("a/v1/conf/bound.h", "#define BOUND 32");
  Write("a/v2/conf/bound.h", "#define BOUND 64");
  for (const auto& [version, bound] : {std::pair{"v1", 32}, {"v2", 64}}) {
    fs::remove(root_ / "a/current");
    fs::create_symlink(version, root_ / "a/current");
    EXPECT_EQ(BoundOf(source), bound);
  }
  Write("a/first/conf/bound.h", "#define BOUND 96");
  EXPECT_EQ(BoundOf(source), 96);
  Write("a/local.h", "#define BOUND 128");
  EXPECT_EQ(BoundOf(source), 128);
  // Another checkout shares a result only if it reads the same.
  Write("b/current/conf/bound.h", "#define BOUND 32");
  EXPECT_EQ(BoundOf(Bounded("b/k.cu", head, flags)), 32);
  EXPECT_EQ(Compilations(), 4);
}

TEST_F(Nvcc, FollowsFilesOfOptions) {
  const KernelSource source = Bounded("k.cu", "", "--options-file=outer");
  Write("outer", "-Xcompiler @inner");
  for (const uint32_t bound : {32, 64, 32}) {
    Write("inner", fmt::format("-DBOUND={}", bound));
    EXPECT_EQ(BoundOf(source), bound);
  }
  EXPECT_EQ(Compilations(), 2);
}

TEST_F(Nvcc, TakesFlagsThatThePreprocessorAloneRefuses) {
  EXPECT_EQ(BoundOf(Bounded("k.cu", "", "-DBOUND=32 -MD -MF k.d")), 32);
}

TEST_F(Nvcc, FollowsWhatOnlyPtxasIsTold) {
  const std::string path = Write("k.ptx", R"(.version 8.0
.target sm_80
.address_size 64
.visible .entry k() { ret; })");
  for (const uint32_t bound : {32, 64}) {
    const std::string flag = fmt::format("--maxntid={}", bound);
    Write("options", flag);
    EXPECT_EQ(BoundOf({path, "k", "-Xptxas --options-file,options"}), bound);
    setenv("PTXAS_FLAGS", flag.c_str(), 1);
    EXPECT_EQ(BoundOf({path, "k"}), bound);
    unsetenv("PTXAS_FLAGS");
  }
}

TEST_F(Nvcc, FollowsLinesThatOnlyMove) {
  for (const int line : {1, 3}) {
    const std::string path = Write("k.cu", std::string(line - 1, '\n') + "__global__ void k() {}");
    EXPECT_EQ(LoadKernel({path, "k", "-lineinfo"}, kSm86).lines.at(0), (SourceLine{"k.cu", line}));
  }
}

TEST_F(Nvcc, ALoaderCompilesAFileOnceWithoutACache) {
  setenv("DOORBELL_CACHE", (root_ / "count/not a directory").c_str(), 1);
  const std::string path = Write("k.ptx", std::string(kPtx) + ".visible .entry other() { ret; }");
  const std::string bad = Write("bad.ptx", "oops");
  KernelLoader loader;
  EXPECT_EQ(loader.Load({path, "k"}, kSm86).name, "k");
  EXPECT_EQ(loader.Load({root_ / "bin/../k.ptx", "other", "-O3"}, kSm86).name, "other");
  for (const char* symbol : {"k", "other"}) {
    EXPECT_THAT(ErrorOf([&] { loader.Load({bad, symbol}, kSm86); }), HasSubstr("nvcc failed"));
  }
  EXPECT_EQ(Compilations(), 2);
}

TEST_F(Nvcc, LeavesNoTraceOfTheDirectoryOrTheTime) {
  const auto load = [&](const std::string& directory, int hours_old) {
    setenv("DOORBELL_CACHE", (root_ / directory / "cache").c_str(), 1);
    const std::string path = Write(directory + "/k.cu", R"(namespace {
__device__ int count;
__global__ void k(int* out) { *out = count++; }
}
void* keep = (void*)k;)");
    fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(hours_old));
    return LoadKernel({path, "k", "-lineinfo"}, kSm90);
  };
  const Image image = load("a", 1);
  EXPECT_EQ(image.lines.at(0), (SourceLine{"k.cu", 3}));
  EXPECT_TRUE(load("another one", 2) == image);
  EXPECT_EQ(Compilations(), 2);
}

TEST_F(Nvcc, RelocatableCodeIsLinked) {
  EXPECT_EQ(LoadKernel({Write("k.ptx", kPtx), "k", "-rdc=true"}, kSm86).required_block,
            (Dim3{32, 2, 1}));
}

TEST_F(Nvcc, ErrorsAreShown) {
  EXPECT_THAT(Refusal({Write("bad.cu", "__global__ void k() { oops; }"), "k"}),
              HasSubstr("bad.cu(1): error: identifier \"oops\" is undefined"));
  EXPECT_THAT(Refusal({Write("bad.ptx", "oops"), "k"}), HasSubstr("ptxas bad.ptx, line 1"));
  EXPECT_THAT(Refusal({Write("k.ptx", kPtx), "k", "'-O3"}), HasSubstr("leave a quote open"));
  EXPECT_THAT(Refusal({Write("$k.ptx", kPtx), "k"}), HasSubstr("whose name holds"));
  fs::remove(root_ / "bin/nvcc");
  const std::string path = std::getenv("PATH");
  setenv("PATH", root_.c_str(), 1);
  EXPECT_THAT(Refusal({Write("k.ptx", kPtx), "k"}), HasSubstr("it needs nvcc"));
  setenv("PATH", path.c_str(), 1);
}

}  // namespace
}  // namespace doorbell::cubin
