#include "baleen/nn.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

using Numbers = std::vector<double>;

TEST(FactorizationMachine, SumsTheProductsOfAllPairsOfFields) {
  const Dataset data = Dataset().add_numbers("v", {1, 2, 3, 4, 5, 6}, 6);
  const Tensor pairs = factorization_machine(reshape(Batch(data)["v"], {kBatch, 3, 2}));
  EXPECT_THAT(evaluate(pairs, data), testing::ElementsAre(3 + 5 + 15, 8 + 12 + 24));
}

TEST(MixtureOfExperts, GateSharesSumToOneAndBlendTheExperts) {
  const Dataset data = sample_data(5);
  const Tensor x = Batch(data)["x"];
  const MixtureOfExperts mixture(3, {6, 1}, {.output_gain = 0});
  EXPECT_TRUE(close(evaluate(sum(mixture.gate(x), 1), data), Numbers(5, 1), 1e-6));
  float output = 0;
  for (const Tensor& each : parameters_of({mixture(x)})) {
    if (each.shape() == Shape{1}) each.mutable_values()[0] = ++output;
  }
  const Tensor expected = matmul(mixture.gate(x), constant({3, 1}, {1, 2, 3}));
  EXPECT_TRUE(close(evaluate(mixture(x), data), evaluate(expected, data), 1e-6));
}

TEST(WeightSeed, ChoosesTheStartingWeights) {
  const auto first_weight = [](std::uint64_t seed) {
    const WeightSeed scope(seed);
    return Linear(2, 2).weights.values()[0];
  };
  EXPECT_EQ(first_weight(1), first_weight(1));
  EXPECT_NE(first_weight(1), first_weight(2));
}

TEST(Losses, MatchHandWorkedValues) {
  const Tensor logits = constant({1, 2}, {0, std::log(3.0F)});
  const Tensor halves = constant({1, 2}, {0.5, 0.5});
  EXPECT_NEAR(evaluate(cross_entropy(logits, halves))[0], -0.5 * std::log(3.0 / 16), 1e-6);
  EXPECT_NEAR(evaluate(kl_divergence(logits, halves))[0], 0.5 * std::log(4.0 / 3), 1e-6);
  EXPECT_NEAR(evaluate(kl_divergence(logits, constant({1, 2}, {0, 1})))[0], std::log(4.0 / 3),
              1e-6);
  EXPECT_NEAR(evaluate(binary_cross_entropy(logits, constant({2}, {1, 0})))[0], 0.5 * std::log(8.0),
              1e-6);
  EXPECT_NEAR(evaluate(squared_error(halves, constant({2}, {1.5, 3.5})))[0], 5, 1e-6);
  const Tensor masked = constant({3}, {0, 0, -INFINITY}), first = constant({3}, {1, 0, 0});
  EXPECT_NEAR(evaluate(cross_entropy(masked, first) + kl_divergence(masked, first))[0],
              std::log(4.0), 1e-6);
  const Tensor outputs = constant({2, 3}, {0.5, 1, 0.3F, 0.5, 1, 0.3F});
  EXPECT_NEAR(evaluate(ziln_loss(outputs, constant({2}, {0, 10})))[0], (0.9740770 + 4.7004576) / 2,
              1e-6);
  EXPECT_ERROR(squared_error(outputs, constant({3}, {1, 2, 3})), "the target is [3]");
  EXPECT_ERROR(ziln_loss(halves, halves), "expected three outputs");
}

TEST(Ziln, TheFormulaOnTensorsGivesEachRowItsOwnLoss) {
  const Dataset data = Dataset().add_numbers("y", {0, 10});
  const Tensor y = Batch(data)["y"];
  const auto losses = math::ziln<Tensor>(y * 0 + 0.5, 1, math::softplus(0.3), y);
  EXPECT_TRUE(close(evaluate(losses, data), Numbers{0.9740770, 4.7004576}, 1e-6));
}

TEST(Ziln, TheMeanIsBoundedWhereFloat32WouldOverflow) {  // T1
  EXPECT_NEAR(evaluate(ziln_mean(constant({3}, {0, 2, 14}), 5000))[0], 2500, 0.01);
  EXPECT_NEAR(evaluate(ziln_mean(constant({3}, {0, 2, 6}), 5000))[0], 2500, 0.01);
}

TEST(Ziln, ANonPayerSendsNoGradientToMuOrSigma) {  // T2
  const Tensor outputs = parameter({3}, {0, 0, 0.5});
  EXPECT_THAT(evaluate(gradients(ziln_loss(outputs, 0), {outputs})[0]),
              testing::ElementsAre(0.5, 0, 0));
}

TEST(Ziln, SigmaDoesNotCollapseWhenEveryPayerPaysOnePrice) {  // T2
  const Dataset data = Dataset().add_numbers("y", {0, 4.99F, 0, 4.99F});
  const Tensor outputs = parameter({3}, {0, 0, 0});
  fit([&](const Batch& b) { return ziln_loss(broadcast(outputs, {kBatch, 3}), b["y"]); }, data,
      {.epochs = 2000, .optimizer = adam(0.05), .schedule = cosine_decay()});
  EXPECT_NEAR(evaluate(ziln_mean(outputs, 100))[0], 4.99 / 2, 0.02);
  EXPECT_LT(evaluate(ziln_loss(outputs, 9.99))[0], 100);
}

}  // namespace
}  // namespace baleen::test
