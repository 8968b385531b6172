#include "baleen/data/encoder.hpp"

#include <rapidcheck.h>

#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using testing::ElementsAre;

/// A schema with its encoder, as a network has them.
struct Reader : Schema {
  Encoder encoder;
};

struct Encoded {
  Floats numbers;
  Ids categories;
  std::vector<std::uint8_t> flags;
};

Reader fit(const Table& table, std::size_t rows, const SchemaOptions& options = {}) {
  ThreadPool pool(2);
  const Schema schema = Schema::fit(table, all_rows(rows), options, pool);
  return {schema,
          Encoder::fit(schema, schema.read(table), all_rows(rows), {.log_scale = true}, pool)};
}

Reader fit_all(const Table& table) { return fit(table, table.rows()); }

Encoded encode(const Reader& reader, const Table& table) {
  ThreadPool pool(2);
  const Inputs inputs = reader.read(table);
  const Dataset data = reader.encoder.dataset(inputs, pool);
  return {data.field("numbers").numbers, data.field("categories").ids, reader.flags(inputs, pool)};
}

TEST(Features, StandardisesASignedLogarithmOfTheValueOverItsMedianSize) {
  const Table table = Table().add_numbers("x", {-30, 0, 10, 10, 70});
  const double a = -std::numbers::ln2, b = std::log(4.0 / 3), c = std::log(10.0 / 3);
  const double mean = (a + 2 * b + c) / 5;
  const double deviation = std::sqrt((a * a + 2 * b * b + c * c) / 5 - mean * mean);
  std::vector<double> expected{a, 0, b, b, c};
  for (double& value : expected) value = (value - mean) / deviation;
  EXPECT_TRUE(close(encode(fit_all(table), table).numbers, expected, 1e-6));
}

TEST(Features, LearnsNothingFromRowsOutsideTraining) {
  const Table table = Table()
                          .add_numbers("x", {1, 2, 3, 4, 5, 1e9, kMissing})
                          .add_categories("c", {"a", "a", "a", "a", "a", "b", "b"});
  const Reader reader = fit(table, 5);
  ASSERT_EQ(reader.numbers.size(), 1);
  EXPECT_EQ(reader.numbers[0].highest, 5);
  EXPECT_FALSE(reader.numbers[0].has_gaps);
  EXPECT_THAT(reader.unused, ElementsAre("c"));
}

TEST(Features, MarksGapsAndFlagsExtremeNumbers) {
  const Reader reader = fit_all(Table().add_numbers("x", {1, 2, kMissing, 3}));
  const Encoded encoded = encode(reader, Table().add_numbers("x", {3, 4, 3e6, INFINITY, kMissing}));
  const float top = encoded.numbers[0];
  EXPECT_THAT(encoded.numbers, ElementsAre(top, 0, top, 0, top, 0, top, 0, 0, 1));
  EXPECT_THAT(encoded.flags, ElementsAre(0, 0, kExtremeNumber, kExtremeNumber, 0));
}

TEST(Features, AnyNumbersEncodeToFiniteInputs) {
  EXPECT_TRUE(rc::check([](std::vector<double> values, std::int16_t exponent) {
    for (double& value : values) value = std::ldexp(value, exponent % 1100);
    values.insert(values.end(), {0, 1e-320, 1e308});
    const Table table = Table().add_numbers("x", values);
    for (const float input : encode(fit_all(table), table).numbers)
      RC_ASSERT(std::abs(input) <= 12);
  }));
}

TEST(Features, PoolsRareAndUnseenLevels) {
  std::vector<std::string> levels(6, "US");
  levels.insert(levels.end(), 5, "");
  levels.emplace_back("NZ");
  const Reader reader = fit_all(Table().add_categories("c", levels));
  const Encoded encoded = encode(reader, Table().add_categories("c", {"NZ", "", "US", "XX"}));
  EXPECT_THAT(encoded.categories, ElementsAre(0, 2, 1, 0));
  EXPECT_THAT(encoded.flags, ElementsAre(kPooledLevel, 0, 0, kPooledLevel));
}

TEST(Features, KeepsManyLevelsOfMiddlingSizeButNotARowNumber) {
  std::vector<double> campaign(10000);
  for (std::size_t row = 0; row < campaign.size(); ++row)
    campaign[row] = static_cast<double>(row % 200);
  const Table table = Table().add_numbers("campaign", campaign).add_numbers("n", all_rows(10000));
  const Reader reader = fit(table, 10000, {.categorical = {"campaign"}});
  EXPECT_EQ(reader.categories.at(0).levels.size(), 200);
  EXPECT_THAT(reader.unused, ElementsAre("n"));
  EXPECT_THAT(encode(reader, Table().add_categories("campaign", {"1", "1.0", "True"})).categories,
              testing::Each(2));
}

TEST(Features, FlagsAGapWhereTrainingHadNone) {
  EXPECT_THAT(
      encode(fit_all(Table().add_numbers("x", {1, 2})), Table().add_numbers("x", {kMissing})).flags,
      ElementsAre(kMissingNumber));
}

TEST(Features, SummarisesADailySeries) {
  Table table;
  table.add_numbers("s_d1", {1, 0}).add_numbers("s_d2", {0, 0}).add_numbers("s_d3", {4, kMissing});
  table.add_numbers("s_d4", {8, 0}).add_numbers("s_d5", {99, 98}).add_numbers("t_d1", {1, 2});
  const Reader reader = fit(table, 2, {.exclude = {"s_d5"}});
  ASSERT_EQ(reader.series.size(), 1);
  Table summaries;
  reader.series[0].summarize(table, summaries);
  std::vector<double> first;
  for (const Column& column : summaries.columns()) first.push_back(column.numbers()[0]);
  EXPECT_THAT(first, ElementsAre(13, 12, 8, 3, 4));
  EXPECT_EQ(reader.numbers.size(), 4 + 5);
  EXPECT_THAT(reader.number_columns(), ElementsAre("s_d1", "s_d2", "s_d3", "s_d4", "t_d1"));
}

TEST(Features, NamesWhatIsWrong) {
  const Table table = Table().add_numbers("x", {1, 2});
  EXPECT_ERROR(fit_all(Table().add_numbers("x", {1, 1})),
               "no usable feature; constant, a row number, or only rare levels: x");
  EXPECT_ERROR(fit(table, 2, {.exclude = {"z"}}), "no column 'z'");
  EXPECT_ERROR(encode(fit_all(table), Table().add_categories("x", {"many"})), "row 1 has 'many'");
}

TEST(LevelIndex, TellsApartTextsThatDifferInAnyOneByteOrInLength) {
  std::vector<std::string> texts;
  for (std::size_t length = 0; length < 40; ++length) {
    texts.emplace_back(length, '\0');
    for (std::size_t at = 0; at < length; ++at) texts.emplace_back(length, '\0')[at] = '\xff';
  }
  LevelIndex index(texts.size());
  for (std::size_t i = 0; i < texts.size(); i += 2) index.add(texts[i], static_cast<int>(i));
  index.add(texts[0], 7);
  for (int i = 0; i < std::ssize(texts); ++i) {
    ASSERT_EQ(index.find(texts[i]), i % 2 == 0 ? i : LevelIndex::kNone);
    ASSERT_THAT(index.guess(texts[i]), testing::AnyOf(index.find(texts[i]), LevelIndex::kNone));
  }
}

}  // namespace
}  // namespace baleen::test
