#include "baleen/search/islands.hpp"
#include "baleen/search/measure.hpp"
#include "baleen/search/tree.hpp"
#include "support/errors.hpp"

namespace baleen::search {
namespace {

using testing::ElementsAre;

Trial scored(Measures measures, int parent = -1, double prior = 1) {
  Trial trial{.prior = prior, .outcome = {.status = Status::kScored, .measures = measures}};
  if (parent >= 0) trial.stage = Stage::kTree, trial.parents = {parent};
  return trial;
}

/// On the roots' scale the first five are (0, 1, 1, 0), (1, 0, 0, 1), (.5, .5, .875, .5),
/// (.25, .25, .5, .25) and (.75, .25, .25, .75).
Trials worked_example() {
  return {scored({0.6, 0.4, 10, 1}),
          scored({0.8, 0.2, 14, 0.8}),
          scored({0.7, 0.3, 10.5, 0.9}, 0, 0.4),
          scored({0.65, 0.25, 12, 0.95}, 2, 0.1),
          scored({0.75, 0.25, 13, 0.85}, 1, 0.8),
          {.stage = Stage::kTree, .parents = {0}, .outcome = {Status::kFailed}}};
}

TEST(Reward, IsTheScorePlusTheFrontAndItsCrowding) {
  const Standings standings(worked_example(), {});
  const std::array scores{0.45, 0.55, 0.575, 0.3, 0.525}, crowding{1.0, 1.0, 0.75, 0.0, 0.59375},
      rewards{0.6, 0.7, 0.7125, 0.3, 0.6546875};
  for (int id = 0; id < 5; ++id) {
    EXPECT_NEAR(standings[id]->score, scores[id], 1e-12) << id;
    EXPECT_NEAR(standings[id]->crowding, crowding[id], 1e-12) << id;
    EXPECT_NEAR(standings[id]->reward, rewards[id], 1e-12) << id;
  }
  EXPECT_FALSE(standings[5]);
  EXPECT_THAT(standings.ranking(), ElementsAre(2, 1, 4, 0, 3));
  EXPECT_THAT(standings.front(), ElementsAre(2, 1, 4, 0));
  EXPECT_THAT(Standings(worked_example(), {.weights = {.spearman = 3}}).ranking(),
              ElementsAre(0, 2, 3, 4, 1));
}

TEST(Reward, IsNotClippedAndANewTrialMovesTheFront) {
  Trials trials = worked_example();
  trials.push_back(scored({1.0, 0.6, 6, 0.6}, 4));
  const Standings standings(trials, {});
  EXPECT_NEAR(standings[6]->score, 2, 1e-12);
  EXPECT_THAT(standings.front(), ElementsAre(6));
  EXPECT_NEAR(standings[2]->reward, 0.575, 1e-12);
}

TEST(Reward, ATotalThatIsOffByMoreThanToleranceAndNoiseCannotWin) {
  Trials trials = worked_example();
  const auto winner_with = [&](double error, double noise) {
    trials[2].outcome.total_error = error, trials[2].outcome.total_noise = noise;
    return Standings(trials, {}).ranking()[0];
  };
  EXPECT_EQ(winner_with(-0.09, 0.01), 2);
  EXPECT_EQ(winner_with(-0.3, 0.16), 2);
  EXPECT_EQ(winner_with(0.11, 0.05), 1);
  EXPECT_THAT(Standings(trials, {}).front(), ElementsAre(1, 4, 0, 3));
}

TEST(Measure, GivesTheTotalsErrorAndItsNoiseByUser) {
  const std::vector<double> labels{0, 0, 4, 6}, scores{1, 1, 3, 3};
  const Outcome alone = measure(labels, scores, Grouping::of_rows(4));
  EXPECT_DOUBLE_EQ(alone.total_error, -0.2);
  // The errors 1, 1, -1, -3 lie 1.5, 1.5, 0.5 and 2.5 from their mean.
  EXPECT_NEAR(alone.total_noise, std::sqrt(11.0) / 10, 1e-12);
  EXPECT_DOUBLE_EQ(alone.measures.error_rate, 0.6);
  EXPECT_NEAR(measure(labels, scores, Column::of_numbers("user", {1, 1, 2, 2})).total_noise,
              std::sqrt(18.0) / 10, 1e-12);
  EXPECT_ERROR(measure(labels, std::vector<double>{1, 1, kMissing, 3}, Grouping::of_rows(4)),
               "row 3");
}

TEST(Tree, BacksUpTheMeanRewardAndCountsAFailureAsAVisitAlone) {
  const Trials trials = worked_example();
  const Tree tree(trials, {trials, {}});
  EXPECT_EQ(tree[0].visits, 4);
  EXPECT_NEAR(tree[0].value, (0.6 + 0.7125 + 0.3) / 3, 1e-12);
  EXPECT_NEAR(tree[2].value, (0.7125 + 0.3) / 2, 1e-12);
  EXPECT_NEAR(tree[1].value, (0.7 + 0.6546875) / 2, 1e-12);
  EXPECT_FALSE(tree[5].can_grow);
}

TEST(Tree, SelectsByPuctOverAllNodes) {
  const Trials trials = worked_example();
  Tree tree(trials, {trials, {}});
  EXPECT_NEAR(tree.puct(0, 1.5), 0.904923, 1e-6);
  EXPECT_NEAR(tree.puct(1, 1.5), 1.289716, 1e-6);
  EXPECT_NEAR(tree.puct(2, 1.5), 0.90625, 1e-6);
  EXPECT_NEAR(tree.puct(4, 1.5), 1.503216, 1e-6);
  EXPECT_EQ(tree.select(1.5), 4);
  EXPECT_NEAR(tree.puct(4, 1.5), 1.347508, 1e-6);
  EXPECT_EQ(tree.select(0), 1);
  EXPECT_THAT((std::array{exploration_at(0.1), exploration_at(0.5), exploration_at(0.85),
                          exploration_at(1)}),
              testing::Pointwise(testing::DoubleEq(), {2.5, 1.5, 1.15, 0.8}));
}

TEST(Tree, StopsAtItsDepthLimit) {
  Trials trials{scored({0.1})};
  for (int i = 0; i < Tree::kDeepest; ++i) trials.push_back(scored({0.2 + i * 0.05}, i));
  EXPECT_EQ(Tree(trials, {trials, {}}).select(0), Tree::kDeepest - 1);
}

TEST(Islands, KeepTheirElitesAndGetTheOthersAtAMigration) {
  Trials trials{scored({0.5}), scored({0.1})};
  const auto add = [&](int generation, int island, double gini) {
    Trial& trial = trials.emplace_back(scored({gini}, 0));
    trial.stage = Stage::kIslands, trial.generation = generation, trial.island = island;
  };
  add(0, 0, 0.6), add(0, 0, 0.4), add(0, 1, 0.7), add(0, 2, 0.3);   // 2 to 5
  add(1, 0, 0.8), add(1, 1, 0.2), add(1, 2, 0.55), add(1, 2, 0.9);  // 6 to 9
  trials[9].outcome = {Status::kTimedOut};
  const Standings standings(trials, {});
  const auto parents = [&](int generation) {
    return parents_for(generation, trials, standings, {.count = 3, .size = 4});
  };
  EXPECT_THAT(parents(0), ElementsAre(Island{0}, Island{0}, Island{0}));
  EXPECT_THAT(parents(1), ElementsAre(Island{2, 0}, Island{4, 0}, Island{0, 5}));
  EXPECT_THAT(parents(2), ElementsAre(Island{6, 2, 4, 8}, Island{4, 0, 6, 2}, Island{8, 0, 6, 4}));
  EXPECT_THAT(parents(3), testing::Each(Island{6, 4}));
}

}  // namespace
}  // namespace baleen::search
