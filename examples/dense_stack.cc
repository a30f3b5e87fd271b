// Proves dense_stack.plan, emits its bytes, runs them on the simulator, and compares the result
// with plain C++.
#include <cmath>
#include <cstdio>
#include <vector>

#include "compiler/doorbell.h"

namespace {

using doorbell::ElementType;

std::vector<double> ValuesOf(const doorbell::Tensor& tensor) {
  const size_t size = SizeOf(tensor.type.element);
  std::vector<double> values;
  for (size_t at = 0; at < tensor.data.size(); at += size) {
    values.push_back(
        DecodeFloat(doorbell::LoadUnsigned(&tensor.data[at], size), tensor.type.element));
  }
  return values;
}

std::vector<double> Reference(std::vector<double> y, const std::vector<double>& w, size_t width) {
  for (size_t layer = 0; layer < w.size(); layer += width * width) {
    std::vector<double> h = y;
    for (double& value : h) {
      value = DecodeFloat(EncodeFloat(value, ElementType::kF16), ElementType::kF16);
    }
    for (size_t at = 0; at < y.size(); ++at) {
      y[at] = 0;
      for (size_t k = 0; k < width; ++k) {
        y[at] += h[at / width * width + k] * w[layer + at % width * width + k];
      }
    }
  }
  return y;
}

int Run(const std::string& path) {
  const doorbell::Report report = Check(doorbell::LoadPlan(path));
  fmt::print("{}{}", RenderFindings(path, report), RenderSummary(path, report));
  if (!report.verified) return 1;

  const doorbell::Build build = Emit(*report.verified);
  fmt::print("emitted {} bytes of Program, {} of QMD, {} of Pushbuffer and {} of GPFIFO\n",
             build.program.size(), build.qmd.size(), build.pushbuffer.size(), build.gpfifo.size());

  doorbell::Simulator gpu(build);
  gpu.FillRandomly(1);
  gpu.Run();

  const doorbell::Tensor y = gpu.Read("y");
  const std::vector<double> actual = ValuesOf(y);
  const std::vector<double> expected =
      Reference(ValuesOf(gpu.Read("x")), ValuesOf(gpu.Read("w")), y.type.shape[1]);
  double squared_error = 0;
  double squared_size = 0;
  for (size_t i = 0; i < actual.size(); ++i) {
    squared_error += std::pow(actual[i] - expected[i], 2);
    squared_size += std::pow(expected[i], 2);
  }
  const double error = std::sqrt(squared_error / squared_size);
  fmt::print("ran them on the simulator: y has a relative error of {:.1e} against plain C++\n",
             error);
  // A sum that differs in its last bits may round to the next f16 in the layer after.
  return error < 0x1p-11 ? 0 : 1;
}

}  // namespace

int main() {
  try {
    return Run("examples/dense_stack.plan");
  } catch (const doorbell::Error& error) {
    std::fputs(error.Render().c_str(), stderr);
    return 2;
  }
}
