#include <cstdlib>
#include <fstream>

#include "baleen/trees/decision_tree.hpp"
#include "baleen/trees/poisson_tree.hpp"
#include "baleen/trees/rules.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Task kTask{.target = "y"};

/// Rows and value of each leaf, by rising value.
std::vector<double> leaves_of(const TreeSum& sum) {
  std::vector<TreeNode> nodes = sum.trees[0].nodes;
  std::ranges::sort(nodes, {}, &TreeNode::value);
  std::vector<double> result;
  for (const TreeNode& node : nodes) {
    if (node.is_leaf()) result.insert(result.end(), {1.0 * node.rows, node.value * sum.unit});
  }
  return result;
}

std::vector<double> complexities_of(const TreeModel& model) {
  return generated(model.report.complexity.size(),
                   [&](int i) { return model.report.complexity[i].complexity; });
}

Table counts_table() {
  Table table;
  table.add_numbers("a", generated(200, [](int i) { return i % 20; }));
  table.add_categories("g", generated(200, [](int i) { return message('g', i / 20 % 5); }));
  return table.add_numbers("y", generated(200, [](int i) {
                             return (i % 20 >= 15 ? 1 + i % 3 : 0) +
                                    (i / 20 % 5 == 3 && i % 2 == 0 ? 2 : 0) + (i % 37 == 0 ? 1 : 0);
                           }));
}

// The expected values in this test and the next are rpart's output.
TEST(PoissonTree, MatchesRpartOnAWorkedExample) {
  const auto tree = learn(counts_table(), kTask, PoissonTreeOptions());
  const TreeSum& sum = tree.model.sum();
  const TreeNode& root = sum.trees[0].nodes[0];
  EXPECT_EQ(root.rule.threshold, 14.5);
  EXPECT_NEAR(root.gain, 156.02354, 1e-4);
  EXPECT_NEAR(root.value * sum.unit, 0.725, 1e-7);
  EXPECT_TRUE(close(leaves_of(sum),
                    std::vector<double>{120, 0.04119318, 30, 1.083516, 50, 2.121477}, 1e-8));
  EXPECT_TRUE(close(complexities_of(tree.model), std::vector{0.4718158, 0.2494673, 0.01}, 1e-6));
  EXPECT_NEAR(tree.model.report.complexity[2].error, (27.40222 + 41.89752 + 22.84118) / 330.5895,
              1e-6);
}

TEST(PoissonTree, MatchesRpartOnTheSolderData) {
  const char* folder = std::getenv("BALEEN_DATA");
  if (folder == nullptr) GTEST_SKIP() << "BALEEN_DATA is not set";
  std::ifstream file(message(folder, "/solder/solder_balance.csv"));
  std::vector<Column> columns;
  for (std::string line; std::getline(file, line);) {
    std::erase_if(line, [](char c) { return c == '"' || c == '\r'; });
    std::istringstream cells(line);
    std::size_t i = 0;
    for (std::string cell; std::getline(cells, cell, ','); ++i) {
      if (i == columns.size()) {
        columns.push_back(cell == "skips" ? Column::of_numbers(cell) : Column::of_categories(cell));
      } else {
        columns[i].is_numeric() ? columns[i].append(std::stod(cell)) : columns[i].append(cell);
      }
    }
  }
  const auto tree = learn(Table(columns), {.target = "skips"}, PoissonTreeOptions());
  const std::vector<double> leaves{180, 0.5493853, 60, 1.162764, 180, 1.53162,  60, 1.694313,
                                   30,  4.370659,  24, 6.032709, 60,  7.940015, 30, 10.39687,
                                   36,  13.28678,  30, 16.72108, 30,  32.54816};
  EXPECT_TRUE(close(leaves_of(tree.model.sum()), leaves, 5e-8));
  const std::vector<double> table{0.366025, 0.143569, 0.070813, 0.052746, 0.049968, 0.033989,
                                  0.022827, 0.012757, 0.011525, 0.011209, 0.01};
  EXPECT_THAT(complexities_of(tree.model), testing::Pointwise(testing::DoubleNear(1e-6), table));
}

