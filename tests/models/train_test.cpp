#include "baleen/models/train.hpp"

#include "baleen/data/synthetic_game.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

class Training : public testing::Test {
 protected:
  Table game = synthetic_game(2000, 1);
  TrainOptions quick{.target = "ltv", .id = "user", .settings = {"folds=2", "epochs=8"}};
};

TEST_F(Training, DefaultsGiveATrueTotalAndHonestQuantilesOnNewUsers) {
  const Table fresh = synthetic_game(60000, 2);
  const Predictions scores =
      train(synthetic_game(30000, 1), {.target = "ltv", .id = "user"}).predict(fresh);
  const Values labels = fresh["ltv"].numbers();
  EXPECT_NEAR(total(scores.ltv) / total(labels), 1, 0.15);
  EXPECT_NEAR(total(scores.pay_probability),
              std::ranges::count_if(labels, [](double y) { return y > 0; }), 300);
  double likely_payers = 0, above = 0;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const double q90 = scores.distribution[row].quantile(0.9);
    likely_payers += q90 > 0 ? 1 : 0;
    above += q90 > 0 && labels[row] > q90 ? 1 : 0;
  }
  EXPECT_NEAR(above / likely_payers, 0.1, 0.02);
  EXPECT_NEAR(cohort_total(std::span(scores.distribution).first(100)).mean,
              total(std::span(scores.ltv).first(100)), 1e-6);
}

TEST_F(Training, OneSeedGivesTheSameFileOnAnyNumberOfThreads) {  // T19
  const ScratchFolder folder;
  const auto bytes_of = [&](std::uint64_t seed, int threads) {
    quick.seed = seed;
    quick.threads = threads;
    train(game, quick).save(folder / "model");
    return read_bytes(folder / "model");
  };
  const std::string serial = bytes_of(7, 1);
  EXPECT_TRUE(bytes_of(7, 2) == serial);
  EXPECT_TRUE(bytes_of(7, 5) == serial);
  EXPECT_FALSE(bytes_of(8, 1) == serial);
}

TEST_F(Training, LabelsTimesAHundredGiveScoresTimesAHundred) {
  std::vector<double> expected = train(game, quick).predict(game).ltv;
  for (double& score : expected) score *= 100;
  const Table in_cents = replacing(game, "ltv", [](double y, std::size_t) { return 100 * y; });
  EXPECT_TRUE(close(train(in_cents, quick).predict(game).ltv, expected, 1e-3));
}

TEST_F(Training, NegativeLabelsAreCountedAndLowerTheTotal) {
  quick.model = "expltv";
  const double refund = 0.3 * total(game["ltv"].numbers());
  int refunds = 0;
  const Table refunded = replacing(game, "ltv", [&](double y, std::size_t) {
    return y == 0 && refunds++ < 10 ? -refund / 10 : y;
  });
  const Model model = train(refunded, quick);
  EXPECT_EQ(model.labels.negative_rows, 10);
  EXPECT_NEAR(model.labels.negative_total, -refund, 1e-6);
  const std::vector<double> scores = model.predict(game).ltv;
  EXPECT_THAT(scores, testing::Each(testing::Ge(0)));
  EXPECT_NEAR(total(scores) / total(train(game, quick).predict(game).ltv), 0.7, 1e-3);
}

TEST_F(Training, AWildFeatureIsFlaggedAndScoredAsTheLargestSeen) {  // T1
  const Model model = train(game, quick);
  const double largest = std::ranges::max(game["spend"].numbers());
  const Predictions scores =
      model.predict(replacing(game.take(Rows{0, 0}), "spend", [&](double, std::size_t row) {
        return row == 0 ? largest : largest * 1e6;
      }));
  EXPECT_EQ(scores.ltv[1], scores.ltv[0]);
  EXPECT_EQ(scores.count(kExtremeNumber), 1);
  EXPECT_NE(scores.flags[1] & kExtremeNumber, 0);
}

TEST_F(Training, AnExplodingMeanIsBoundedFlaggedAndCounted) {  // T1
  quick.model = "expltv-paper";
  quick.settings.insert(quick.settings.end(), {"sigma=14 + 0 * pay", "mu=2 + 0 * pay"});
  const Model model = train(game, quick);
  const Predictions scores = model.predict(game);
  EXPECT_EQ(scores.count(kCapped), game.rows());
  EXPECT_NEAR(scores.ltv[0] / scores.pay_probability[0], std::ranges::max(game["ltv"].numbers()),
              1e-6);
}

TEST_F(Training, OnePriceForEveryPayerGivesThatPriceTimesTheChance) {  // T2
  const Table one_price =
      replacing(game, "ltv", [](double y, std::size_t) { return y > 0 ? 4.99 : 0; });
  const Predictions scores = train(one_price, {.target = "ltv", .id = "user"}).predict(game);
  EXPECT_NEAR(total(scores.ltv) / total(one_price["ltv"].numbers()), 1, 0.1);
  EXPECT_GE(scores.distribution[0].sigma, 0.05);
}

TEST_F(Training, ATimeSplitFitsOnEarlyRowsAndCalibratesOnLateOnes) {
  game.add_numbers("day", all_rows(game.rows()));
  quick.time = "day";
  quick.gap = 100;
  const Model model = train(game, quick);
  EXPECT_EQ(model.labels.rows, 1501);
  EXPECT_EQ(model.held_out.rows, 400);
  EXPECT_THAT(model.schema.number_columns(), testing::Not(testing::Contains("day")));
  const Rows rows = all_rows(2000);
  EXPECT_LT(*model.evaluate(game.take(std::span(rows).last(400))).errors.total_bias(), 0.1);
}

