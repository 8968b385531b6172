#include <algorithm>
#include <numeric>

#include "baleen/trees.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// Checks the batch engines and the row scorer against the plain walk, bit for bit.
void expect_engines_agree(const Learned<TreeModel>& learned, const Table& table) {
  const TreeSum& sum = learned.model.sum();
  const Inputs inputs = learned.schema.read(table);
  const std::vector<double> expected = generated(table.rows(), [&](int row) {
    std::array<float, 3> sums{};
    for (std::size_t i = 0; i < sum.trees.size(); ++i)
      sums[i % sum.outputs()] += sum.trees[i].nodes[sum.trees[i].leaf(sum.row(inputs, row))].value;
    std::array<double, 3> outputs{sums[0], sums[1], sums[2]};
    sum.finish(outputs);
    return outputs[0];
  });
  ThreadPool pool(2);
  EXPECT_TRUE(learned.model.score(inputs, pool)[0] == expected);
  const Rows few = all_rows(std::min<std::size_t>(table.rows(), 37));
  EXPECT_EQ(learned.model.score(inputs.take(few), pool)[0], picked<double>(expected, few));

  const std::vector<double> batch = learned.predict(table);
  RowScorer score(
      learned, generated(table.columns().size(), [&](int i) { return table.columns()[i].name(); }));
  for (std::size_t row = 0; row < std::min<std::size_t>(table.rows(), 300); ++row) {
    const std::vector<double> values = generated(table.columns().size(), [&](int i) {
      const Column& column = table.columns()[i];
      return column.is_numeric() ? column.numbers()[row]
                                 : score.id(column.name(), column.text(row));
    });
    ASSERT_EQ(score(values), batch[row]) << row;
  }
}

TEST(Engines, AgreeWithThePlainWalkForEveryLearner) {
  const Task task{.target = "y", .ignore = {"mean"}};
  for (const int levels : {5, 40, 300}) {
    const Table past = mixed_table(3000, 1, levels);
    const Table fresh =
        replacing(mixed_table(700, 2, levels + 2), "a", [](double x, std::size_t row) {
          return std::array{x, x, x, kMissing, kInfinity, -kInfinity, 1e300}[row % 7];
        });
    for (const int native : {0, 300}) {
      for (const TreeShape shape : {TreeShape::kDepthWise, TreeShape::kOblivious}) {
        for (const int depth : {1, 5, 8}) {
          const BoostOptions options{.loss = depth == 5 ? Loss::kZiln : Loss::kTweedie,
                                     .trees = 9,
                                     .shape = shape,
                                     .depth = depth,
                                     .leaf_rows = 2,
                                     .native_levels = native};
          expect_engines_agree(learn(past, task, options), fresh);
        }
      }
      expect_engines_agree(learn(past, task, ForestOptions{.trees = 5, .native_levels = native}),
                           fresh);
    }
    expect_engines_agree(learn(past, task, TreeOptions{.pruning_share = 0}), fresh);
    expect_engines_agree(
        learn(past, task, PoissonTreeOptions{.complexity = 0.002, .table_folds = 0}), fresh);
  }
}

TEST(Engines, TellApartWhatFloatsCannot) {  // T20
  const double third = 1.0 / 3;
  const std::vector<double> values{-kInfinity,
                                   -1e300,
                                   -1e-320,
                                   0,
                                   1e-320,
                                   std::nextafter(third, 0),
                                   third,
                                   std::nextafter(third, 1),
                                   16777216,
                                   16777217,
                                   1767225600000001,
                                   1767225600000002,
                                   1e300,
                                   kInfinity,
                                   kMissing};
  const std::size_t rows = 40 * values.size();
  Table table = Table().add_numbers(
      "x", generated(rows, [&](int i) { return i % 30 == 3 ? -0.0 : values[i % values.size()]; }));
  table.add_numbers("y", generated(rows, [&](int i) { return 1 + i % values.size(); }));
  const auto check = [&](const auto& options) {
    const auto learned = learn(table, {.target = "y"}, options);
    EXPECT_TRUE(close(learned.predict(table), table["y"].numbers(), 1e-6));
    expect_engines_agree(learned, table);
    std::vector<double> edges;
    for (const TreeNode& node : learned.model.sum().trees[0].nodes) {
      for (const double toward : {-kInfinity, node.rule.threshold, kInfinity})
        edges.push_back(std::nextafter(node.rule.threshold, toward));
    }
    expect_engines_agree(learned, Table().add_numbers("x", edges));
  };
  check(BoostOptions{.loss = Loss::kSquared,
                     .trees = 1,
                     .rate = 1,
                     .shape = TreeShape::kDepthWise,
                     .depth = 14,
                     .l2 = 0});
  check(ForestOptions{.regression = true, .trees = 3});
  check(PoissonTreeOptions{.complexity = 0, .shrink = 0, .surrogates = 0, .table_folds = 0});
}