TEST(PoissonTree, PrintsRulesAndAPicture) {
  const auto tree = learn(counts_table(), kTask, PoissonTreeOptions());
  EXPECT_EQ(rules(tree.model.sum(), tree.schema, {.value = "rate"}),
            R"(All: rate 0.725, 200 rows (100%)

Rule 1: rate 2.12148, 50 rows (25%)
  a >= 14.5

Rule 2: rate 1.08352, 30 rows (15%)
  a < 14.5
  g in {g3}

Rule 3: rate 0.0411932, 120 rows (60%)
  a < 14.5
  g in {g0, g1, g2, g4}
)");
  EXPECT_THAT(graphviz(tree.model.sum(), tree.schema),
              HasSubstr("n0 -> n2 [label=\" a >= 14.5\"];"));
  EXPECT_ERROR(rules(tree.model.sum(), tree.schema, {.tree = 1}), "only 1 trees");
}

TEST(Rules, MergeRangesNameGapsAndKeepLevelsAsText) {
  Table table;
  table.add_numbers("x", generated(40, [](int i) { return i % 4 == 3 ? kMissing : i % 4; }));
  table.add_numbers("y", generated(40, [](int i) { return i % 2; }));
  auto tree = learn(table, kTask, TreeOptions{.pruning_share = 0});
  EXPECT_THAT(rules(tree.model.sum(), tree.schema), HasSubstr("  0.5 <= x < 1.5"));
  EXPECT_THAT(rules(tree.model.sum(), tree.schema), HasSubstr("missing"));

  table = Table({table["y"]}).add_categories("c", generated(40, [](int i) {
                                               return i % 2 == 0 ? "a\"];\n\\N&lt;" : "b";
                                             }));
  tree = learn(table, kTask, TreeOptions());
  EXPECT_THAT(graphviz(tree.model.sum(), tree.schema), HasSubstr(R"(c in {a\"]; \\N&amp;lt;}"];)"));
}

TEST(PoissonTree, ExposureGivesRatesAndAWeightCountsAsCopies) {
  Table table;
  table.add_numbers("x", {0, 0, 1, 1})
      .add_numbers("y", {1, 5, 8, 0})
      .add_numbers("t", {2, 10, 1, 1})
      .add_numbers("w", {1, 1, 3, 1});
  const PoissonTreeOptions small{.split_rows = 2, .leaf_rows = 1, .shrink = 0, .table_folds = 0};
  EXPECT_TRUE(
      close(learn(table, {.target = "y", .weight = "w", .exposure = "t"}, small).predict(table),
            std::vector{0.5, 0.5, 6.0, 6.0}, 1e-6));
  // The prior is one event in the exposure that the root needs for one: 14 / 14.
  EXPECT_TRUE(close(learn(table, {.target = "y", .exposure = "t", .ignore = {"w"}},
                          PoissonTreeOptions{.split_rows = 2, .leaf_rows = 1})
                        .predict(table),
                    std::vector{7 / 13.0, 7 / 13.0, 3.0, 3.0}, 1e-6));
  EXPECT_ERROR(learn(replacing(table, "t", [](double, std::size_t) { return 0; }),
                     {.target = "y", .exposure = "t"}, small),
               "exposure 't' is 0 in row 1");
  EXPECT_ERROR(learn(replacing(table, "w", [](double, std::size_t) { return -1; }),
                     {.target = "y", .weight = "w"}, small),
               "row 1 has -1");
}

TEST(PoissonTree, ASurrogatePlacesRowsWithoutTheSplitsFeature) {
  Table table;
  table.add_numbers("x", generated(100, [](int i) { return i; }));
  table.add_numbers("mirror", generated(100, [](int i) { return i % 10 == 0 ? i : 99 - i; }));
  table.add_numbers("y", generated(100, [](int i) { return i < 30 ? 9 : 1; }));
  const auto tree = learn(table, kTask, PoissonTreeOptions{.shrink = 0});
  const Table gaps = Table()
                         .add_numbers("x", {kMissing, kMissing, kMissing})
                         .add_numbers("mirror", {95, 5, kMissing});
  EXPECT_TRUE(close(tree.predict(gaps), std::vector{9, 1, 1}, 1e-6));
  EXPECT_GT(tree.model.sum().importance()[tree.schema.find("mirror")], 0.3);
}

