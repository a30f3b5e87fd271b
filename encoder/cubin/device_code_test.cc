// PTX, linking and host files, with the CUDA toolkit's own programs.
#include "encoder/cubin/device_code.h"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>
#include <filesystem>

#include "base/bytes.h"
#include "base/files.h"
#include "base/scratch_directory.h"
#include "encoder/cubin/host_file.h"
#include "encoder/cubin/load.h"
#include "encoder/cubin/module.h"
#include "encoder/cubin/process.h"
#include "encoder/cubin/ptxas.h"
#include "encoder/cubin/symbols.h"
#include "fixtures/errors.h"
#include "fixtures/tools.h"
#include "program/target/image.h"
#include "program/target/target.h"

namespace doorbell::cubin {
namespace {

using fixtures::ErrorOf;
using testing::HasSubstr;
using testing::Optional;

std::string PtxWith(const std::string& body, const std::string& target = "sm_80") {
  return fmt::format(".version 8.0\n.target {}\n.address_size 64\n{}\n", target, body);
}

class Toolkit : public testing::Test {
 protected:
  void SetUp() override {
    DOORBELL_NEED_TOOL("CUDA_HOME");
    setenv("DOORBELL_CACHE", PathOf("cache").c_str(), 1);
  }

  std::string PathOf(const std::string& name) const { return scratch_.path() / name; }
  void Shell(const std::string& script) const {
    const Finished finished = RunProcess({"/bin/sh", "-ec", "PATH=$CUDA_HOME/bin:$PATH\n" + script},
                                         scratch_.path(), std::chrono::minutes(5));
    ASSERT_TRUE(finished.succeeded) << finished.output;
  }

