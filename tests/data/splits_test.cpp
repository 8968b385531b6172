#include "baleen/data/splits.hpp"

#include <rapidcheck.h>

#include "support/errors.hpp"

namespace baleen {
namespace {

using testing::ElementsAre;

TEST(Folds, HoldOutEachRowOnceInNearlyEqualParts) {
  const Folds folds = Folds::of_rows(103, 5, 1);
  Rows held_out;
  for (int fold = 0; fold < folds.count(); ++fold) {
    const Split split = folds.split(fold);
    EXPECT_THAT(split.held_out.size(), testing::AnyOf(20, 21));
    EXPECT_EQ(split.train.size() + split.held_out.size(), 103);
    held_out.append_range(split.held_out);
  }
  std::ranges::sort(held_out);
  EXPECT_EQ(held_out, all_rows(103));
  EXPECT_NE(folds.split(0).held_out, Folds::of_rows(103, 5, 2).split(0).held_out);
}

TEST(Folds, NeverSeparateTheRowsOfAGroup) {
  EXPECT_TRUE(rc::check([](const std::vector<std::uint8_t>& extra, std::uint64_t seed) {
    std::vector<double> ids{0, 1, 2};
    for (const std::uint8_t id : extra) ids.push_back(id % 20);
    const Split split = Folds::of_groups(Column::of_numbers("id", ids), 3, seed).split(0);
    RC_ASSERT(!split.held_out.empty());
    for (const Row held : split.held_out) {
      for (const Row kept : split.train) RC_ASSERT(ids[held] != ids[kept]);
    }
  }));
}

TEST(Folds, RowsWithoutAnIdAreNotOneGroup) {
  const Column ids = Column::of_numbers("id", std::vector<double>(10, kMissing));
  EXPECT_EQ(Folds::of_groups(ids, 5, 0).split(0).held_out.size(), 2);
  EXPECT_ERROR(Folds::of_groups(Column::of_numbers("id", {1, 1, 2}), 3, 0),
               "3 distinct values of 'id', but there are 2");
}

TEST(TimeSplit, HoldsOutTheLatestRowsAfterAGap) {
  const Column day = Column::of_numbers("day", {9, 1, 2, 3, 4, 5, 6, 7, 9, 10});
  Split split = time_split(day, 0.2, 3);
  EXPECT_THAT(split.held_out, ElementsAre(0, 8, 9));
  EXPECT_THAT(split.train, ElementsAre(1, 2, 3, 4, 5, 6));
  keep_groups_apart(split, Column::of_numbers("id", {1, 1, 2, 3, 4, 5, 6, 7, 8, 3}));
  EXPECT_THAT(split.train, ElementsAre(2, 4, 5, 6));
  EXPECT_ERROR(time_split(day, 0.2, 30), "no row of 'day' lies 30 before 9");
  EXPECT_ERROR(time_split(Column::of_numbers("day", {1, kMissing}), 0.2, 0), "no time in row 2");
}

TEST(Folds, StratifiedOnesSharePayersEvenlyAndKeepGroups) {
  std::vector<double> labels(1000), users(1000);
  for (int row = 0; row < 1000; ++row) labels[row] = row % 50 == 0 ? 9 : 0, users[row] = row % 500;
  const Folds plain = Folds::stratified(labels, 10, 1);
  const Folds grouped = Folds::of_groups(Column::of_numbers("user", users), 10, 1, labels);
  for (int fold = 0; fold < 10; ++fold) {
    for (const Rows& rows : {plain.split(fold).held_out, grouped.split(fold).held_out}) {
      EXPECT_EQ(rows.size(), 100);
      EXPECT_EQ(std::ranges::count(picked<double>(labels, rows), 9), 2);
    }
    const Rows rows = grouped.split(fold).held_out;
    for (int i = 0; i < 50; ++i) EXPECT_EQ(rows[i] + 500, rows[i + 50]);
  }
}

}  // namespace
}  // namespace baleen
