#include "baleen/data/derived/target_encoding.hpp"
#include "baleen/data/derived/week_summaries.hpp"
#include "baleen/data/horizons.hpp"
#include "baleen/data/learn.hpp"
#include "baleen/data/steps.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

using testing::ElementsAre;

TEST(WeekSummaries, AreOfTheLastSevenDays) {
  Table table, summaries;
  const std::array days{100.0, 2.0, kMissing, 4.0, 1.0, 3.0, 8.0, 3.0};
  for (std::size_t day = 0; day < days.size(); ++day)
    table.add_numbers(message("spend_d", day + 1), {days[day], 0.0});
  add_week_summaries(table, DailySeries::find(table, [](const std::string&) { return true; }),
                     summaries);
  const auto row = [&](int i) {
    return generated(6, [&](int k) { return summaries.columns()[k].numbers()[i]; });
  };
  EXPECT_TRUE(close(
      row(0),
      std::vector{2.0 / 3, std::sqrt(40.0 / 7) / 3, std::sqrt(83.0 / 6 - 1.0 / 36), 3.0, 1.5, 1.0},
      1e-12));
  EXPECT_TRUE(std::isnan(row(1)[1]) && std::isnan(row(1)[4]) && row(1)[5] == 0);
  EXPECT_ERROR(add_week_summaries(table, {}, summaries), "columns name_d1 ... name_d7");
}

TEST(TargetEncoding, ShrinksToTheMeanAndARowNeverSeesItsOwnFold) {
  const Folds folds = Folds::of_rows(100, 4, 1);
  const auto encoded = [&](double first_label, bool out_of_fold) {
    const Table table =
        Table()
            .add_categories("level", generated(100, [](int i) { return i < 25 ? "a" : "b"; }))
            .add_numbers("y", generated(100, [&](int i) {
                           return i == 0 ? first_label : i < 25 ? 4 : 0;
                         }));
    return Task{"y"}.on(table, [&](const Sample& sample) {
      Table columns;
      const TargetEncoding encoding = TargetEncoding::fit(sample);
      out_of_fold ? encoding.add_columns(sample, folds, columns)
                  : encoding.add_columns(sample.schema, sample.inputs, columns);
      return generated(8, [&](int i) { return columns.columns()[i].numbers()[0]; });
    });
  };
  EXPECT_TRUE(close(encoded(4, false),
                    std::vector{2.5, 0.0, 45.0 / 85, 40.0 / 85, 140.0 / 65, 0.0,
                                35 * std::log(5) / 65, std::log(26)},
                    1e-12));
  EXPECT_NE(encoded(4, false), encoded(-900, false));
  EXPECT_EQ(encoded(4, true), encoded(-900, true));
}

TEST(StepEncoder, ScalesEachChannelOverItsPresentStepsAndMasksTheOthers) {
  Table table;
  table.add_numbers("spend_d1", {0, 0})
      .add_numbers("spend_d2", {7, 0})
      .add_numbers("spend_d3", {2, 99})
      .add_numbers("spend_d4", {0, 0});
  table.add_numbers("Active_d1", {1, 1})
      .add_numbers("Active_d2", {1, 0})
      .add_numbers("Active_d3", {1, 0})
      .add_numbers("Active_d4", {1, 0});
  table.add_numbers("price_s1", {5.0, kMissing}).add_numbers("price_s2", {3.0, kMissing});
  ThreadPool pool(1);
  const Schema schema = Schema::fit(table, all_rows(2), {}, pool);
  StepEncoder days = StepEncoder::of_days(schema, 2),
              purchases = StepEncoder::of_purchases(schema, 9);
  days.fit(table, all_rows(2), pool);
  purchases.fit(table, all_rows(2), pool);
  EXPECT_TRUE(
      close(days.encode(table, 12, pool), std::vector{0, 1, 1, 0, -1, 1, 0, 0, 0, 0, 0, 0}, 1e-6));
  EXPECT_TRUE(close(purchases.encode(table, 12, pool), std::vector{1, 1, -1, 1, 0, 0, 0, 0}, 1e-6));
}

TEST(StepEncoder, KeepsShortSeriesAndConstantStepsInAnySpelling) {
  Table table;
  for (int i = 1; i <= 6; ++i) table.add_numbers(message("long_d", i), {0, 1});
  for (int i = 1; i <= 3; ++i)
    table.add_numbers(message("Short d", i), {0, 1})
        .add_numbers(message("price s", i), {5, i == 2 ? 6.0 : 5.0});
  ThreadPool pool(1);
  const Schema schema = Schema::fit(table, all_rows(2), {}, pool);
  EXPECT_THAT(StepEncoder::of_days(schema, 2).columns,
              ElementsAre(ElementsAre("long_d5", "long_d6"), ElementsAre("Short d2", "Short d3")));
  EXPECT_THAT(StepEncoder::of_purchases(schema, 9).columns,
              ElementsAre(ElementsAre("", "price s2", "")));
}

TEST(Horizons, AreFoundByNameAndAreNeverFeatures) {
  Table table;
  table.add_numbers("y", {9.0, kMissing})
      .add_numbers("Y by 30D", {4, 2})
      .add_numbers("y_by_7d", {5, 0});
  table.add_numbers("y_by_hand", {1, 2}).add_numbers("spend_by_7d", {1, 2});
  EXPECT_THAT(horizon_columns(table, "Y by 30D"), ElementsAre("y_by_7d", "Y by 30D", "y"));
  EXPECT_THAT(HorizonGains::of(table, "Y by 30D").gains,
              ElementsAre(ElementsAre(5, 0), ElementsAre(-1, 2)));
  EXPECT_EQ(without_young_users(table, "y")->rows(), 1);
  EXPECT_THAT(Task{"y_by_7d"}.on(
                  table, [](const Sample& sample) { return sample.schema.number_columns(); }),
              ElementsAre("spend_by_7d", "y_by_hand"));
  EXPECT_ERROR(HorizonGains::of(table, "y_by_hand"), "such as 'y_by_hand_by_7d'");
  EXPECT_ERROR(HorizonGains::of(table.replace(Column::of_numbers("y_by_7d", {0, kMissing})), "y"),
               "row 2 has 'Y by 30D', but lacks");
}

}  // namespace
}  // namespace baleen::test
