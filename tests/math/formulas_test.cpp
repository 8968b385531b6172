#include <gtest/gtest.h>

#include "baleen/math/focal_odds.hpp"
#include "baleen/math/losses.hpp"
#include "baleen/math/update.hpp"

namespace baleen::math {
namespace {

TEST(Activations, MatchPublishedValues) {
  EXPECT_NEAR(sigmoid(0.5), 0.6224593, 1e-7);
  EXPECT_NEAR(softplus(0.3), 0.8543552, 1e-7);
  EXPECT_NEAR(gelu(1.0), 0.8413447, 1e-7);
  EXPECT_NEAR(silu(-1.0), -0.2689414, 1e-7);
  EXPECT_NEAR(elu(-1.0), -0.6321206, 1e-7);
  EXPECT_EQ(leaky_relu(-2.0, 0.25), -0.5);
  EXPECT_EQ(log_sigmoid(-1000.0), -1000);
  EXPECT_TRUE(std::isnan(relu(std::nan(""))));
}

TEST(Ziln, MatchesTheReferenceImplementationsCheckValues) {
  const double sigma = softplus(0.3);
  EXPECT_NEAR(ziln(0.5, 1.0, sigma, 0.0), 0.9740770, 1e-7);
  EXPECT_NEAR(ziln(0.5, 1.0, sigma, 10.0), 4.7004576, 1e-7);
  EXPECT_NEAR(ziln_mean(sigmoid(0.5), 1.0, sigma, 1e9), 2.4372844, 1e-7);
}

TEST(Ziln, IsFiniteAtZeroAndCountsANegativeLabelAsZero) {  // T2
  EXPECT_NEAR(ziln(0.0, 0.0, 1.0, 0.0), 0.693147, 1e-6);
  EXPECT_NEAR(ziln(0.0, 0.0, 1.0, 1.0), 1.612086, 1e-6);
  EXPECT_NEAR(ziln_mean(0.5, 0.0, 1.0, 1e9), 0.824361, 1e-6);
  EXPECT_EQ(ziln(0.0, 0.0, 1.0, -5.0), ziln(0.0, 0.0, 1.0, 0.0));
}

TEST(JointKl, EqualsThePlainFormulaAndStaysFiniteAtTheEnds) {
  const double q = sigmoid(0.4) * sigmoid(-1.3);
  const double t = whale_target(30.0, 50.0);
  EXPECT_NEAR(t, 1 - std::exp(-0.6), 1e-15);
  EXPECT_NEAR(joint_kl(0.4, -1.3, t), t * std::log(t / q) + (1 - t) * std::log((1 - t) / (1 - q)),
              1e-12);
  EXPECT_NEAR(joint_kl(100.0, 100.0, 0.0), 100 - std::log(2.0), 1e-9);
  EXPECT_NEAR(joint_kl(-100.0, -100.0, 1.0), 200, 1e-9);
}

TEST(GammaDeviance, IsSmallestAtThePayersMean) {
  const auto total = [](double mean) {
    double sum = 0;
    for (const double y : {0.0, -3.0, 1.0, 2.0, 300.0})
      sum += payer_gamma_deviance(std::log(mean), y);
    return sum;
  };
  EXPECT_LT(total(101), total(100));
  EXPECT_LT(total(101), total(102));
}

TEST(Losses, GiveHandComputedValues) {
  EXPECT_DOUBLE_EQ(huber(1.0, 1.5, 2.0), 0.125);
  EXPECT_DOUBLE_EQ(huber(1.0, -4.0, 2.0), 8);
  EXPECT_NEAR(log_cosh(1.0, 2.5), std::log(std::cosh(1.5)), 1e-12);
  EXPECT_NEAR(log_cosh(0.0, 1e4), 1e4 - std::log(2), 1e-9);
  EXPECT_DOUBLE_EQ(pinball(1.0, 11.0, 0.2), 2);
  EXPECT_DOUBLE_EQ(pinball(11.0, 1.0, 0.2), 8);
  EXPECT_DOUBLE_EQ(awmse(1.0, -5.0, 10.0), 3.5 * 36);
  EXPECT_NEAR(tweedie(std::log(4), 3.0, 1.5), 3 + 4, 1e-12);
  EXPECT_NEAR(weighted_cross_entropy(std::log(3), 1.0, 5.0), -5 * std::log(0.75), 1e-12);
  EXPECT_NEAR(focal(std::log(3), 0.0, 2.0), -0.75 * 0.75 * std::log(0.25), 1e-12);
  // At even odds, a loss has the chance 1/2, and zero and a gain 1/4 each.
  const auto signed_loss = [](double y) { return signed_ziln(0.0, 0.0, 1.0, 0.0, 0.0, 1.0, y); };
  EXPECT_NEAR(signed_loss(-1), 1.612086, 1e-6);
  EXPECT_NEAR(signed_loss(0), std::log(4), 1e-12);
  EXPECT_NEAR(signed_loss(1), 1.612086 + std::log(2), 1e-6);
}

TEST(Focal, ItsMinimiserGivesBackTheTrueChance) {
  for (const double logit : {-5.0, -1.0, 0.0, 2.0}) {
    const double chance = sigmoid(focal_log_odds(logit, 1.5));
    const double best = focal(logit, chance, 1.5);
    EXPECT_LT(best, focal(logit - 1e-3, chance, 1.5));
    EXPECT_LT(best, focal(logit + 1e-3, chance, 1.5));
  }
}

TEST(Update, CatchingUpEqualsStepsWithAZeroGradient) {
  for (const bool adaptive : {true, false}) {
    const UpdateRule rule{adaptive, 0.01F, 0.9F, 0.999F, 1e-12F, 0, 1};
    Weight<double> stepped{1, 0.3, 0.2};
    Weight<double> caught_up = stepped;
    for (int step = 0; step < 25; ++step) update(rule, 0.0, stepped);
    catch_up(rule, lag_of(rule, 25), caught_up);
    EXPECT_NEAR(caught_up.value, stepped.value, 1e-7);
    EXPECT_NEAR(caught_up.mean, stepped.mean, 1e-7);
    EXPECT_NEAR(caught_up.root, stepped.root, 1e-7);
  }
}

}  // namespace
}  // namespace baleen::math
