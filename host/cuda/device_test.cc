#include <gmock/gmock.h>

#include "fixtures/errors.h"
#include "fixtures/pipeline.h"
#include "fixtures/tools.h"
#include "host/cuda/api.h"
#include "host/cuda/context.h"
#include "host/cuda/driver.h"

namespace doorbell {
namespace {

using fixtures::ErrorOf;
using testing::HasSubstr;

Build Unproved(const std::string& text) {
  return fixtures::UnprovedBuildOf(ParsePlan("testdata/cubins/t.plan", text));
}

TEST(Cuda, ReplaysAgreeWithTheSimulator) {
  const Build build = Unproved(R"(
      param n : i32 in 0..1001
      input x : i32[1000]
      static mark : i32[2] = [7, 8]
      state s : i32[3, 1000]
      temp t : i32[1000]
      temp u : i32[1000]
      entry store {
        copy(t, x)
        fill(u, n)
        for i in 0..2 { copy(s[i, 1000 - n..1000], t[0..n]) }
        copy(s[2, 2..1000], u[0..998])
      }
      entry idle { }
      entry marks { copy(s[2, 0..2], mark) })");
  Simulator simulator(build);
  CudaGpu gpu(build);
  std::set<Bytes> states;
  for (const auto& [entry, n] : {std::pair{"store", 0},
                                 {"store", 300},
                                 {"marks", 300},
                                 {"idle", 0},
                                 {"store", 0},
                                 {"store", 1000},
                                 {"store", 1000},
                                 {"store", 1}}) {
    for (Runner* runner : std::initializer_list<Runner*>{&simulator, &gpu}) {
      runner->Choose(entry);
      runner->Set("n", n);
      runner->FillRandomly(5);
      runner->Run();
    }
    EXPECT_TRUE(gpu.Read("s").data == simulator.Read("s").data) << entry << ' ' << n;
    states.insert(gpu.Read("s").data);
  }
  EXPECT_EQ(states.size(), 6);
  gpu.Close();
  EXPECT_THAT(ErrorOf([&] { gpu.Run(); }), HasSubstr("has been closed"));
}

// The simulated driver runs the newest node that is ready, so a missing edge would show.
TEST(Cuda, ManyLaunchesWaitForMany) {
  CudaGpu gpu(fixtures::BuildOf(R"(
      state s : i32[6]
      output y : i32[2, 6]
      for i in 0..6 { fill(s[i], i + 1) }
      for i in 0..2 { copy(y[i], s) }
      fill(s, 0))"));
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("y")),
              testing::ElementsAre(1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6));
}

TEST(Cuda, MovesPointersWithTheirSlicesAndFindsVariables) {
  DOORBELL_NEED_TOOL("CUDA_HOME");
  CudaGpu gpu(fixtures::BuildOf(R"(
      kernel fir(y: i32*, x: const i32*) from "testdata/variables.cu"
      kernel count() from "testdata/variables.cu"
      static x : i32[5] = [1, 2, 4, 8, 16]
      static gain : i32[] = 10 from "testdata/variables.cu"
      state taps : i32[4] from "testdata/variables.cu"
      state calls : i32[] from "testdata/variables.cu"
      state y : i32[2]
      for i in 0..2 {
        fill(taps[i], 1)
        fir<<<1, 1>>>(y at i, x at i)
        count<<<1, 3>>>()
      })"));
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("y")), testing::ElementsAre(10, 60));
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("calls")), testing::ElementsAre(6));
}

// The simulated driver reads its settings once, and reports leaks at exit.
[[noreturn]] void FailToPatch() {
  setenv("DOORBELL_LIBCUDA_FAIL", "cuGraphExecKernelNodeSetParams", 1);
  setenv("DOORBELL_LIBCUDA_REPORT", "-", 1);
  try {
    CudaGpu gpu(Unproved("param n : i32 in 0..9\nstate s : i32[1]\nfill(s, n)"));
    for (const int n : {1, 2}) {
      gpu.Set("n", n);
      gpu.Run();
    }
  } catch (const DriverError& error) {
    std::fputs(error.what(), stderr);
  }
  std::exit(0);
}

