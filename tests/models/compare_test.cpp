#include "baleen/eval/compare.hpp"

#include "support/errors.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

TEST(Compare, TellsABetterModelFromAnEqualOne) {
  const Comparison result =
      compare(mixed_table(2000, 1), {.target = "y", .ignore = {"mean"}, .settings = {"depth=1"}},
              {.models = {"tree", "logistic", "tree"}, .folds = 3, .resamples = 200});
  EXPECT_GT(*result.entries[1].estimates.difference[0].low, 0.1);
  EXPECT_EQ(*result.entries[2].estimates.difference[0].high, 0);
  EXPECT_LT(*result.entries[1].estimates.own[0].low, *result.entries[1].estimates.own[0].value);
}

TEST(Compare, NeitherARepeatedUserNorARowNumberLeaks) {
  Random random(1);
  const auto noise = generated(600, [&](int) { return random.normal(); });
  Table table =
      Table().add_categories("user", generated(1200, [](int i) { return message(i / 2); }));
  table.add_numbers("x", generated(1200, [&](int i) { return noise[i / 2]; }))
      .add_numbers("line", all_rows(1200));
  table.add_numbers("y", generated(1200, [](int i) { return i < 400; }));
  const Comparison result = compare(table, {.target = "y", .id = "user", .settings = {"trees=20"}},
                                    {.models = {"forest"}, .resamples = 50});
  EXPECT_NEAR(*result.entries[0].estimates.own[1].value, 0.5, 0.1);
}

TEST(Compare, NamesTheModelOrSettingAtFault) {
  const Table table = mixed_table(100, 1);
  EXPECT_ERROR(compare(table, {.target = "y", .settings = {"speed=3"}}, {{"tree"}}),
               "none of the models has the setting speed=3");
  EXPECT_ERROR(compare(table, {.target = "a"}, {{"forest-regression", "poisson"}}),
               "poisson, on the training rows of a fold");
}

}  // namespace
}  // namespace baleen::test
