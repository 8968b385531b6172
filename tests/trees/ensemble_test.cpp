#include <set>

#include "baleen/metrics/errors.hpp"
#include "baleen/metrics/ordering.hpp"
#include "baleen/trees/boost.hpp"
#include "baleen/trees/forest.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

constexpr std::array kShapes{TreeShape::kDepthWise, TreeShape::kLeafWise, TreeShape::kOblivious};

class Ensemble : public testing::Test {
 protected:
  /// The error from the true means, as a share of a constant's.
  double miss(const std::vector<double>& predicted) const {
    const Values truth = fresh["mean"].numbers();
    return *errors(truth, predicted).mae() /
           *errors(truth, std::vector(truth.size(), total(truth) / 3000)).mae();
  }

  Table past = mixed_table(4000, 1);
  Table fresh = mixed_table(3000, 2);
  Task task{.target = "y", .ignore = {"mean"}};
};

using Forest = Ensemble;
using Boost = Ensemble;

TEST_F(Forest, RanksNearlyAsWellAsTheTruthAndKnowsItsOwnError) {
  const auto forest = learn(past, task, ForestOptions{.leaf_rows = 10});
  const Values labels = fresh["y"].numbers();
  const std::vector<double> chances = forest.predict(fresh);
  EXPECT_GT(*auc(labels, chances), *auc(labels, fresh["mean"].numbers()) - 0.015);
  const auto wrong = generated(
      3000, [&](int i) { return (chances[i] > 0.5) != (labels[i] > 0) ? 1 / 3000.0 : 0; });
  EXPECT_NEAR(*forest.model.report.out_of_bag_error, total(wrong), 0.025);
  EXPECT_NEAR(*auc(past["y"].numbers(), forest.model.report.out_of_bag), *auc(labels, chances),
              0.02);
}

TEST_F(Forest, RegressionFindsTheMeans) {
  EXPECT_LT(
      miss(learn(past, task, ForestOptions{.regression = true, .features = 3, .leaf_rows = 20})
               .predict(fresh)),
      0.25);
}

TEST_F(Forest, EachTreeIsGrownFullyOnABootstrapSample) {
  const auto forest = learn(past, task, ForestOptions{.trees = 5});
  for (const Tree& tree : forest.model.sum().trees) {
    EXPECT_EQ(tree.nodes[0].weight, 4000);
    EXPECT_NEAR(tree.nodes[0].rows, 4000 * (1 - std::exp(-1)), 80);
    for (const TreeNode& node : tree.nodes)
      EXPECT_EQ(node.is_leaf(), node.value == 0 || node.value == 1);
  }
}

TEST_F(Forest, ShufflingExposesNoiseThatImpurityRewards) {
  const auto forest = learn(past, task, ForestOptions{.trees = 60, .permutation_importance = true});
  const std::vector<double> gains = forest.model.sum().importance();
  const std::vector<double>& rises = forest.model.report.permutation_importance;
  const int noise = forest.schema.find("noise"), a = forest.schema.find("a");
  EXPECT_NEAR(total(gains), 1, 1e-9);
  EXPECT_EQ(std::ranges::max(gains), gains[a]);
  EXPECT_GT(gains[noise], 0.1);
  EXPECT_NEAR(rises[noise], 0, 0.005);
  EXPECT_GT(rises[a], 0.05);
  EXPECT_GT(rises[forest.schema.find("group")], 0.01);
}

template <class Objective>
void check_slopes(double setting, bool has_true_curvature) {
  for (const double y : {0.0, 0.3, 7.0}) {
    for (int output = 0; output < Objective::kOutputs; ++output) {
      const auto at = [&](double step) {
        std::array score{0.4, -0.2, 0.1};
        score[output] += step;
        return std::pair(Objective::loss(score.data(), y, setting),
                         Objective::slope(output, score.data(), y, setting));
      };
      EXPECT_NEAR(at(0).second.gradient, (at(1e-5).first - at(-1e-5).first) / 2e-5, 1e-6);
      if (!has_true_curvature) continue;
      EXPECT_NEAR(at(0).second.curvature,
                  (at(1e-5).second.gradient - at(-1e-5).second.gradient) / 2e-5, 1e-6);
    }
  }
}

