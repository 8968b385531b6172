#include "baleen/data/encoder.hpp"

#include <rapidcheck.h>

#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using testing::ElementsAre;

Encoded encode(const Encoder& encoder, const Table& table) {
  ThreadPool pool(2);
  return encoder.encode(table, pool);
}

Encoder fit_all(const Table& table) { return Encoder::fit(table, all_rows(table.rows())); }

TEST(Encoder, StandardisesASignedLogarithmOfTheValueOverItsMedianSize) {
  const Table table = Table().add_numbers("x", {-30, 0, 10, 10, 70});
  const double a = -std::log(2.0), b = std::log(4.0 / 3), c = std::log(10.0 / 3);
  const double mean = (a + 2 * b + c) / 5;
  const double deviation = std::sqrt((a * a + 2 * b * b + c * c) / 5 - mean * mean);
  std::vector<double> expected{a, 0, b, b, c};
  for (double& value : expected) value = (value - mean) / deviation;
  EXPECT_TRUE(close(encode(fit_all(table), table).numbers, expected, 1e-6));
}

TEST(Encoder, LearnsNothingFromRowsOutsideTraining) {
  const Table table = Table()
                          .add_numbers("x", {1, 2, 3, 4, 5, 1e9, kMissing})
                          .add_categories("c", {"a", "a", "a", "a", "a", "b", "b"});
  const Encoder encoder = Encoder::fit(table, all_rows(5));
  ASSERT_EQ(encoder.numbers.size(), 1);
  EXPECT_EQ(encoder.numbers[0].highest, 5);
  EXPECT_FALSE(encoder.numbers[0].marks_missing);
  EXPECT_THAT(encoder.unused, ElementsAre("c"));
}

TEST(Encoder, MarksGapsAndFlagsExtremeNumbers) {
  const Encoder encoder = fit_all(Table().add_numbers("x", {1, 2, kMissing, 3}));
  const Encoded encoded =
      encode(encoder, Table().add_numbers("x", {3, 4, 3e6, INFINITY, kMissing}));
  const float top = encoded.numbers[0];
  EXPECT_THAT(encoded.numbers, ElementsAre(top, 0, top, 0, top, 0, top, 0, 0, 1));
  EXPECT_THAT(encoded.flags, ElementsAre(0, 0, kExtremeNumber, kExtremeNumber, 0));
}

TEST(Encoder, AnyNumbersEncodeToFiniteInputs) {
  EXPECT_TRUE(rc::check([](std::vector<double> values, std::int16_t exponent) {
    for (double& value : values) value = std::ldexp(value, exponent % 1100);
    values.insert(values.end(), {0, 1e-320, 1e308});
    const Table table = Table().add_numbers("x", values);
    for (const float input : encode(fit_all(table), table).numbers)
      RC_ASSERT(std::abs(input) <= 12);
  }));
}

TEST(Encoder, PoolsRareAndUnseenLevels) {
  std::vector<std::string> levels(6, "US");
  levels.insert(levels.end(), 5, "");
  levels.emplace_back("NZ");
  const Encoder encoder = fit_all(Table().add_categories("c", levels));
  const Encoded encoded = encode(encoder, Table().add_categories("c", {"NZ", "", "US", "XX"}));
  EXPECT_THAT(encoded.categories, ElementsAre(0, 2, 1, 0));
  EXPECT_THAT(encoded.flags, ElementsAre(kPooledLevel, 0, 0, kPooledLevel));
}

TEST(Encoder, KeepsManyLevelsOfMiddlingSizeButNotARowNumber) {
  std::vector<double> campaign(10000);
  for (std::size_t row = 0; row < campaign.size(); ++row)
    campaign[row] = static_cast<double>(row % 200);
  const Table table = Table().add_numbers("campaign", campaign).add_numbers("n", all_rows(10000));
  const Encoder encoder = Encoder::fit(table, all_rows(10000), {.categorical = {"campaign"}});
  EXPECT_EQ(encoder.categories.at(0).levels.size(), 200);
  EXPECT_THAT(encoder.unused, ElementsAre("n"));
  EXPECT_THAT(encode(encoder, Table().add_categories("campaign", {"1", "1.0", "True"})).categories,
              testing::Each(2));
}

TEST(Encoder, FlagsAGapWhereTrainingHadNone) {
  EXPECT_THAT(
      encode(fit_all(Table().add_numbers("x", {1, 2})), Table().add_numbers("x", {kMissing})).flags,
      ElementsAre(kMissingNumber));
}

TEST(Encoder, SummarisesADailySeries) {
  Table table;
  table.add_numbers("s_d1", {1, 0}).add_numbers("s_d2", {0, 0}).add_numbers("s_d3", {4, kMissing});
  table.add_numbers("s_d4", {8, 0}).add_numbers("s_d5", {99, 98}).add_numbers("t_d1", {1, 2});
  const Encoder encoder = Encoder::fit(table, all_rows(2), {.exclude = {"s_d5"}});
  ASSERT_EQ(encoder.series.size(), 1);
  Table summaries;
  encoder.series[0].summarize(table, summaries);
  std::vector<double> first;
  for (const Column& column : summaries.columns()) first.push_back(column.numbers()[0]);
  EXPECT_THAT(first, ElementsAre(13, 12, 8, 3, 4));
  EXPECT_EQ(encoder.numbers.size(), 4 + 5);
  EXPECT_THAT(encoder.number_columns(), ElementsAre("s_d1", "s_d2", "s_d3", "s_d4", "t_d1"));
}

TEST(Encoder, NamesWhatIsWrong) {
  const Table table = Table().add_numbers("x", {1, 2});
  EXPECT_ERROR(fit_all(Table().add_numbers("x", {1, 1})),
               "no usable feature; constant, a row number, or only rare levels: x");
  EXPECT_ERROR(Encoder::fit(table, all_rows(2), {.exclude = {"z"}}), "no column 'z'");
  EXPECT_ERROR(encode(fit_all(table), Table().add_categories("x", {"many"})), "row 1 has 'many'");
}

}  // namespace
}  // namespace baleen::test
