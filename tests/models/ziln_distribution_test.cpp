#include "baleen/models/ziln_distribution.hpp"

#include <random>

#include "support/errors.hpp"

namespace baleen {
namespace {

TEST(NormalQuantile, MatchesPublishedValues) {
  EXPECT_NEAR(normal_quantile(0.975), 1.959963985, 1e-9);
  EXPECT_NEAR(normal_quantile(0.5), 0, 1e-12);
  EXPECT_NEAR(normal_quantile(1e-10), -6.361340902, 1e-8);
}

TEST(ZilnDistribution, GivesAUsersQuantiles) {  // T4
  const Ziln user{0.2, std::numbers::ln10, 1};
  EXPECT_EQ(user.quantile(0.5), 0);
  EXPECT_NEAR(user.quantile(0.9), 10, 1e-9);
  EXPECT_NEAR(user.quantile(0.995), 10 * std::exp(1.959963985), 1e-6);
  EXPECT_EQ((Ziln{0, 1, 1}.quantile(0.99)), 0);
  EXPECT_ERROR(user.quantile(90), "between 0 and 1");
}

TEST(ZilnDistribution, ACohortsIntervalCoversItsTotalAsOftenAsItSays) {  // T4
  const CohortTotal total =
      cohort_total(std::vector<Ziln>(5000, {0.2, std::numbers::ln10, 1}), 0.8);
  EXPECT_NEAR(total.mean, 16487, 0.5);
  std::mt19937 engine(1);
  std::lognormal_distribution<double> amount(std::numbers::ln10, 1);
  int covered = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    double sum = 0;
    for (int payers = std::binomial_distribution(5000, 0.2)(engine); payers > 0; --payers)
      sum += amount(engine);
    covered += total.low <= sum && sum <= total.high ? 1 : 0;
  }
  EXPECT_NEAR(covered / 2000.0, 0.8, 0.035);
}

}  // namespace
}  // namespace baleen