TEST(Objectives, SlopesMatchFiniteDifferences) {
  namespace objective = math::objective;
  check_slopes<objective::Squared>(0, true);
  check_slopes<objective::Logistic>(0, true);
  check_slopes<objective::Poisson>(0, true);
  check_slopes<objective::Tweedie>(1.3, true);
  check_slopes<objective::Awmse>(10, true);
  check_slopes<objective::Quantile>(0.2, false);
  check_slopes<objective::Ziln>(0, false);
  EXPECT_DOUBLE_EQ(math::awmse_weight(1.0, -50.0), 3.5);
  EXPECT_DOUBLE_EQ(math::awmse_weight(-1.0, 50.0), 2);
  EXPECT_DOUBLE_EQ(math::awmse_weight(1.0, 50.0), 1);
}

/// The least squared error that a greedy tree of this depth leaves, by trying every threshold.
double greedy_error(const Table& table, const Rows& rows, int depth) {
  const auto error_of = [&](const Rows& part) {
    const std::vector<double> y = picked(table["y"].numbers(), part);
    const double mean = total(y) / static_cast<double>(y.size());
    return total(generated(y.size(), [&](int i) { return math::square(y[i] - mean); }));
  };
  double best = error_of(rows);
  std::array<Rows, 2> best_sides;
  for (const Column& column : table.columns()) {
    for (int cut = 0; depth > 0 && column.name() != "y" && cut < 2 * 12; ++cut) {
      std::array<Rows, 2> sides;
      for (const Row row : rows) {
        const double x = column.numbers()[row];
        sides[(std::isnan(x) ? cut % 2 == 0 : 2 * x >= cut - 1) ? 1 : 0].push_back(row);
      }
      const double error = error_of(sides[0]) + error_of(sides[1]);
      if (error < best - 1e-9) best = error, best_sides = sides;
    }
  }
  return best_sides[0].empty() ? best
                               : greedy_error(table, best_sides[0], depth - 1) +
                                     greedy_error(table, best_sides[1], depth - 1);
}

// With 24,000 rows the features share bytes, and the threads share rows.
TEST_F(Boost, OneTreeIsTheGreedyTree) {
  for (const std::size_t rows : {300, 24000}) {
    Random random(rows);
    Table table;
    for (const int values : {2, 3, 5, 11, 7})
      table.add_numbers(message('x', values), generated(rows, [&](int) {
                          return values == 5 && random.below(4) == 0
                                     ? kMissing
                                     : static_cast<double>(random.below(values));
                        }));
    table.add_numbers("y", generated(rows, [&](int row) {
                        const auto x = [&](const char* name) { return table[name].numbers()[row]; };
                        return x("x2") * x("x7") + std::sin(x("x11")) * x("x3") +
                               (x("x5") < 2 ? 0 : 2) + random.normal();
                      }));
    const BoostOptions one{.loss = Loss::kSquared,
                           .trees = 1,
                           .rate = 1,
                           .shape = TreeShape::kDepthWise,
                           .depth = 4,
                           .leaf_rows = 1,
                           .l2 = 0};
    const double error = errors(table["y"].numbers(),
                                learn(table, {.target = "y", .threads = 3}, one).predict(table))
                             .squared_error;
    EXPECT_NEAR(error / greedy_error(table, all_rows(rows), 4), 1, 1e-5);
  }
}

TEST_F(Boost, EveryShapeAndMeanLossFindsTheMeans) {
  for (const TreeShape shape : kShapes) {
    for (const Loss loss :
         {Loss::kSquared, Loss::kPoisson, Loss::kTweedie, Loss::kAwmse, Loss::kZiln}) {
      const BoostOptions options{.loss = loss,
                                 .trees = 70,
                                 .shape = shape,
                                 .depth = 3,
                                 .leaves = 6,
                                 .row_share = 0.8,
                                 .feature_share = 0.8};
      EXPECT_LT(miss(learn(past, task, options).predict(fresh)), 0.25) << static_cast<int>(loss);
    }
  }
}

TEST_F(Boost, EachShapeIsWhatItSays) {
  const auto first_tree = [&](TreeShape shape) {
    return learn(past, task, BoostOptions{.trees = 1, .shape = shape, .depth = 4, .leaves = 7})
        .model.sum()
        .trees[0];
  };
  EXPECT_EQ(first_tree(TreeShape::kLeafWise).leaves(), 7);
  EXPECT_EQ(first_tree(TreeShape::kDepthWise).depth(), 4);
  std::set<std::pair<int, double>> rules;
  for (const TreeNode& node : first_tree(TreeShape::kOblivious).nodes) {
    if (!node.is_leaf()) rules.emplace(node.rule.feature, node.rule.threshold);
  }
  EXPECT_EQ(rules.size(), 4);
}