TEST(Engines, TheCategoryZeroIsNotAMissingOne) {  // T20
  Table table = Table().add_numbers(
      "c", generated(300, [](int i) { return std::array{0.0, kMissing, 1.0}[i % 3]; }));
  table.add_numbers("y", generated(300, [](int i) { return std::array{1, 9, 4}[i % 3]; }));
  const auto forest = learn(table, {.target = "y", .categorical = {"c"}},
                            ForestOptions{.regression = true, .trees = 3});
  EXPECT_TRUE(close(forest.predict(table), table["y"].numbers(), 1e-6));
}

TEST(Engines, AnUnseenLevelScoresAsTheAverageUserWhateverTheNames) {  // T16
  const auto check = [](const auto& options) {
    const auto score_unseen = [&](const std::string& prefix) {
      return learn(countries(prefix), {.target = "ltv", .min_level_rows = 5}, options)
          .predict(Table()
                       .add_categories("country", {"spring_27"})
                       .add_categories("device", std::vector{prefix + "0"}))[0];
    };
    EXPECT_NEAR(score_unseen(""), 26.0 / 3, 0.5);
    EXPECT_EQ(score_unseen("renamed "), score_unseen(""));
  };
  check(BoostOptions{.trees = 60});
  check(ForestOptions{.regression = true, .trees = 10, .features = 2, .leaf_rows = 20});
  check(PoissonTreeOptions{.table_folds = 0});
}

TEST(RowScorer, NamesWhatIsWrong) {
  const auto tree =
      learn(countries(""), {.target = "ltv", .ignore = {"device"}}, PoissonTreeOptions());
  EXPECT_ERROR(RowScorer(tree, {"land"}), "reads 'country'");
  RowScorer score(tree, {"country"});
  EXPECT_ERROR(score(std::vector{1.0, 2.0}), "needs 1 values");
  EXPECT_ERROR(score(std::vector{9.0}), "needs a value from RowScorer::id");
  EXPECT_ERROR(score(std::vector{kMissing}), "needs a value from RowScorer::id");
}

/// A tree's value when only the features in `known` are, by the definition.
template <class ValueOf>
double expected_value(const Tree& tree, int at, unsigned known, const ValueOf& value_of) {
  const TreeNode& node = tree.nodes[at];
  if (node.is_leaf()) return node.value;
  if ((known >> node.rule.feature & 1U) != 0)
    return expected_value(tree, tree.child(at, value_of), known, value_of);
  const double high = node.rows == 0 ? 0.5 : 1.0 * tree.nodes[node.low + 1].rows / node.rows;
  return (1 - high) * expected_value(tree, node.low, known, value_of) +
         high * expected_value(tree, node.low + 1, known, value_of);
}

TEST(Contributions, AreTheShapleyValuesOverEveryOrderOfTheFeatures) {
  const Table past = mixed_table(400, 1), fresh = mixed_table(70, 2);
  const auto check = [&](const auto& options) {
    const auto learned = learn(past, {.target = "y", .ignore = {"mean"}}, options);
    const TreeSum& sum = learned.model.sum();
    const Inputs inputs = learned.schema.read(fresh);
    const Outputs found = contributions(learned, fresh);
    for (const std::size_t row : {0, 1, 2, 69}) {
      const std::vector<double> worth = generated(32, [&](int known) {
        return sum.unit * sum.scale * total(generated(sum.trees.size(), [&](int i) {
                 return expected_value(sum.trees[i], 0, known, sum.row(inputs, row));
               }));
      });
      std::vector<double> expected(5);
      Rows order = all_rows(5);
      do {
        for (unsigned known = 0; const Row feature : order) {
          expected[feature] += (worth[known | 1U << feature] - worth[known]) / 120;
          known |= 1U << feature;
        }
      } while (std::ranges::next_permutation(order).found);
      expected.push_back(worth[0] + sum.unit * sum.base[0]);
      EXPECT_TRUE(close(generated(6, [&](int k) { return found[k][row]; }), expected, 1e-10));
    }
  };
  check(BoostOptions{.loss = Loss::kSquared,
                     .trees = 3,
                     .shape = TreeShape::kOblivious,
                     .depth = 7,
                     .leaf_rows = 2,
                     .native_levels = 0});
  check(ForestOptions{.regression = true, .trees = 2});
  check(PoissonTreeOptions{.complexity = 0.001});
}

TEST(Contributions, AddUpToTheLogarithmOfTheScore) {
  const Table table = mixed_table(500, 1);
  const auto boost = learn(table, {.target = "y"}, BoostOptions{.trees = 30});
  const Outputs parts = contributions(boost, table);
  const auto whole = generated(500, [&](int row) {
    return std::exp(total(generated(parts.size(), [&](int k) { return parts[k][row]; })));
  });
  EXPECT_TRUE(close(whole, boost.predict(table), 1e-5));
  EXPECT_ERROR(contributions(boost, table, 1), "no raw score number 1");
}

}  // namespace
}  // namespace baleen::test
