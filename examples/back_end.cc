// A compiler's back end: it lowers a list of layers through the builder, and runs what is proved.
#include <cstdio>
#include <vector>

#include "compiler/doorbell.h"

namespace {

using doorbell::ElementType;

struct Dense {
  int64_t width;
  int64_t copies = 1;  // More than one needs the width to stay the same.
};

// Each layer gets temps of its own. doorbell finds which of them can share memory.
doorbell::Program Lower(int64_t batch, int64_t width, const std::vector<Dense>& layers) {
  doorbell::Builder plan;
  doorbell::Slice x = plan.Input("x", ElementType::kF32, {batch, width});
  for (size_t i = 0; i < layers.size(); ++i) {
    const Dense& layer = layers[i];
    const auto named = [&](const char* stem) { return stem + std::to_string(i); };
    const auto w = plan.Weight(named("w"), ElementType::kF16, {layer.copies, layer.width, width});
    const auto h = plan.Temp(named("h"), ElementType::kF16, {batch, width});
    const auto y = i + 1 < layers.size()
                       ? plan.Temp(named("y"), ElementType::kF32, {batch, layer.width})
                       : plan.Output("y", ElementType::kF32, {batch, layer.width});
    plan.Cast(h, x);
    plan.Gemm(y, h, w[0]);
    if (layer.copies > 1) {
      // The body is built once, and the loop stays a loop.
      plan.For("copy", 1, layer.copies, [&](const doorbell::Expr& copy) {
        plan.Cast(h, y);
        plan.Gemm(y, h, w[copy]);
      });
    }
    x = y;
    width = layer.width;
  }
  return std::move(plan).Finish();
}

int Run() {
  const doorbell::Report report = Check(Lower(32, 96, {{64}, {64, 4}, {10}}));
  fmt::print("{}{}", RenderFindings("model", report), RenderSummary("model", report));
  if (!report.verified) return 1;

  doorbell::Simulator gpu(Emit(*report.verified));
  gpu.FillRandomly(1);
  gpu.Run();
  fmt::print("y is {}\n", gpu.Read("y").type.ToString());
  return 0;
}

}  // namespace

int main() {
  try {
    return Run();
  } catch (const doorbell::Error& error) {
    std::fputs(error.Render().c_str(), stderr);
    return 2;
  }
}