TEST_F(Boost, ChancesQuantilesAndSigmaAreCalibrated) {
  const Values labels = fresh["y"].numbers();
  const auto share = [&](const auto& holds) {
    return total(generated(3000, [&](int i) { return holds(i) ? 1 / 3000.0 : 0; }));
  };
  BoostOptions options{.loss = Loss::kLogistic, .level = 0.9, .trees = 80, .depth = 3};
  EXPECT_NEAR(total(learn(past, task, options).predict(fresh)) / 3000,
              share([&](int i) { return labels[i] > 0; }), 0.02);
  options.loss = Loss::kQuantile;
  const std::vector<double> bounds = learn(past, task, options).predict(fresh);
  EXPECT_NEAR(share([&](int i) { return labels[i] <= bounds[i]; }), 0.9, 0.025);
  EXPECT_GT(*spearman(fresh["mean"].numbers(), bounds), 0.85);
  options.loss = Loss::kZiln;
  EXPECT_NEAR(total(learn(past, task, options).outputs(fresh)[2]) / 3000, 0.5, 0.07);
}

TEST_F(Boost, ACustomLossEqualsTheBuiltInOne) {
  BoostOptions options{.loss = Loss::kSquared, .trees = 20, .depth = 3};
  task.validation = all_rows(500);
  const std::vector<double> expected = learn(past, task, options).predict(fresh);
  options.custom = {
      .slope = [](double score, double y) { return math::Slope<double>{score - y, 1}; },
      .start = total(past["y"].numbers().subspan(500)) / 3500};
  EXPECT_ERROR(learn(past, task, options), "need the custom loss itself");
  options.custom.loss = [](double score, double y) { return math::square(score - y); };
  EXPECT_TRUE(close(learn(past, task, options).predict(fresh), expected, 1e-4));
  options.custom.slope = [](double, double) { return math::Slope<double>{kMissing, 1}; };
  EXPECT_ERROR(learn(past, task, options), "not finite");
}

TEST_F(Boost, StopsEarlyAndKeepsTheBestRound) {
  task.validation = all_rows(1000);
  const auto boost = learn(
      past, task, BoostOptions{.loss = Loss::kSquared, .trees = 1000, .rate = 0.3, .patience = 10});
  const std::vector<double>& losses = boost.model.report.validation_losses;
  const std::size_t kept = boost.model.sum().trees.size();
  EXPECT_EQ(losses.size(), kept + 10);
  EXPECT_EQ(losses[kept - 1], std::ranges::min(losses));
  const Table held_out = past.take(task.validation);
  const double error =
      *errors(held_out["y"].numbers(), boost.predict(held_out)).rmse() / boost.model.sum().unit;
  EXPECT_NEAR(losses[kept - 1], error * error / 2, 1e-4);
}

TEST_F(Boost, MonotoneConstraintsHoldEverywhere) {
  for (const TreeShape shape : kShapes) {
    for (const Loss loss : {Loss::kTweedie, Loss::kZiln}) {
      const auto boost = learn(past, task,
                               BoostOptions{.loss = loss,
                                            .trees = 30,
                                            .rate = 0.5,
                                            .shape = shape,
                                            .leaf_rows = 3,
                                            .increasing = {"a"},
                                            .decreasing = {"noise"}});
      const std::vector<double> before = boost.predict(fresh);
      for (const auto& [name, step] : {std::pair{"a", 0.3}, {"noise", -0.3}}) {
        const auto after = boost.predict(
            replacing(fresh, name, [step = step](double x, std::size_t) { return x + step; }));
        EXPECT_THAT(after, testing::Pointwise(testing::Ge(), before));
        EXPECT_GT(total(after), total(before));
      }
    }
  }
  EXPECT_ERROR(learn(past, task, BoostOptions{.increasing = {"group"}}), "'group' is not");
}

