#include "baleen/data/table.hpp"

#include "baleen/data/synthetic_game.hpp"
#include "support/errors.hpp"

namespace baleen {
namespace {

using testing::ElementsAre;

TEST(Table, HoldsNumbersCategoriesAndGaps) {
  Table table;
  table.add_numbers("age", {30, kMissing, 41}).add_categories("country", {"US", "", "US"});
  EXPECT_THAT(table["country"].codes(), ElementsAre(0, 1, 0));
  const Table part = table.take(Rows{1, 2});
  EXPECT_EQ(part["age"].text(0), "");
  EXPECT_EQ(part["age"].text(1), "41");
  EXPECT_THAT(part["country"].levels(), ElementsAre("", "US"));
}

TEST(Table, NumbersBecomeCategoriesWithoutLosingDigits) {
  const Column ids = Column::of_numbers("id", {16777217, 0.1, 1e6, -0.0, 0});
  EXPECT_THAT(ids.as_categories().levels(), ElementsAre("16777217", "0.1", "1000000", "0"));
  EXPECT_ERROR(Column::of_numbers("id", {1e17}).as_categories(), "give the column as text");
}

TEST(Table, ThousandsOfLevelsKeepTheirCodes) {
  Column column = Column::of_categories("id");
  for (int row = 0; row < 15000; ++row) column.append(std::to_string(row % 5000));
  EXPECT_EQ(column.levels().size(), 5000);
  for (int row = 0; row < 15000; ++row) ASSERT_EQ(column.codes()[row], row % 5000);
}

TEST(Table, CopiesOfAColumnShareValuesUntilOneChanges) {
  const Column first = Column::of_numbers("age", {30, 41});
  Column second = first;
  EXPECT_EQ(second.numbers().data(), first.numbers().data());
  second.append(second);
  EXPECT_THAT(first.numbers(), ElementsAre(30, 41));
  EXPECT_THAT(second.numbers(), ElementsAre(30, 41, 30, 41));
}

TEST(Table, NamesWhatIsWrong) {
  Table table;
  table.add_categories("ltv", {"1.5", "", "free"});
  EXPECT_ERROR(table["ltv"].numbers(), "row 3 has 'free'");
  EXPECT_ERROR(table["spend"], "no column 'spend'; it has: ltv");
  EXPECT_ERROR(table.add_numbers("ltv", {1, 2, 3}), "two columns named 'ltv'");
  EXPECT_ERROR(table.add_numbers("x", {1}), "has 1 rows, but the table has 3");
  EXPECT_ERROR(table.take(Rows{3}), "outside a table");
}

TEST(SyntheticGame, HasFewPayersAndWhalesWithMuchOfTheRevenue) {
  const Table game = synthetic_game(20000, 1);
  std::vector<double> ltv(game["ltv"].numbers().begin(), game["ltv"].numbers().end());
  std::ranges::sort(ltv, std::greater());
  EXPECT_GT(ltv[1000], 0);
  EXPECT_EQ(ltv[2800], 0);
  EXPECT_GT(std::accumulate(ltv.begin(), ltv.begin() + 140, 0.0),
            0.5 * std::accumulate(ltv.begin(), ltv.end(), 0.0));
  EXPECT_EQ(synthetic_game(50, 1)["minutes"].text(49), game["minutes"].text(49));
}

}  // namespace
}  // namespace baleen