  ScratchDirectory scratch_;
};

TEST_F(Toolkit, CompilesAFatbinsPtxOnceAndOnlyIfNoCubinSuits) {
  const Bytes fatbin = ReadFile("testdata/cubins/small.fatbin", 1 << 20);
  EXPECT_FALSE(DeviceCodeAt(fatbin.data(), kSm86).compiled_ptx);
  EXPECT_FALSE(std::filesystem::exists(PathOf("cache")));

  const DeviceCode code = DeviceCodeAt(fatbin.data(), kSm90);
  EXPECT_TRUE(code.compiled_ptx);
  const Module module = ReadModule(code);
  EXPECT_EQ(module.binary_sm, 90);
  EXPECT_EQ(module.virtual_sm, 75);
  EXPECT_TRUE(module.kernels.at(0).is_from_ptxas);
  // The entry's options ask for lines.
  EXPECT_EQ(module.kernels.at(0).lines.at(0).file, "small.cu");

  // A compilation would need a scratch directory.
  const char* before = std::getenv("TMPDIR");
  const std::string temporary = before == nullptr ? "/tmp" : before;
  setenv("TMPDIR", PathOf("absent").c_str(), 1);
  EXPECT_EQ(DeviceCodeOf(fatbin, kSm90).cubin, code.cubin);
  setenv("TMPDIR", temporary.c_str(), 1);
}

TEST_F(Toolkit, SaysWhyPtxDoesNotCompile) {
  EXPECT_THAT(ErrorOf([] { CompilePtx(PtxWith("oops"), kSm86); }),
              HasSubstr("ptxas failed:\nptxas module.ptx, line 4"));
  EXPECT_THAT(ErrorOf([] { CompilePtx(PtxWith(""), kSm86, "-o ../elsewhere"); }),
              HasSubstr("name a file"));
  EXPECT_FALSE(CompilePtx(PtxWith(".entry k() { ret; }", "sm_90a"), kSm90).empty());
}

TEST_F(Toolkit, LinksPtxWithARelocatableCubin) {
  const std::string caller =
      PtxWith(".extern .func f();\n.visible .entry k() { call f, (); ret; }");
  const Bytes callee = CompilePtx(PtxWith(".visible .func f() { ret; }"), kSm86, "-c");
  const Module module = ReadModule(LinkDeviceCode({AsBytes(caller), callee}, kSm86));
  EXPECT_EQ(FindKernel(module, "k").stand_ins.absolute_returns.size(), 1);
  EXPECT_FALSE(FindKernel(module, "k").is_from_ptxas);  // Anyone may have written the cubin.
  EXPECT_THAT(ErrorOf([&] { LinkDeviceCode({AsBytes(caller)}, kSm86); }),
              HasSubstr("Undefined reference to 'f'"));
}

TEST_F(Toolkit, WhatIsNotSupportedLeavesTheRestOfItsModule) {
  const std::string ptx = PtxWith(R"(
    .global .align 512 .u32 wide;
    .global .u64 link = generic(wide);
    .global .u32 fine = 1;
    .entry plain() { .reg .u32 v; mov.u32 v, 2; st.global.u32 [fine], v; ret; }
    .entry direct() { .reg .u32 v; mov.u32 v, 2; st.global.u32 [wide], v; ret; }
    .entry linked() { .reg .u64 p; ld.global.u64 p, [link]; st.u64 [p], p; ret; }
    .entry samples(.param .u64 texture) {
      .reg .u64 t; .reg .u32 v<4>; ld.param.u64 t, [texture]; mov.u32 v0, 0;
      tex.1d.v4.u32.s32 {v0, v1, v2, v3}, [t, {v0}]; st.global.u32 [fine], v0; ret; })");
  for (const Target* target : kTargets) {
    const Module module = ReadModule(DeviceCodeAt(ptx.c_str(), *target));
    EXPECT_THAT(module.kernels, testing::ElementsAre(testing::Field(&Image::name, "plain")));
    EXPECT_THAT(module.variables, testing::ElementsAre(testing::Key("fine")));
    EXPECT_THAT(module.unsupported.at("direct"), HasSubstr("aligned to 512 bytes"));
    EXPECT_THAT(module.unsupported.at("linked"), HasSubstr("'wide' is not loaded"));
    EXPECT_THAT(module.unsupported.at("samples"), HasSubstr("textures"));
    EXPECT_THAT(module.unsupported_variables.at("link"), HasSubstr("'wide' is not loaded"));
  }
}

TEST_F(Toolkit, ReadsHostProgramsObjectsAndLibraries) {
  // With no -arch, the linked code is for sm_75 alone, so its inputs have to be linked anew.
  Shell(R"(
    echo '__device__ int f(); __global__ void k(int* p) { *p = f(); } int main() {}' >k.cu
    echo '__device__ int f() { return 4; }' >f.cu
    echo 'int main() {}' >driver_only.cc
    g++ -shared driver_only.cc -Wl,-soname,libcuda.so.1 -o libcuda.so
    driver='-Xlinker --no-as-needed,libcuda.so'
    nvcc -dc k.cu f.cu
    ar rc libk.a k.o f.o
    nvcc k.o f.o $driver -o static
    strip static
    nvcc -cudart shared k.o f.o -o shared.bin
    nvcc driver_only.cc $driver -o driver_only
    sed s/libcudart.so.13/libcudart.so.12/ shared.bin >old)");
  const Image image = LoadKernel({PathOf("static"), "k"}, kSm86);
  EXPECT_TRUE(image.is_from_ptxas);
  EXPECT_EQ(image.stand_ins.absolute_returns.size(), 1);
  EXPECT_EQ(LoadKernel({PathOf("shared.bin"), "k"}, kSm86).code, image.code);
  EXPECT_EQ(LoadKernel({PathOf("libk.a"), "k"}, kSm86).code, image.code);
  EXPECT_THAT(ErrorOf([&] {
                LoadKernel({PathOf("k.o"), "k"}, kSm86);
              }),
              HasSubstr("Undefined reference to '_Z1fv'"));
  EXPECT_THAT(ErrorOf([&] { LoadKernel({"/bin/sh", "k"}, kSm86); }), HasSubstr("no GPU code"));

  EXPECT_THAT(RuntimeProblem(PathOf("static")), Optional(HasSubstr("-cudart shared")));
  EXPECT_THAT(RuntimeProblem(PathOf("old")), Optional(HasSubstr("needs libcudart.so.12")));
  EXPECT_FALSE(ReadHostFile(ReadFile(PathOf("driver_only"), kHostFileLimit)).fatbins.empty());
  for (const char* name : {"shared.bin", "driver_only", "k.o", "k.cu", "absent", "."}) {
    EXPECT_EQ(RuntimeProblem(PathOf(name)), std::nullopt) << name;
  }
  EXPECT_EQ(RuntimeProblem("/proc/self/exe"), std::nullopt);
}

TEST(DeviceCode, NamesWhatAnUnsuitedFatbinHas) {
  Bytes fatbin = ReadFile("testdata/cubins/linked.fatbin", 1 << 20);
  constexpr size_t kFirstEntrysArchitecture = 16 + 28;
  ASSERT_EQ(fatbin[kFirstEntrysArchitecture], 86);
  fatbin[kFirstEntrysArchitecture] = 89;
  EXPECT_THAT(ErrorOf([&] { DeviceCodeOf(fatbin, kSm86); }),
              HasSubstr("it has code for sm_89, sm_90, and none of that suits sm_86"));
}

std::atomic<int> child_signals = 0;

TEST(RunUnnoticed, LeavesTheProgramsSignalsAndChildrenAlone) {
  const auto run = [](const std::string& script, int seconds = 60) {
    const ScratchDirectory scratch;
    return RunUnnoticed({"/bin/sh", "-c", script}, scratch.path(), std::chrono::seconds(seconds));
  };
  signal(SIGCHLD, [](int /*number*/) { ++child_signals; });
  EXPECT_EQ(run("echo out; echo error >&2").output, "out\nerror\n");
  EXPECT_EQ(child_signals, 0);
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG | __WALL), -1);

  signal(SIGCHLD, SIG_IGN);  // An ordinary child's status would now be lost.
  EXPECT_TRUE(run("exit 0").succeeded);
  EXPECT_FALSE(run("exit 3").succeeded);
  signal(SIGCHLD, SIG_DFL);
  EXPECT_THAT(ErrorOf([&] { run("exec sleep 100", 0); }), HasSubstr("was stopped"));
}

}  // namespace
}  // namespace doorbell::cubin
