#include "baleen/core/dataset.hpp"

#include "support/errors.hpp"

namespace baleen {
namespace {

TEST(Dataset, KeepsRowsAndTheLargestIdOfEachColumn) {
  Dataset data;
  data.add_numbers("x", {1, 2}).add_ids("ids", {3, 0, 1, 7}, 2);
  EXPECT_EQ(data.rows(), 2);
  EXPECT_THAT(data.field("ids").largest_ids, testing::ElementsAre(3, 7));
  EXPECT_FALSE(data.field("x").holds_ids());
}

TEST(Dataset, NamesWhatIsWrongAndStaysUnchanged) {
  Dataset data;
  data.add_numbers("x", {1, 2});
  EXPECT_ERROR(data.add_numbers("x", {1, 2}), "already has a field 'x'");
  EXPECT_ERROR(data.add_numbers("y", {1, 2, 3}), "has 3 rows, but the data set has 2");
  EXPECT_ERROR(data.add_numbers("y", {1, 2, 3}, 2), "rows of width 2");
  EXPECT_ERROR(data.add_numbers("y", {1, NAN}), "not finite in row 2");
  EXPECT_ERROR(data.add_ids("y", {-1, 0}), "negative id");
  EXPECT_ERROR(data.field("y"), "no field 'y'; it has: x");
}

}  // namespace
}  // namespace baleen