TEST(PoissonTree, AMissingCategoryTakesASurrogateAndANewOneDoesNot) {
  Table table =
      Table().add_categories("c", generated(100, [](int i) { return i < 25 ? "a" : "b"; }));
  table.add_numbers("x", generated(100, [](int i) { return i % 10 == 0 ? 50 : i; }));
  table.add_numbers("y", generated(100, [](int i) { return i < 25 ? 9 : 1; }));
  const Table fresh = Table().add_categories("c", {"", "new"}).add_numbers("x", {3, 3});
  EXPECT_TRUE(close(learn(table, kTask, PoissonTreeOptions{.shrink = 0}).predict(fresh),
                    std::vector{9, 3}, 1e-6));
}

TEST(PoissonTree, AWeakSplitLivesThroughStrongChildren) {
  Table table;
  table.add_numbers("p", generated(200, [](int i) { return i % 2; }))
      .add_numbers("q", generated(200, [](int i) { return i / 2 % 2; }));
  table.add_numbers(
      "y", generated(200, [](int i) { return (i % 2 != i / 2 % 2 ? 10 : 0) + (i == 1 ? 1 : 0); }));
  EXPECT_EQ(learn(table, kTask, PoissonTreeOptions()).model.sum().trees[0].leaves(), 4);
}

TEST(PoissonTree, CrossValidationSeesThroughNoise) {
  Random random(1);
  Table table;
  table.add_numbers("x", normals(600, random)).add_numbers("z", normals(600, random));
  table.add_numbers("y", generated(600, [&](int i) {
                      return random.below(4) + (table["x"].numbers()[i] > 0 ? 3 : 0);
                    }));
  const auto full = learn(table, kTask, PoissonTreeOptions{.complexity = 0.001});
  const std::vector<ComplexityRow>& rows = full.model.report.complexity;
  EXPECT_GT(rows.back().splits, 10);
  EXPECT_NEAR(rows[0].held_out_error, 1, 0.02);
  EXPECT_GT(rows.back().held_out_error, rows[1].held_out_error);
  EXPECT_LT(rows.back().error, rows[1].error);
  EXPECT_EQ(learn(table, kTask, PoissonTreeOptions{.complexity = 0.001, .one_standard_error = true})
                .model.sum()
                .trees[0]
                .leaves(),
            2);
}

TEST(PoissonTree, NamesBadCountsAndTakesEqualOnes) {
  const auto with = [](double first, double rest) {
    return replacing(counts_table(), "y",
                     [=](double, std::size_t row) { return row == 0 ? first : rest; });
  };
  EXPECT_ERROR(learn(with(-1, 2), kTask, PoissonTreeOptions()), "negative in row 1");
  EXPECT_ERROR(learn(with(0, 0), kTask, PoissonTreeOptions()), "never above 0");
  EXPECT_THAT(leaves_of(learn(with(2, 2), kTask, PoissonTreeOptions()).model.sum()),
              ElementsAre(200, 2));
}

/// The fall in weighted Gini impurity if the rows for which is_high(row) holds go one way.
double gini_gain(const Table& table, const std::function<bool(std::size_t)>& is_high) {
  std::array<double, 2> weights{}, payers{};
  for (std::size_t row = 0; row < table.rows(); ++row) {
    weights[is_high(row) ? 1 : 0] += table["w"].numbers()[row];
    payers[is_high(row) ? 1 : 0] += table["y"].numbers()[row] > 0 ? table["w"].numbers()[row] : 0;
  }
  const auto impurity = [](double pay, double all) {
    return all > 0 ? 2 * pay * (1 - pay / all) : 0;
  };
  return impurity(payers[0] + payers[1], weights[0] + weights[1]) -
         impurity(payers[0], weights[0]) - impurity(payers[1], weights[1]);
}

