#include "baleen/data/synthetic_game.hpp"
#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

/// The Gini of the default's scores and that of the true means, on new rows.
std::pair<double, double> default_and_best_gini(const Table& past) {
  const Table fresh = mixed_table(20000, 99);
  const Values labels = fresh["y"].numbers();
  const Predictions scores = train(past, {.target = "y", .ignore = {"mean"}}).predict(fresh);
  return {*gini(labels, scores.ltv), *gini(labels, fresh["mean"].numbers())};
}

TEST(DefaultModel, SuitsWhatTheOptionsBring) {
  EXPECT_EQ(program_of({}), program::find("auto"));
  EXPECT_EQ(program_of({.exposure = "days"}), program::find("boost"));
  EXPECT_EQ(program_of({.exposure = "days", .model = "poisson"}), program::find("poisson"));
}

TEST(DefaultModel, RanksNearlyAsWellAsTheTruth) {
  for (const auto& [rows, loss] : {std::pair{300, 0.06}, std::pair{5000, 0.01}}) {
    const auto [own, best] = default_and_best_gini(mixed_table(rows, 1));
    EXPECT_GT(own, best - loss) << rows;
  }
}

TEST(DefaultModel, LearnsFromAFewPayers) {
  for (const int count : {8, 20}) {
    int payers = 0;
    const Table few = replacing(mixed_table(3000, 1), "y", [&](double y, std::size_t row) {
      return y > 0 && row % 20 == 0 && ++payers <= count ? y : 0;
    });
    ASSERT_GE(payers, count);
    const auto [own, best] = default_and_best_gini(few);
    EXPECT_GT(own, (count < 20 ? 0.2 : 0.45) * best) << count;
  }
}

TEST(DefaultModel, ItsTreesLearnFromASampleOfALargeTable) {
  const Json program =
      Json::parse(R"({"base": "auto", "parts": {"ziln_trees": {"enough_rows": 3000}}})");
  const Model model =
      train(countries(""), {.target = "ltv", .program = program, .settings = {"epochs=2"}});
  const auto held_out_by = [&](const std::string& name) {
    return std::ranges::find(model.parts, name, &Part::name)->model->held_out.rows;
  };
  EXPECT_EQ(held_out_by("tweedie_trees"), 12000);
  EXPECT_NEAR(held_out_by("ziln_trees"), 3000, 150);
  EXPECT_NEAR(total(model.predict(countries("")).ltv) / total(countries("")["ltv"].numbers()), 1,
              0.02);
}

TEST(DefaultModel, LearnsWhereEveryonePays) {
  const Model model = train(countries(""), {.target = "ltv"});
  const Predictions scores = model.predict(countries("").take(Rows{0, 1, 2}));
  EXPECT_NEAR(scores.ltv[0], 1, 0.1);
  EXPECT_NEAR(scores.ltv[2], 20, 1);
  EXPECT_GT(scores.pay_probability[0], 0.99);
}

TEST(DefaultModel, HasNoChanceOfALossWhereNoLabelIsNegative) {
  const Table game = synthetic_game(1000, 1);
  const Model model = train(game, {.target = "ltv", .id = "user"});
  const Predictions scores = model.predict(game);
  EXPECT_FALSE(model.learns_refunds());
  EXPECT_TRUE(scores.negative_probability.empty());
  EXPECT_GE(std::ranges::min(scores.ltv), 0);
}

}  // namespace
}  // namespace baleen::test