TEST(Cuda, AFailureToPatchIsReportedAndLeaksNothing) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(
      FailToPatch(), testing::ExitedWithCode(0),
      testing::AllOf(HasSubstr("cuGraphExecKernelNodeSetParams failed"), HasSubstr("launch 0"),
                     HasSubstr("calls: "), testing::Not(HasSubstr("leaked"))));
}

constexpr const char* kTables = R"(
    state out : i32[3]
    kernel tables(out: i32*) from "features_12_sm_86.cubin"
    kernel pointed(out: i32*) from "features_12_sm_86.cubin"
    tables<<<1, 1>>>(out[0])
    tables<<<1, 1>>>(out[1])
    pointed<<<1, 1>>>(out[2]))";

TEST(Cuda, GlobalsAndBanksComeWithEitherCubin) {
  Build build = Unproved(kTables);
  for (int round = 0; round < 2; ++round) {
    CudaGpu gpu(build);
    gpu.Run();
    EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("out")), testing::ElementsAre(22, 23, 13));
    for (Image& image : build.images) image.cubin.clear();
  }
}

TEST(Cuda, ASnapshotCarriesVariablesFromOneDeviceToAnother) {
  const Build build = Unproved(kTables);
  const std::string name = kDeviceVariables;
  Simulator simulator(build);
  CudaGpu gpu(build);
  const Tensor first = gpu.Read(name);
  EXPECT_THAT(first.data, testing::IsEmpty());
  simulator.Run();
  gpu.Write(name, simulator.Read(name));
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("out")), testing::ElementsAre(24, 25, 13));
  gpu.Write(name, first);
  gpu.Run();
  EXPECT_THAT(fixtures::ValuesOf<int32_t>(gpu.Read("out")), testing::ElementsAre(22, 23, 13));
}

TEST(Cuda, NamesADriverThatIsTooOld) {
  const Build of_cuda_13 = fixtures::BuildOf("state s : i32[1]\nfill(s, 1)");
  setenv("DOORBELL_LIBCUDA_VERSION", "12040", 1);
  EXPECT_THAT(ErrorOf([&] { CudaGpu{of_cuda_13}; }),
              HasSubstr("too old: it is for CUDA 12.4, and the cubins need CUDA 13"));
  EXPECT_NO_THROW(CudaGpu{Unproved(kTables)});
  unsetenv("DOORBELL_LIBCUDA_VERSION");
}

TEST(Cuda, NamesAStackThatTheGpuCannotBack) {
  Build build = fixtures::BuildOf("state s : i32[1]\nfill(s, 1)");
  build.images[0].local_bytes = 200'000;
  EXPECT_THAT(ErrorOf([&] { CudaGpu{build}; }),
              HasSubstr("has a stack of 200000 bytes, which takes 25804800000"));
}

TEST(Cuda, RefusesACubinThatIsNotWhatWasProved) {
  Build build = Unproved(kTables);
  Image& image = build.images[0];
  image.cubin.at(AsText(image.cubin).find(AsText(image.code)) + 2) ^= 1;
  EXPECT_THAT(ErrorOf([&] { CudaGpu{build}; }), HasSubstr("does not hold what was proved"));
}

TEST(Cuda, LeavesNoContextCurrent) {
  CudaGpu gpu(fixtures::BuildOf("state s : i32[1]\nfill(s, 1)"));
  gpu.Run();
  cuda::CUcontext context = nullptr;
  EXPECT_EQ(cuda::TheDriver().cuCtxPopCurrent.Try(&context), cuda::CUDA_ERROR_INVALID_CONTEXT);
}

}  // namespace
}  // namespace doorbell