TEST(DecisionTree, TheRootGainsAsMuchAsTheBestOfAllSplits) {
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    Table table = mixed_table(60, seed);
    table.add_numbers("w", generated(60, [&](int) { return 0.1 + random.uniform(); }));
    const std::string kept = std::array{"a", "b", "gappy", "group"}[seed % 4];
    const Column& column = table[kept];
    double best = 0;
    for (unsigned set = 0; !column.is_numeric() && set < 64; ++set)
      best = std::max(best, gini_gain(table, [&](std::size_t row) {
                        return (set >> column.codes()[row] & 1U) != 0;
                      }));
    for (std::size_t cut = 0; column.is_numeric() && cut < 2 * table.rows(); ++cut) {
      const auto x = column.numbers();
      best = std::max(best, gini_gain(table, [&](std::size_t row) {
                        return std::isnan(x[row]) ? cut % 2 == 0 : x[row] >= x[cut / 2];
                      }));
    }
    const auto tree = learn(Table({column, table["y"], table["w"]}), {.target = "y", .weight = "w"},
                            TreeOptions{1, 1, 0});
    EXPECT_NEAR(tree.model.sum().trees[0].nodes[0].gain, best, 1e-5) << seed;
    const std::vector<double> values = tree.predict(table);
    EXPECT_NEAR(gini_gain(table, [&](std::size_t row) { return values[row] == values[0]; }), best,
                1e-9)
        << seed;
  }
}

TEST(DecisionTree, PruningKeepsTheSignalAndDropsTheNoise) {
  Random random(1);
  Table table;
  table.add_numbers("x", normals(3000, random)).add_numbers("z", normals(3000, random));
  table.add_numbers("y", generated(3000, [&](int i) {
                      return (table["x"].numbers()[i] > 0.5) != (random.uniform() < 0.1);
                    }));
  EXPECT_EQ(learn(table, kTask, TreeOptions{100, 1, 0}).predict(table),
            generated(3000, [&](int i) { return table["y"].numbers()[i]; }));
  const auto pruned = learn(table, kTask, TreeOptions());
  EXPECT_LT(pruned.model.sum().trees[0].leaves(), 15);
  EXPECT_NEAR(pruned.model.sum().trees[0].nodes[0].rule.threshold, 0.5, 0.05);
}

TEST(DecisionTree, SplitsFiveThousandLevelsInOneStep) {  // T16
  Table table;
  table.add_categories("c", generated(20000, [](int i) { return message('c', i % 5000); }));
  table.add_numbers("y", generated(20000, [](int i) { return i % 5000 % 7 < 2; }));
  const auto tree = learn(table, kTask, TreeOptions{.pruning_share = 0});
  EXPECT_EQ(tree.model.sum().trees[0].leaves(), 2);
  EXPECT_TRUE(close(tree.predict(table), table["y"].numbers(), 0));
  EXPECT_NEAR(tree.predict(Table().add_categories("c", {"spring_27"}))[0], 2.0 / 7, 1.0 / 16);
}

TEST(DecisionTree, NamesOneClassAndSkipsConstantColumns) {
  Table table = Table().add_numbers("same", {1, 1, 1, 1}).add_numbers("y", {0, 0, 1, 1});
  EXPECT_ERROR(learn(table, kTask, TreeOptions()), "no usable feature");
  table.add_numbers("x", {1, 2, 3, 4});
  EXPECT_THAT(learn(table, kTask, TreeOptions()).predict(table), ElementsAre(0, 0, 1, 1));
  EXPECT_ERROR(learn(table, {.target = "same"}, TreeOptions()),
               "only one class to learn from: the target 'same' is always above 0");
  EXPECT_ERROR(learn(table.take({}), kTask, TreeOptions()), "no rows");
}

}  // namespace
}  // namespace baleen::test