TEST_F(Boost, ManyLevelsTeachWithoutLeaking) {
  past = mixed_table(20000, 1, 300).add_categories("unique", generated(20000, [](int i) {
                                                     return message(i);
                                                   }));
  fresh = mixed_table(3000, 2, 300).add_categories("unique", generated(3000, [](int i) {
                                                     return message("new", i);
                                                   }));
  BoostOptions options{.trees = 80, .depth = 4};
  const auto boost = learn(past, task, options);
  EXPECT_LT(boost.model.sum().importance()[boost.schema.find("unique")], 1e-9);
  task.ignore.emplace_back("unique");
  options.native_levels = 300;
  const double native = miss(learn(past, task, options).predict(fresh));
  task.ignore.emplace_back("group");
  const double without = miss(learn(past, task, options).predict(fresh));
  EXPECT_LT(miss(boost.predict(fresh)), 0.8 * without);
  EXPECT_LT(native, without);
}

TEST_F(Boost, TweedieConvergesOnWildAmountsInAnyCurrency) {  // T7
  Random random(1);
  Table table = Table().add_numbers("x", generated(500, [](int i) { return i % 100; }));
  table.add_numbers("y", generated(500, [&](int i) {
                      return i % 100 < 90 || i % 2 == 0 ? 0
                                                        : 0.99 * std::pow(50000, random.uniform());
                    }));
  const Values y = table["y"].numbers();
  for (const double power : {1.1, 1.95}) {
    const auto loss = [&](const std::vector<double>& means) {
      return total(generated(500, [&](int i) {
        const double score = std::log(means[i]);
        return math::objective::Tweedie::loss(&score, y[i], power);
      }));
    };
    const std::vector<double> means =
        learn(table, {.target = "y"}, BoostOptions{.power = power}).predict(table);
    EXPECT_LT(loss(means), loss(std::vector(500, total(y) / 500)));
    EXPECT_NEAR(total(means) / total(y), 1, 0.1);
    const Table cents =
        replacing(table, "y", [](double amount, std::size_t) { return 100 * amount; });
    EXPECT_TRUE(close(learn(cents, {.target = "y"}, BoostOptions{.power = power}).predict(table),
                      generated(500, [&](int i) { return 100 * means[i]; }), 1e-5));
  }
}

TEST_F(Boost, AWeightCountsAsCopies) {
  past.add_numbers("w", generated(4000, [](int i) { return i % 3; }));
  Rows copies;
  for (Row row = 0; row < 4000; ++row) copies.insert(copies.end(), row % 3, row);
  const Task plain{.target = "y", .ignore = {"mean", "a", "gappy", "noise", "w"}};
  Task weighted = plain;
  weighted.weight = "w";
  const BoostOptions options{.trees = 10, .depth = 3, .leaf_rows = 1, .l2 = 0};
  EXPECT_TRUE(close(learn(past, weighted, options).predict(fresh),
                    learn(past.take(copies), plain, options).predict(fresh), 1e-4));
}

TEST_F(Ensemble, ThreadsChangeNothing) {  // T19
  past = mixed_table(25000, 1, 400);
  Random random;
  for (int i = 0; i < 20; ++i) past.add_numbers(message("more", i), normals(25000, random));
  const auto scores = [&](int threads, const auto& options) {
    task.threads = threads;
    return learn(past, task, options).predict(past, threads);
  };
  const auto check = [&](const auto& options) {
    const std::vector<double> serial = scores(1, options);
    EXPECT_TRUE(scores(2, options) == serial);
    EXPECT_TRUE(scores(5, options) == serial);
  };
  check(ForestOptions{.trees = 4, .native_levels = 400});
  for (const TreeShape shape : kShapes)
    check(BoostOptions{
        .trees = 4, .shape = shape, .row_share = 0.7, .feature_share = 0.7, .native_levels = 400});
}

TEST_F(Ensemble, NamesBadOptionsAndLabels) {
  EXPECT_ERROR(learn(past, task, BoostOptions{.power = 2}), "between 1 and 2");
  EXPECT_ERROR(learn(past, task, BoostOptions{.shape = TreeShape::kOblivious, .depth = 30}),
               "from 1 to 10");
  EXPECT_ERROR(learn(past, task, BoostOptions{.bins = 1000}), "bins must be");
  EXPECT_ERROR(learn(past, task, ForestOptions{.trees = 0}), "trees must be");
  EXPECT_ERROR(learn(past, {.target = "a"}, BoostOptions()), "is negative in row");
  EXPECT_ERROR(learn(past, {.target = "mean"}, ForestOptions()), "only one class");
  EXPECT_ERROR(learn(past, {.target = "mean"}, BoostOptions{.loss = Loss::kLogistic}),
               "only one class");
}

}  // namespace
}  // namespace baleen::test