TEST_F(Training, AUsersOwnNetworkGetsEncodingCalibrationAndTheModelFile) {
  quick.network = [](const NetworkInputs& in) -> NamedTensors {
    const Tensor ltv = exp(Linear(in.numbers.shape()[1], 1, 0.1)(in.numbers) - 2);
    return {{"ltv", ltv}, {"loss", ltv - in.y * log(ltv)}};
  };
  quick.settings.emplace_back("rate=0.03");
  const ScratchFolder folder;
  train(game, quick).save(folder / "model");
  const Model model = Model::load(folder / "model");
  EXPECT_GT(*model.evaluate(synthetic_game(3000, 2)).gini, 0.8);
  EXPECT_TRUE(model.predict(game).pay_probability.empty());
  EXPECT_ERROR(model.predict(game, {.embeddings = true}), "no user embeddings");
}

TEST_F(Training, RefusesScoresThatReadTheLabelOrOtherRows) {
  quick.settings.emplace_back("ltv=y + pay");
  EXPECT_ERROR(train(game, quick), "'ltv' reads the label");
  quick.settings.pop_back();
  quick.network = [](const NetworkInputs& in) -> NamedTensors {
    const Tensor ltv = Linear(in.numbers.shape()[1], 1)(in.numbers);
    return {{"ltv", ltv - mean(ltv)}, {"loss", square(ltv)}};
  };
  EXPECT_ERROR(train(game, quick), "depends on the other rows");
}

TEST_F(Training, NamesBadTables) {
  const auto with_labels = [&](double first, double rest) {
    return replacing(game, "ltv", [=](double, std::size_t row) { return row == 0 ? first : rest; });
  };
  EXPECT_ERROR(train(game, {.target = "revenue"}), "no column 'revenue'");
  EXPECT_ERROR(train(game, {.target = "country"}), "'country' must hold numbers, but row 1 has '");
  EXPECT_ERROR(train(game.take(Rows{0}), quick), "at least 10 rows, but the table has 1");
  EXPECT_ERROR(train(with_labels(0, 0), quick), "no payers");
  EXPECT_ERROR(train(with_labels(kMissing, 1), quick), "is empty in row 1");
  EXPECT_LT(total(train(with_labels(5, -1), quick).predict(game).ltv), -1500);
  quick.model = "expltv";
  EXPECT_ERROR(train(with_labels(5, -1), quick), "cannot calibrate");
  EXPECT_ERROR(train(game.add_categories("bytes", std::vector<std::string>(2000, "\xff")),
                     {.target = "ltv", .id = "bytes"}),
               "distinct values of 'bytes'");
}

TEST_F(Training, HundredsOfNoiseColumnsDoNotDrownASmallTable) {
  Table fresh = synthetic_game(3000, 2);
  Random random(1);
  for (int i = 0; i < 500; ++i) {
    for (Table* table : {&game, &fresh})
      table->add_numbers(message("noise", i), normals(table->rows(), random));
  }
  EXPECT_GT(*train(game, {.target = "ltv", .id = "user"}).evaluate(fresh).gini, 0.85);
}

TEST_F(Training, WeightsDecideWhoseTotalIsMatched) {
  std::vector<double> weights;
  weights.reserve(game.rows());
  for (std::size_t row = 0; row < game.rows(); ++row) weights.push_back(row % 2 == 0 ? 3 : 0);
  const Table inflated =
      replacing(game, "ltv", [](double y, std::size_t row) { return row % 2 == 0 ? y : 50; });
  quick.weight = "weight";
  const Model model = train(Table(inflated).add_numbers("weight", weights), quick);
  const Table counted = game.take(generated(game.rows() / 2, [](Row row) { return 2 * row; }));
  EXPECT_NEAR(total(model.predict(counted).ltv) / total(counted["ltv"].numbers()), 1, 0.5);
  EXPECT_EQ(model.schema.find("weight"), -1);
  quick.exposure = "sessions", quick.model = "auto";
  EXPECT_ERROR(train(Table(inflated).add_numbers("weight", weights), quick), "takes no exposure");
}

TEST_F(Training, TheProgressCallbackCancels) {
  quick.progress = [](const TrainProgress& progress) { return progress.member < 2; };
  EXPECT_ERROR(train(game, quick), "cancelled");
}

TEST(Scoring, MatchesColumnsAndLevelsByName) {  // T15
  const Model model = train(countries(""), {.target = "ltv", .settings = {"folds=2", "epochs=10"}});
  const std::vector<double> batch = model
                                        .predict(Table()
                                                     .add_categories("country", {"DE", "US", "BR"})
                                                     .add_categories("device", {"0", "0", "0"}))
                                        .ltv;
  EXPECT_TRUE(close(batch, std::vector<double>{5, 20, 1}, 0.05));
  EXPECT_EQ(
      model.predict(Table().add_numbers("device", {0}).add_categories("country", {"US"})).ltv[0],
      batch[1]);
  EXPECT_ERROR(model.predict(Table().add_categories("device", {"0"})), "no column 'country'");
  EXPECT_TRUE(model.predict(countries("").take({})).ltv.empty());
}

TEST(Scoring, AnUnseenLevelIsFlaggedAndScoredNearThePooledValue) {  // T16
  const auto score_unseen = [](const std::string& prefix) {
    return train(countries(prefix), {.target = "ltv"})
        .predict(Table()
                     .add_categories("country", {"spring_27"})
                     .add_categories("device", std::vector{prefix + "0"}));
  };
  const Predictions scores = score_unseen("");
  EXPECT_NEAR(scores.ltv[0], 26.0 / 3, 1.7);
  EXPECT_EQ(scores.count(kPooledLevel), 1);
  EXPECT_EQ(score_unseen("renamed ").ltv, scores.ltv);
}

}  // namespace
}  // namespace baleen::test
