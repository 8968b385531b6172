#include "baleen/core/random.hpp"

#include <gmock/gmock.h>

#include "baleen/core/rows.hpp"

namespace baleen {
namespace {

TEST(Random, SeedAndStreamChooseTheSequence) {
  EXPECT_EQ(Random(7, 1).bits(), Random(7, 1).bits());
  EXPECT_NE(Random(7, 1).bits(), Random(7, 2).bits());
  EXPECT_NE(Random(7, 1).bits(), Random(8, 0).bits());
}

TEST(Random, NormalDrawsHaveTheStandardMomentsAndTail) {
  Random random(1);
  constexpr int kDraws = 200000;
  double sum = 0, squares = 0, beyond = 0;
  for (int i = 0; i < kDraws; ++i) {
    const double x = random.normal();
    sum += x;
    squares += x * x;
    beyond += x > 1.959964 ? 1 : 0;
  }
  EXPECT_NEAR(sum / kDraws, 0, 0.01);
  EXPECT_NEAR(squares / kDraws, 1, 0.01);
  EXPECT_NEAR(beyond / kDraws, 0.025, 0.002);
}

TEST(Random, ShuffleSendsAnItemToEveryPlaceEquallyOften) {
  Random random(2);
  std::vector<double> share(4);
  for (int i = 0; i < 20000; ++i) {
    Rows rows = all_rows(4);
    random.shuffle(rows);
    share[rows[0]] += 1.0 / 20000;
  }
  EXPECT_THAT(share, testing::Each(testing::DoubleNear(0.25, 0.01)));
}

}  // namespace
}  // namespace baleen
