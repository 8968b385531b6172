#include "baleen/classic/smote.hpp"

#include <set>

#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

const Task kSmoteTask{.target = "y"};

std::set<std::string> levels_from(const Table& table, const std::string& name, std::size_t first) {
  std::set<std::string> levels;
  for (std::size_t row = first; row < table.rows(); ++row) levels.insert(table[name].text(row));
  return levels;
}

TEST(Neighbours, AreThoseOfAPlainSearch) {
  Random random(1);
  classic::Points points{7, 2};
  for (int i = 0; i < 333 * 9; ++i)
    points.values.push_back(static_cast<float>(random.below(i % 9 < 7 ? 6 : 3)));
  ThreadPool pool(2);
  const Rows found = classic::nearest_neighbours(points, 2.5, 4, pool);
  for (Row i = 0; i < 333; ++i) {
    Rows others = all_rows(333);
    std::erase(others, i);
    std::ranges::stable_sort(others, {}, [&](Row j) {
      return total(generated(9, [&](int k) {
        return k < 7                          ? std::pow(points[i][k] - points[j][k], 2)
               : points[i][k] == points[j][k] ? 0
                                              : 2.5;
      }));
    });
    ASSERT_TRUE(std::ranges::equal(std::span(others).first(4), std::span(found).subspan(4 * i, 4)))
        << i;
  }
}

TEST(Smote, AddsPayersOnTheLineToANeighbourUntilTheRatioHolds) {
  // Payers lie on two far lines, v = 2u near 0 and v = -u near 100.
  Table table = Table().add_numbers("u", generated(220, [](int i) {
                                      return i < 10 ? i : i < 20 ? 90 + i : 50;
                                    }));
  table.add_numbers("v", generated(220, [](int i) {
                      return i < 10 ? 2 * i : i < 20 ? -90 - i : 0;
                    }));
  table.add_numbers("y", generated(220, [](int i) { return i < 20 ? 5 : 0; }));
  const Table grown = smote_nc(table, kSmoteTask, {.ratio = 0.5});
  ASSERT_EQ(grown.rows(), 300);
  EXPECT_TRUE(close(grown["u"].numbers().first(220), table["u"].numbers(), 0));
  for (std::size_t row = 220; row < 300; ++row) {
    const double u = grown["u"].numbers()[row];
    EXPECT_TRUE((u > 0 && u < 9) || (u > 100 && u < 109)) << u;
    EXPECT_NEAR(grown["v"].numbers()[row], u < 50 ? 2 * u : -u, 1e-9);
    EXPECT_EQ(grown["y"].numbers()[row], 5);
  }
  EXPECT_EQ(smote_nc(table, kSmoteTask, {.ratio = 0.05}).rows(), 220);
}

TEST(Smote, CopiesTheSeedsLevelOrTakesTheNeighboursVote) {
  Table table = Table().add_numbers("x", generated(200, [](int i) { return i % 6; }));
  table.add_categories("c", generated(200, [](int i) { return i == 0 ? "rare" : "usual"; }));
  table.add_numbers("y", generated(200, [](int i) { return i < 6; }));
  EXPECT_THAT(levels_from(smote_nc(table, kSmoteTask), "c", 200),
              testing::ElementsAre("rare", "usual"));
  EXPECT_THAT(levels_from(smote_nc(table, kSmoteTask, {.levels = SmoteLevels::kVote}), "c", 200),
              testing::ElementsAre("usual"));
}

TEST(Smote, AMismatchAddsTheMedianDeviationSquared) {  // T8
  Encoder encoder{std::vector<NumberScale>(3)};
  EXPECT_DOUBLE_EQ(classic::median_deviation({3, 0, {0, 0, 0, 2, 6, 100}}, encoder), 3);
  // The deviation of the payers' x is 4.11, so a mismatch lies between gaps of 4 and of 10.
  for (const double gap : {4.0, 6.0}) {
    Table table = Table().add_numbers("x", generated(99, [&](int i) {
                                        return i == 2 ? gap : i == 3 ? 10 : 0;
                                      }));
    table.add_categories("c", generated(99, [](int i) { return i == 1 ? "b" : "a"; }));
    table.add_numbers("y", generated(99, [](int i) { return i < 4; }));
    const Table grown = smote_nc(table, kSmoteTask, {.neighbours = 1});
    bool first_chose_its_level = false;
    for (std::size_t row = 99; row < grown.rows(); ++row)
      first_chose_its_level |= grown["x"].numbers()[row] > 0 && grown["x"].numbers()[row] < gap;
    EXPECT_EQ(first_chose_its_level, gap == 4);
  }
}

TEST(Smote, IdenticalWhalesKeepTheirOwnCountriesAndLowerK) {  // T8
  Table table = Table().add_numbers("spend", generated(104, [](int i) { return i < 4 ? 500 : i; }));
  table.add_categories("country", generated(104, [](int i) {
                         return i < 2 ? "JP" : i < 4 ? "KR" : "BR";
                       }));
  table.add_numbers("y", generated(104, [](int i) { return i < 4; }));
  for (const SmoteLevels levels : {SmoteLevels::kCopy, SmoteLevels::kVote})
    EXPECT_THAT(levels_from(smote_nc(table, kSmoteTask, {.levels = levels}), "country", 104),
                testing::ElementsAre("JP", "KR"));
  EXPECT_ERROR(smote_nc(table.take(Rows{0, 5, 6, 7}), kSmoteTask),
               "needs two rows of the smaller class");
  EXPECT_ERROR(smote_nc(table.take(Rows{5, 6, 7}), kSmoteTask), "only one class");
}

TEST(Smote, KeepsGapsAndLeavesValidationRowsOut) {
  const Table table = mixed_table(500, 1);
  const Table grown = smote_nc(table, {.target = "y", .validation = all_rows(100)});
  EXPECT_EQ(grown["a"].numbers()[0], table["a"].numbers()[100]);
  const auto added = grown["gappy"].numbers().subspan(400);
  EXPECT_THAT(added, testing::Contains(testing::IsNan()));
  EXPECT_THAT(added, testing::Each(testing::AnyOf(testing::IsNan(), testing::Ge(0))));
}

}  // namespace
}  // namespace baleen::test
