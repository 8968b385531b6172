#include "baleen/models/output_policy.hpp"
#include "baleen/models/training/policy_search.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

using Amounts = std::vector<double>;

TEST(Calibration, MatchesAnySignedTotalAndKeepsSigns) {
  Random random(1);
  for (int trial = 0; trial < 200; ++trial) {
    const double centre = 3 * random.normal();
    const Amounts labels = generated(20, [&](int) { return centre + random.normal(); });
    const Amounts amounts =
        generated(20, [&](int i) { return (i % 3 == 0 ? -1 : 1) * random.uniform(); });
    const Calibration fitted = Calibration::matching_total({labels, amounts}, "y");
    EXPECT_NEAR(total(generated(20, [&](int i) { return fitted(amounts[i]); })), total(labels),
                1e-9);
    EXPECT_TRUE(fitted(1) > 0 && fitted(-1) < 0 && fitted(0) == 0);
  }
  EXPECT_EQ(Calibration::matching_total({Amounts{1, 5}, Amounts{1, 1}, Amounts{3, 1}}, "y").factor,
            2);
  EXPECT_ERROR(Calibration::matching_total({Amounts{1, -5}, Amounts{1, 1}}, "y"),
               "cannot calibrate");
}

TEST(Calibration, ALineRisesAndKeepsTheTotalWithinBounds) {
  const Amounts amounts{0, 1, 2, 3}, labels{0, 0, 0, 10};
  Calibration line = Calibration::line({labels, amounts});
  EXPECT_EQ(line, (Calibration{3, 3, -2}));
  line.allow_for_bounds({labels, amounts}, 0, 10);
  EXPECT_NEAR(line.shift, -8.0 / 3, 1e-9);
  EXPECT_EQ(Calibration::line({Amounts{10, 0, 0, 0}, amounts}), (Calibration{1, 1, 1}));
  EXPECT_EQ(Calibration::line({labels, Amounts(4, 1)}), (Calibration{1, 1, 1.5}));
}

TEST(Calibration, TheCautiousShiftIsTheLeastThatLimitsFalsePositives) {
  const Amounts amounts{9, 7, 5, 4, 2, 1, -3}, labels{-1, 3, 0, -1, -1, -1, -1};
  const auto shift_for = [&](double share) {
    Calibration calibration;
    calibration.limit_false_positives({labels, amounts}, share, 8);
    return calibration.shift;
  };
  EXPECT_EQ(shift_for(0.7), 0);
  EXPECT_NEAR(shift_for(0.6), -1, 1e-6);
  EXPECT_NEAR(shift_for(0.4), -4, 1e-6);
  EXPECT_NEAR(shift_for(0.1), -8, 1e-6);
}

TEST(OutputPolicy, FollowsThePapersSteps) {
  OutputPolicy policy{.lowest = -50,
                      .highest = 100,
                      .quantile_share = 0.2,
                      .risk_discount = 0.2,
                      .risk_limit = 0.65,
                      .smallest_size = 1};
  EXPECT_DOUBLE_EQ(policy(500, 10, 0.5), 82 - 0.1 * 72);
  EXPECT_EQ(policy(500, 10, 0.7), 0);
  EXPECT_EQ(policy(0.9, 0.9, 0), 0);
  policy.takes_minimum = true;
  EXPECT_EQ(policy(5, -80, 0.9), -50);
  policy.odds_factor = 4;
  EXPECT_EQ(policy(20, 10, 0.3), 10);
  EXPECT_EQ(policy(20, 10, 1.0 / 3), 0);
}

TEST(OutputPolicy, TheSearchTrustsWhicheverOutputKnowsTheLabel) {
  Random random(1);
  const Amounts labels = generated(500, [&](int) { return 5 + random.normal(); });
  const Amounts noise = generated(500, [&](int) { return 7 + 0.5 * random.normal(); }), safe(500);
  ThreadPool pool(2);
  const OutputPolicy by_mean =
      best_policy(policy_grid(labels), {{labels, labels}, noise, safe}, Calibration::line, pool);
  EXPECT_TRUE(by_mean.quantile_share == 0 && !by_mean.takes_minimum);
  EXPECT_TRUE(
      best_policy(policy_grid(labels), {{labels, noise}, labels, safe}, Calibration::line, pool)
          .takes_minimum);
}

}  // namespace
}  // namespace baleen::test
