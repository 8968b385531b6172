#include <rapidcheck.h>

#include "baleen/metrics/evaluation.hpp"
#include "support/errors.hpp"

namespace baleen {
namespace {

using Doubles = std::vector<double>;

const std::array<double, 8> kLabels{0, 0, 0, 5, 20, 100, 0, 1};
const std::array<double, 8> kScores{1, 2, 2, 2, 30, 25, 0.5, 3};

TEST(Metrics, MatchTheCheckValues) {
  EXPECT_NEAR(*gini(kLabels, kScores, GiniForm::kPublished), 0.8110403, 1e-7);
  EXPECT_NEAR(*gini(kLabels, kScores), 0.7818627, 1e-7);
  EXPECT_NEAR(*spearman(kLabels, kScores), 0.8188035, 1e-7);
  EXPECT_NEAR(*auc(kLabels, kScores), 0.9375, 1e-12);
  const ErrorSums sums = errors(kLabels, kScores);
  EXPECT_NEAR(*sums.error_rate(), 0.7579365, 1e-7);
  EXPECT_NEAR(*sums.rmse(), 26.8031015, 1e-7);
  EXPECT_DOUBLE_EQ(*sums.mae(), 95.5 / 8);
  EXPECT_DOUBLE_EQ(*sums.total_bias(), 60.5 / 126);
}

TEST(Gini, IsOneMinusOneAndZeroInAnyRowOrder) {  // T3
  for (int whale = 0; whale < 4; ++whale) {
    Doubles labels(4), best{3, 1, 0, 2}, worst{3, 1, 0, 2};
    labels[whale] = best[whale] = 10;
    worst[whale] = -10;
    EXPECT_EQ(gini(labels, best), 1);
    EXPECT_EQ(gini(labels, worst), -1);
    EXPECT_EQ(gini(labels, Doubles(4, 7)), 0);
  }
}

TEST(Metrics, AreUndefinedWithoutVariation) {  // T3
  const Doubles zeros(8);
  EXPECT_FALSE(gini(zeros, kScores));
  EXPECT_FALSE(auc(zeros, kScores));
  EXPECT_FALSE(spearman(kLabels, zeros));
  EXPECT_FALSE(errors(zeros, kScores).error_rate());
  EXPECT_FALSE(evaluate_scores({}, {}, 1).errors.rmse());
}

TEST(Metrics, RefuseUnequalLengthsAndMissingValues) {
  EXPECT_ERROR(gini(kLabels, Doubles{1}), "8 labels but 1 scores");
  EXPECT_ERROR(auc(Doubles{0, 1}, Doubles{1, NAN}), "value in row 2 is missing");
}

TEST(Metrics, AgreeWithSumsOverAllPairsForSignedTiedLabels) {
  EXPECT_TRUE(rc::check([](const std::vector<std::pair<std::int8_t, std::int8_t>>& rows) {
    Doubles y, s;
    for (const auto& [label, score] : rows) {
      y.push_back(label % 5);
      s.push_back(score % 4);
    }
    double lift = 0, best_lift = 0, wins = 0, contests = 0;
    for (std::size_t i = 0; i < y.size(); ++i) {
      for (std::size_t j = 0; j < y.size(); ++j) {
        if (s[i] > s[j]) lift += y[i] - y[j];
        if (y[i] > y[j]) best_lift += y[i] - y[j];
        if (y[i] <= 0 || y[j] > 0) continue;
        wins += s[i] > s[j] ? 1 : s[i] == s[j] ? 0.5 : 0;
        ++contests;
      }
    }
    RC_ASSERT(std::abs(gini(y, s).value_or(9) - (best_lift == 0 ? 9 : lift / best_lift)) < 1e-12);
    RC_ASSERT(std::abs(auc(y, s).value_or(9) - (contests == 0 ? 9 : wins / contests)) < 1e-12);
  }));
}

TEST(Deciles, AreTenthsByPredictionAndKeepTiesTogether) {
  Doubles labels, scores;
  for (int i = 0; i < 100; ++i) {
    labels.push_back(i < 50 ? 0 : i);
    scores.push_back(i < 50 ? 0 : 2 * i);
  }
  const Deciles groups = deciles(labels, scores);
  std::vector<std::size_t> sizes;
  for (const ErrorSums& group : groups) sizes.push_back(group.rows);
  EXPECT_THAT(sizes, testing::ElementsAre(10, 10, 10, 10, 10, 0, 0, 50, 0, 0));
  EXPECT_EQ(groups[0].mean_actual(), 94.5);
  EXPECT_FALSE(groups[7].total_bias());
  EXPECT_EQ(decile_mape(groups), 1);
}

TEST(Whales, ATieAtTheCutCountsByItsShare) {
  const WhaleSearch search(kLabels, kScores, 5);
  EXPECT_EQ(search.whales(), 3);
  EXPECT_DOUBLE_EQ(*search.recall_at(1), 1.0 / 3);
  EXPECT_DOUBLE_EQ(*search.recall_at(4), (2 + 1.0 / 3) / 3);
  EXPECT_EQ(search.recall_at(100), 1);
  const std::vector<WhaleLevel> levels = search.found_by_level(1);
  ASSERT_EQ(levels.size(), 3);
  EXPECT_THAT(levels[1], testing::FieldsAre(20, 2, 1));
  EXPECT_THAT(levels[2], testing::FieldsAre(100, 1, 0));
  EXPECT_FALSE(WhaleSearch(kLabels, kScores, 1000).recall_at(3));
}

TEST(Evaluation, UsesEachScoreForItsOwnMetric) {
  const Doubles perfect(kLabels.begin(), kLabels.end());
  const Evaluation result = evaluate_scores(kLabels, {kScores, perfect, perfect}, 20, {2});
  EXPECT_EQ(result.auc, 1);
  EXPECT_EQ(result.recalls[0].second, 1);
  EXPECT_EQ(result.whale_gini, -1);
  EXPECT_EQ(result.payer_gini, gini(Doubles{5, 20, 100, 1}, Doubles{2, 30, 25, 3}));
  EXPECT_EQ(result.payers, 4);
}

}  // namespace
}  // namespace baleen
