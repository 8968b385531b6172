#include "baleen/data/synthetic_log.hpp"
#include "baleen/eval/report.hpp"
#include "baleen/models/train.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

using testing::HasSubstr;

UserTable users_of(std::size_t count, std::uint64_t seed) {
  Simulation game = simulate({.users = count, .seed = seed});
  game.recipe.event = "";
  game.recipe.numbers = {};
  game.recipe.days = 0;
  return build_features(game.log, game.recipe);
}

TEST(Logs, AStoredRecipeScoresANewLogWithTheSameFeatures) {
  const Simulation past = simulate({.users = 3000, .seed = 1}),
                   fresh = simulate({.users = 1000, .seed = 2});
  const UserTable known = build_features(fresh.log, past.recipe);
  for (const char* name : {"bg-nbd", "boost"}) {
    const ScratchFolder folder;
    const Model trained =
        train(build_features(past.log, past.recipe), {.model = name, .settings = {"folds=2"}});
    trained.save(folder / "model");
    const Model model = Model::load(folder / "model");
    EXPECT_TRUE(model.predict(model.users_to_score(fresh.log)).ltv ==
                trained.predict(known.table).ltv)
        << name;
    EXPECT_GT(*model.evaluate(known.table).gini, 0.6) << name;
    // The first rows hold no refund, no late world and no finished window.
    const UserTable young = model.users_to_score(fresh.log.take(all_rows(20)));
    EXPECT_EQ(model.predict(young).count(kYoungUser), young.table.rows());
  }
}

TEST(Logs, ModelsNameTheColumnsThatTheyLack) {
  EXPECT_ERROR(train(mixed_table(100, 1), {.target = "y", .model = "bg-nbd"}),
               "needs the columns purchase_days");
  EXPECT_ERROR(train(mixed_table(100, 1), {.target = "y", .model = "early-spend"}),
               "'spend', which is missing");
  EXPECT_ERROR(train(users_of(2000, 1).table, {.target = "ltv", .id = "user", .model = "bg-nbd"}),
               "set horizon");
}

TEST(Leaks, AColumnThatGivesTheLabelAwayIsNamed) {
  Table table = mixed_table(3000, 1);
  const Values y = table["y"].numbers();
  table.add_numbers("cost", generated(3000, [&](int i) { return -3 * y[i]; }));
  table.add_numbers("last_order",
                    generated(3000, [&](int i) { return y[i] > 0 ? i % 7 : kMissing; }));
  table.add_categories(
      "tier", generated(3000, [&](int i) { return message(y[i] > 0 ? "gold" : "free", i % 3); }));
  EXPECT_THAT(train(table, {.target = "y", .model = "ridge"}).suspected_leaks,
              testing::ElementsAre("cost", "last_order", "tier"));
}

TEST(Cohorts, EightyPercentIntervalsCoverFourInFive) {
  constexpr std::size_t kCohorts = 1000, kUsers = 500;
  const Model model = train(users_of(100000, 1),
                            {.model = "boost", .settings = {"folds=2", "rate=0.15", "depth=4"}});
  const UserTable reference = users_of(100000, 2);
  const CohortSpread spread(reference.table["ltv"].numbers(), model.predict(reference).ltv);
  std::size_t cohorts = 0, covered = 0;
  for (std::uint64_t seed = 3; cohorts < kCohorts; ++seed) {
    const UserTable users = users_of(100 * kUsers, seed);
    const std::vector<double> scores = model.predict(users).ltv;
    for (std::size_t first = 0; first + kUsers <= scores.size() && cohorts < kCohorts;
         first += kUsers) {
      const Values labels = users.table["ltv"].numbers().subspan(first, kUsers);
      if (std::ranges::count_if(labels, [](double y) { return y > 0; }) < 30) continue;
      const CohortTotal found = spread.total(Values(scores).subspan(first, kUsers), 0.8, ++cohorts);
      covered += total(labels) >= found.low && total(labels) <= found.high ? 1 : 0;
    }
  }
  RecordProperty("covered", static_cast<int>(covered));
  EXPECT_NEAR(covered, 800, 50);
}

TEST(Buckets, CountByValueAndByRank) {
  const std::vector<double> labels{-5, 0, 0, 1, 2, 10, 20}, scores{1, 1, 0, 3, 12, 11, 40};
  const std::vector<ValueBucket> buckets = value_buckets(labels, scores, 2);
  const auto each = [&](auto member) {
    return generated(buckets.size(), [&](int i) { return buckets[i].*member; });
  };
  EXPECT_THAT(each(&ValueBucket::lowest), testing::ElementsAre(10, 1, 0, -5));
  EXPECT_THAT(each(&ValueBucket::same_by_value), testing::ElementsAre(1, 0.5, 0.5, 0));
  EXPECT_THAT(each(&ValueBucket::same_by_rank), testing::ElementsAre(0.5, 0.5, 0.5, 0));
  EXPECT_EQ(buckets[0].errors.mae(), 10.5);
}

TEST(Report, FindsWhatMattersAndKeepsUsersTextAsText) {
  Table table = mixed_table(2000, 1);
  table.add_categories("<b>",
                       generated(2000, [](int i) { return i % 2 == 0 ? "<script>'&" : ""; }));
  const Model model =
      train(table, {.target = "y", .ignore = {"mean"}, .settings = {"folds=2", "epochs=20"}});
  EXPECT_EQ(shuffled_importance(model, table, table["y"].numbers())[0].name, "a");
  const std::string page = html_report(model, table, table["y"].numbers(), {table["<b>"]});
  for (const char* part : {"Gain", "Calibration", "Whale recall", "Value buckets", "Importance",
                           "component 2", "By &#60;b&#62;", "&#60;script&#62;&#39;&#38;"})
    EXPECT_THAT(page, HasSubstr(part));
  const std::string empty =
      html_report(model, table.take(Rows{0}), std::vector{0.0}, {table["group"].take(Rows{0})});
  for (const char* part : {"<script", "http:", "nan", "inf "})
    EXPECT_THAT(page + empty, testing::Not(HasSubstr(part)));
}

}  // namespace
}  // namespace baleen::test
