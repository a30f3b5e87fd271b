#include "testdata/random_kernel.h"

#include <fmt/core.h>

#include <vector>

namespace doorbell::testdata {
namespace {

using Texts = std::vector<std::string>;

std::string OneOf(const Pick& pick, const Texts& texts) {
  return texts[pick(0, static_cast<int>(texts.size()) - 1)];
}

// Its text names i, the index in the grid; t, that in the block; and k, the innermost loop's.
class KernelWriter {
 public:
  explicit KernelWriter(const Pick& pick) : pick_(pick) {}

  RandomKernel Write(const std::string& name) {
    const bool shares = pick_(0, 2) == 0;
    std::string body =
        shares ? OneOf(pick_, {"", "", "", "if (t < m) "}) + "s[t] = t; __syncthreads();\n" : "";
    for (int left = pick_(1, 3); left > 0; --left) body += Statement(2, shares) + "\n";
    body += OneOf(pick_,
                  {"if (i < n) y[i] = v;", "if (i < n) y[i] = v;", "y[i] += v;",
                   "if (t == 0) y[blockIdx.x] = v;", "for (int k = i; k < n; k += all) y[k] = v;"});
    return {fmt::format("extern \"C\" __global__ void {}(const int* x, int* y, int n, int m) {{\n"
                        "__shared__ int s[64];\n"
                        "int t = threadIdx.x, i = blockIdx.x * blockDim.x + t, k = i, v = t;\n"
                        "int all = gridDim.x * blockDim.x;\n{}\n}}\n",
                        name, body),
            follows_loaded_values_};
  }

 private:
  std::string Index() {
    if (pick_(0, 11) == 0) {
      follows_loaded_values_ = true;
      return OneOf(pick_, {"x[i % n] & 15", "min(max(x[0], 0), n - 1)", "x[k]"});
    }
    if (pick_(0, 1) == 0) return "k";
    return OneOf(pick_,
                 {"i", "k + 1", "n - 1 - k", "k / 2", "k / 3", "k % m", "k / m", "2 * k + 1",
                  "min(k, n - 1)", "max(k - 2, 0)", "k ^ 1", "(size_t)k * m", "t * m + k % m",
                  "(unsigned char)(k * 5)", "(k & ~3) + (3 - k % 4)", "blockIdx.x"});
  }

  std::string SharedIndex() {
    return OneOf(pick_, {"t", "t", "0", "t ^ 1", "t + 1", "t / 2", "blockDim.x - 1 - t", "k % 32",
                         "(t + m) % blockDim.x"});
  }

  std::string Condition() {
    if (pick_(0, 15) == 0) {
      follows_loaded_values_ = true;
      return "x[0] > 3";
    }
    return OneOf(pick_, {"k < n", "k < n", "k < n", "k <= n", "k + 1 < n", "t < 32", "t % 2 == 0",
                         "m > 2", "blockIdx.x == 0", "k > 0 && k < n"});
  }

  std::string Statement(int depth, bool shares) {
    const int kind = pick_(0, depth > 0 ? 9 : 3);
    if (kind < 4) return shares && kind != 0 ? SharedStatement() : GlobalStatement();
    if (kind == 4) return fmt::format("if (!({})) return;", Condition());
    std::string inner = Statement(depth - 1, shares);
    if (pick_(0, 1) == 0) inner += Statement(depth - 1, shares);
    // ptxas unrolls both of two nested loops, which makes them slow to prove; so they are rarer.
    if (kind < 8 || (inner.find("for") != std::string::npos && pick_(0, 3) != 0)) {
      return fmt::format("if ({}) {{ {} }}", Condition(), inner);
    }
    const std::string steps =
        OneOf(pick_, {"i; k < n; k += all", "t; k < n; k += blockDim.x", "0; k < m; ++k",
                      "t; k < n; k += 32", "n - 1; k >= i; k -= 7", "16; k > 0; k /= 2",
                      "i * m; k < min(n, i * m + m); ++k"});
    return fmt::format("for (int k = {}) {{ {} }}", steps, inner);
  }

  std::string GlobalStatement() {
    const std::string index = Index();
    return fmt::format(
        fmt::runtime(OneOf(pick_, {"v += x[{}];", "v += x[{}];", "v += x[{}];", "v += y[{}];",
                                   "y[{}] = v;", "atomicAdd(&y[{}], v);",
                                   "{{ int2 p = ((const int2*)x)[({}) / 2]; v += p.x ^ p.y; }}"})),
        index);
  }

  std::string SharedStatement() {
    const std::string index = SharedIndex();
    return fmt::format(
        fmt::runtime(OneOf(
            pick_, {"v += s[{}];", "v += s[{}]; __syncthreads();", "s[{}] = v; __syncthreads();",
                    "s[{}] = v;", "s[t] = v; __syncwarp(); v += s[{}];", "atomicAdd(&s[{}], v);",
                    "v += __shfl_xor_sync(~0u, v, 1) + ({});",
                    "for (int j = 0; j < m; ++j) v += s[j] * ({});"})),
        index);
  }

  const Pick& pick_;
  bool follows_loaded_values_ = false;
};

}  // namespace

RandomKernel MakeRandomKernel(const std::string& name, const Pick& pick) {
  return KernelWriter(pick).Write(name);
}

RandomLaunches MakeRandomLaunches(const std::string& cubin, const Pick& pick) {
  const int threads = std::stoi(OneOf(pick, {"32", "32", "64", "64", "8", "48"}));
  const int blocks = pick(1, 3);
  const int n = pick(0, 2) == 0 ? threads * blocks : pick(3, threads * blocks + 9);
  const int layers = pick(0, 2) == 0 ? 2 : 1;
  const std::string size = layers > 1 && pick(0, 1) == 0 ? "N + l" : "N";
  const auto length = [&] {
    return OneOf(pick,
                 {size, size, size, size + " + 1", size + " - 1", "2 * N + 2", "1000", "1000"});
  };
  const int skip = pick(0, 7) == 0 ? pick(1, 2) : 0;
  const std::string x_name = pick(0, 9) == 0 ? "y" : "x";
  const std::string x_length = length();
  const std::string y_length = length();
  const bool is_output = layers == 1 && x_name == "x" && pick(0, 2) == 0;
  const std::string x_range = pick(0, 1) == 0 ? " in 0..8" : "";
  const std::string plan = fmt::format(
      "const N = {}\n"
      "input x : i32[2, 1024]{}\n"
      "{}\n"
      "kernel k(x: const i32*, y: i32*, n: i32, m: i32) from \"{}\"\n"
      "for l in 0..{} {{ k<<<{}, {}>>>({}[l, {}..{} + {}], y[l, 0..{}], {}, {}) }}\n",
      n, x_range,
      is_output ? fmt::format("output y : i32[1, {}]", y_length) : "state y : i32[2, 1024]", cubin,
      layers, blocks, threads, x_name, skip, skip, x_length, y_length, size, pick(1, 5));
  return {plan, x_name == "y"};
}

}  // namespace doorbell::testdata
