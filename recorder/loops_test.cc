#include "recorder/loops.h"

#include <fmt/core.h>

#include <string>
#include <vector>

#include "fixtures/property.h"

namespace doorbell::recorder {
namespace {

using fixtures::PickInt;

std::string Show(const std::vector<Node>& nodes, const std::vector<Statement>& statements) {
  std::string text;
  for (const Node& node : nodes) {
    text += text.empty() ? "" : "; ";
    text += node.body.empty() ? TextOf(node, statements[node.first], {"i", "j", "k"})
                              : fmt::format("{} x {{{}}}", node.count, Show(node.body, statements));
  }
  return text;
}

std::string Rolled(const std::vector<Statement>& statements) {
  return Show(FindLoops(statements), statements);
}

void Unroll(const std::vector<Node>& nodes, const std::vector<Statement>& statements,
            std::vector<int64_t>& counters, std::vector<Statement>& out) {
  for (const Node& node : nodes) {
    for (int64_t i = 0; i < node.count; ++i) {
      counters.push_back(i);
      Unroll(node.body, statements, counters, out);
      counters.pop_back();
    }
    if (!node.body.empty()) continue;
    Statement& statement = out.emplace_back(statements[node.first]);
    for (size_t depth = 0; depth < counters.size(); ++depth) {
      for (size_t i = 0; i < statement.values.size(); ++i) {
        statement.values[i] += counters[depth] * node.steps.at(depth).at(i);
      }
    }
  }
}

TEST(FindLoops, HoldsAWholeRoundOfSwappedPointers) {
  std::vector<Statement> statements;
  statements.reserve(3001);
  for (int t = 0; t < 3001; ++t) statements.push_back({t % 2 ? "f(b, a, $)" : "f(a, b, $)", {t}});
  EXPECT_EQ(Rolled(statements), "1500 x {f(a, b, 2 * i); f(b, a, 2 * i + 1)}; f(a, b, 3000)");
}

TEST(FindLoops, NestsLoopsWhoseValuesStepAtBothLevels) {
  std::vector<Statement> statements;
  for (int t = 0; t < 5; ++t) {
    statements.push_back({"begin(x@)", {0}});
    for (int row = 0; row < 7; ++row) statements.push_back({"f<$>(x@)", {7 - row, 100 * t + row}});
  }
  EXPECT_EQ(Rolled(statements), "5 x {begin(x); 7 x {f<7 - j>(x at 100 * i + j)}}");
}

TEST(FindLoops, EndsALoopAtTheIterationThatDiffers) {
  std::vector<Statement> statements;
  statements.reserve(100);
  for (int t = 0; t < 100; ++t) statements.push_back({"f($)", {t == 60 ? -1 : t}});
  EXPECT_EQ(Rolled(statements), "60 x {f(i)}; f(-1); 39 x {f(i + 61)}");
}

TEST(FindLoops, LeavesValuesThatDouble) {
  EXPECT_EQ(Rolled({{"f($)", {1}}, {"f($)", {2}}, {"f($)", {4}}}), "f(1); f(2); f(4)");
}

TEST(FindLoops, CutsALoopOverAFloatToWhatThePlanAllows) {
  std::vector<Statement> statements;
  statements.reserve(3100);
  for (int t = 0; t < 3100; ++t) statements.push_back({"f(~ * 0.5)", {t}});
  EXPECT_EQ(Rolled(statements),
            "1024 x {f(i * 0.5)}; 1024 x {f((i + 1024) * 0.5)}; 1024 x {f((i + 2048) * 0.5)}; "
            "28 x {f((i + 3072) * 0.5)}");
}

TEST(FindLoops, FindsALongBodyWithNoPatternOfItsOwn) {
  std::vector<Statement> statements;
  statements.reserve(20'000);
  for (int64_t t = 0; t < 20'000; ++t) statements.push_back({"f($)", {t % 4000 * (t % 4000)}});
  const std::vector<Node> nodes = FindLoops(statements);
  ASSERT_EQ(nodes.size(), 1);
  EXPECT_EQ(nodes[0].count, 5);
  EXPECT_EQ(nodes[0].body.size(), 4000);
}

// Few patterns and small values, so that loops overlap and arise by chance.
void AddRandomStatements(int depth, std::vector<Statement>& out) {
  for (int parts = PickInt(1, 3); parts > 0; --parts) {
    if (depth == 0 || PickInt(0, 2) == 0) {
      out.push_back({PickInt(0, 1) == 0 ? "f($)" : "g(~)", {PickInt(0, 2)}});
      continue;
    }
    std::vector<Statement> body;
    AddRandomStatements(depth - 1, body);
    const int step = PickInt(-1, 1);
    for (int count = PickInt(1, 5); count > 0; --count) {
      out.insert(out.end(), body.begin(), body.end());
      for (Statement& statement : body) statement.values[0] += step;
    }
  }
}

RC_GTEST_PROP(FindLoops, UnrollsToWhatRan, ()) {
  std::vector<Statement> statements;
  AddRandomStatements(3, statements);
  statements[PickInt(0, static_cast<int>(statements.size()) - 1)].values[0] += PickInt(0, 1);
  std::vector<int64_t> counters;
  std::vector<Statement> unrolled;
  Unroll(FindLoops(statements), statements, counters, unrolled);
  RC_ASSERT(unrolled.size() == statements.size());
  for (size_t i = 0; i < statements.size(); ++i) {
    RC_ASSERT(unrolled[i].pattern == statements[i].pattern);
    RC_ASSERT(unrolled[i].values == statements[i].values);
  }
}

}  // namespace
}  // namespace doorbell::recorder
