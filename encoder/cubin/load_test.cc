#include "encoder/cubin/load.h"

#include <gmock/gmock.h>

#include <filesystem>

#include "base/files.h"
#include "encoder/cubin/process.h"
#include "testdata/errors.h"
#include "testdata/tools.h"

namespace doorbell::cubin {
namespace {

namespace fs = std::filesystem;
using testdata::ErrorOf;
using testing::HasSubstr;

std::string Refusal(const KernelSource& source) {
  return ErrorOf([&] { LoadKernel(source, kSm86); });
}

TEST(Load, TakesACubinOfTheTarget) {
  const KernelSource source{"testdata/cubins/features_12_sm_90.cubin", "bounded"};
  EXPECT_EQ(LoadKernel(source, kSm90).cubin, ReadFile(source.path, 1 << 20));
  EXPECT_THAT(Refusal(source),
              HasSubstr("sm_90.cubin': it is compiled for sm_90, and the target is sm_86"));
  EXPECT_THAT(Refusal({"k.fatbin", "k"}), HasSubstr("comes from a .cubin"));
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
case "$*" in --version) echo {}; exit;; *-cubin*) printf . >>"$CUDA_HOME/count";; esac
exec '{}/bin/nvcc' "$@")",
                                                  version, home_)),
                    fs::perms::owner_all);
  }
  std::string Write(const std::string& name, const std::string& text) const {
    fs::create_directories((root_ / name).parent_path());
    WriteFiles({{root_ / name, AsBytes(text)}});
    return root_ / name;
  }
  size_t Compilations() const { return fs::file_size(root_ / "count"); }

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

TEST_F(Nvcc, FollowsAFileOfOptions) {
  const KernelSource source{Write("k.cu", "__global__ void __launch_bounds__(BOUND) k() {}"), "k",
                            "--options-file=options"};
  for (const uint32_t bound : {32, 64}) {
    Write("options", fmt::format("-DBOUND={}", bound));
    EXPECT_EQ(LoadKernel(source, kSm86).max_threads, bound);
  }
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

TEST_F(Nvcc, ErrorsAreShown) {
  EXPECT_THAT(Refusal({Write("bad.cu", "__global__ void k() { oops; }"), "k"}),
              HasSubstr("bad.cu(1): error: identifier \"oops\" is undefined"));
  EXPECT_THAT(Refusal({Write("bad.ptx", "oops"), "k"}), HasSubstr("ptxas bad.ptx, line 1"));
  EXPECT_THAT(Refusal({Write("k.ptx", kPtx), "k", "-rdc=true"}), HasSubstr("is not linked"));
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
