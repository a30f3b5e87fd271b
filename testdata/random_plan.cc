#include "testdata/random_plan.h"

#include <fmt/core.h>

#include <algorithm>

namespace doorbell::testdata {
namespace {

constexpr std::string_view kNames = "xsyabc";

using Indices = std::vector<int64_t>;

struct Formula {
  std::string text;
  std::function<int64_t(const Indices&)> value;
};

struct Code {
  std::string text;
  std::function<void(Indices&, std::vector<PlainLaunch>&)> run = [](auto&, auto&) {};
};

Code Then(const Code& first, const Code& second) {
  return {first.text + second.text, [a = first.run, b = second.run](auto& indices, auto& launches) {
            a(indices, launches);
            b(indices, launches);
          }};
}

int64_t FloorMod(int64_t a, int64_t m) { return (a % m + m) % m; }

class Generator {
 public:
  explicit Generator(const Pick& pick) : pick_(pick) {}

  Code Block(int depth) {
    Code block;
    for (int statements = pick_(1, depth == 0 ? 5 : 3); statements > 0; --statements) {
      const int choice = pick_(0, 9);
      block = Then(block, choice < (depth == 0 ? 6 : 2) && depth < 3 ? Loop(depth)
                          : choice == 9 && depth > 0                 ? Branch(depth)
                                                                     : Launch(depth));
    }
    return block;
  }

  static Code Launch(int to, const Formula& to_first, std::optional<int> from,
                     const Formula& source, int64_t count) {
    const auto slice = [&](int buffer, const Formula& first) {
      return fmt::format("{0}[{1}..{1} + {2}]", kNames[buffer], first.text, count);
    };
    return {fmt::format("{}({}, {})\n", from ? "copy" : "fill", slice(to, to_first),
                        from ? slice(*from, source) : source.text),
            [=](Indices& indices, std::vector<PlainLaunch>& launches) {
              const int64_t value = source.value(indices);
              launches.push_back({{to, to_first.value(indices)},
                                  from ? std::optional(Span{*from, value}) : std::nullopt,
                                  count,
                                  value});
            }};
  }

  static Formula Constant(int64_t value) {
    return {std::to_string(value), [=](auto&) { return value; }};
  }

 private:
  Formula Affine(int depth) {
    const int base = pick_(0, 6);
    if (depth == 0) return Constant(base);
    const int i = pick_(0, depth - 1);
    const int j = pick_(0, depth - 1);
    const int by_i = pick_(0, 2);
    const int by_j = pick_(0, 7) == 0 ? -1 : pick_(0, 1);
    return {fmt::format("({} + {} * i{} + {} * i{})", base, by_i, i, by_j, j),
            [=](auto& at) { return base + by_i * at[i] + by_j * at[j]; }};
  }

  Formula Index(int depth) {
    Formula a = Affine(depth);
    const Formula b = Affine(depth);
    const int m = pick_(2, 4);
    switch (pick_(0, 9)) {
      case 0:
      case 1:
        return {fmt::format("({} % {} * 4)", a.text, m),
                [=](auto& at) { return FloorMod(a.value(at), m) * 4; }};
      case 2:
        return {fmt::format("({} / {})", a.text, m),
                [=](auto& at) { return (a.value(at) - FloorMod(a.value(at), m)) / m; }};
      case 3:
        return {fmt::format("({} * {} % 19)", a.text, b.text),
                [=](auto& at) { return FloorMod(a.value(at) * b.value(at), 19); }};
      case 4:
        return {fmt::format("min({}, {})", a.text, b.text),
                [=](auto& at) { return std::min(a.value(at), b.value(at)); }};
      default:
        return a;
    }
  }

  Code Launch(int depth) {
    const int to = pick_(0, 60) == 0 ? kInputX : pick_(kStateS, kTempC);
    const Formula to_first = Index(depth);
    const std::optional<int> from =
        pick_(0, 2) == 0 ? std::nullopt : std::optional(pick_(kInputX, kTempC));
    const Formula source = Index(depth);
    const int count = pick_(1, 4);
    if (pick_(0, 2) != 0 || to == kInputX) return Launch(to, to_first, from, source, count);
    // Reading back what was just written lets a temp live inside one iteration.
    const Code write = Launch(to, to_first, kInputX, source, count);
    return Then(write, Launch(kStateS, Index(depth), to, to_first, count));
  }

  Code Loop(int depth) {
    const int step = pick_(0, 5) == 0 ? -1 : pick_(0, 3) == 0 ? 2 : 1;
    const Formula far = depth > 0 && pick_(0, 4) == 0 ? Affine(depth) : Constant(pick_(0, 8));
    const Formula near = Constant(pick_(0, 1));
    const Formula& begin = step > 0 ? near : far;
    const Formula& end = step > 0 ? far : near;
    const Code body = Block(depth + 1);
    return {fmt::format("for i{} in {}..{} step {} {{\n{}}}\n", depth, begin.text, end.text, step,
                        body.text),
            [=](Indices& at, auto& launches) {
              for (int64_t i = begin.value(at); step > 0 ? i < end.value(at) : i > end.value(at);
                   i += step) {
                at.push_back(i);
                body.run(at, launches);
                at.pop_back();
              }
            }};
  }

  Code Branch(int depth) {
    const Formula left = Index(depth);
    const int right = pick_(0, 8);
    const bool tests_equal = pick_(0, 1) == 0;
    const Code if_true = Launch(depth);
    const Code if_false = pick_(0, 1) == 0 ? Launch(depth) : Code{};
    return {
        fmt::format("if {} {} {} {{\n{}}} else {{\n{}}}\n", left.text, tests_equal ? "==" : "<",
                    right, if_true.text, if_false.text),
        [=](Indices& at, auto& launches) {
          ((tests_equal ? left.value(at) == right : left.value(at) < right) ? if_true : if_false)
              .run(at, launches);
        }};
  }

  const Pick& pick_;
};

}  // namespace

RandomPlan MakeRandomPlan(const Pick& pick) {
  Code plan{
      fmt::format("input x : i32[{0}]\nstate s : i32[{0}]\noutput y : i32[{0}]\ntemp a : "
                  "i32[{0}]\ntemp b : i32[{0}]\ntemp c : i32[{0}]\n",
                  kRandomBufferSize)};
  const Formula zero = Generator::Constant(0);
  for (int buffer = kOutputY; buffer < kRandomBuffers; ++buffer) {
    const int filled = pick(0, 7) < (buffer == kOutputY ? 7 : 4)
                           ? kRandomBufferSize
                           : pick(0, 1) * pick(1, kRandomBufferSize);
    if (filled > 0) {
      plan = Then(
          plan, Generator::Launch(buffer, zero, std::nullopt, Generator::Constant(buffer), filled));
    }
  }
  plan = Then(plan, Generator(pick).Block(0));
  RandomPlan result{plan.text};
  Indices indices;
  plan.run(indices, result.launches);
  return result;
}

}  // namespace doorbell::testdata
