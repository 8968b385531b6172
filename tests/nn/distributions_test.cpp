#include <gmock/gmock.h>

#include "baleen/nn.hpp"
#include "support/samples.hpp"
#include "support/tables.hpp"

namespace baleen::test {
namespace {

/// `x` with its noise on.
std::vector<float> in_training(const Tensor& x, std::size_t rows) {
  ThreadPool pool(1);
  Executor executor({x}, static_cast<int>(rows), pool, {.training = true});
  executor.run(sample_data(rows), all_rows(rows));
  std::vector<float> values(rows * x.shape().size());
  executor.copy_output(0, values.data());
  return values;
}

Tensor each_row(const std::vector<float>& values) {
  return graph::spread(constant({static_cast<int>(values.size())}, values));
}

TEST(LogisticMixture, ItsDensityAddsUpToTheChanceOfPayingAndGivesItsMean) {
  constexpr double kStep = 0.01;
  const std::vector<float> y =
      generated(9000, [](int i) { return static_cast<float>(std::exp(kStep * i - 15)); });
  const Dataset data = Dataset().add_numbers("y", y);
  const LogisticMixture mixture{each_row({0, 1, -3}), each_row({0, 2, 1}),
                                each_row({0.05F, 0.3F, 0.8F})};
  const std::vector<float> errors = evaluate(mixture.errors(each_row({0}), Batch(data)["y"]), data);
  double mass = 0, mean = 0;
  for (std::size_t i = 0; i < y.size(); ++i) {
    const double share = std::exp(-double{errors[i]}) * y[i] * kStep;
    mass += share, mean += share * y[i];
  }
  EXPECT_NEAR(mass, 0.5, 1e-4);
  EXPECT_NEAR(evaluate(mixture.payer_mean(), data)[0], mean / mass, 1e-3);
  EXPECT_NEAR(evaluate(mixture.errors(each_row({0}), each_row({-3})), data)[0], std::log(2), 1e-6);
}

TEST(LabelBuckets, LearnEachGroupsMeanOfSignedLabelsAtStorePrices) {
  const std::vector<std::vector<float>> groups{{0, 0, 0, 0.99F, -20},
                                               {4.99F, 4.99F, 4.99F, 0, 300}};
  const std::vector<float> y = generated(1000, [&](int i) { return groups[i % 2][i / 2 % 5]; });
  std::vector<double> nonzero(y.begin(), y.end());
  std::erase(nonzero, 0);
  std::ranges::sort(nonzero);
  const Dataset data =
      Dataset().add_numbers("y", y).add_ids("group", generated(1000, [](int i) { return i % 2; }));
  const LabelBuckets buckets(nonzero, y.size());
  const Tensor outputs = Embedding(2, LabelBuckets::kOutputs, 0)(Batch(data)["group"]);
  EXPECT_NEAR(evaluate(buckets.pay_probability(outputs), data)[0], 0.5, 1e-4);
  fit([&](const Batch& b) { return mean(buckets.errors(outputs, b["y"])); }, data,
      {.epochs = 1500,
       .batch_size = 1000,
       .optimizer = {.rate = 0.3, .beta2 = 0.9},
       .schedule = cosine_decay(),
       .threads = 1});
  const std::vector<float> means = evaluate(buckets.mean(outputs), data),
                           modes = evaluate(buckets.likeliest(outputs), data);
  EXPECT_NEAR(means[0], -3.802, 0.1);
  EXPECT_NEAR(means[1], 62.994, 0.5);
  EXPECT_EQ(modes[0], 0);
  EXPECT_NEAR(modes[1], 4.99, 0.05);
}

TEST(Gumbel, DrawsEachClassAtItsChance) {
  const std::vector<float> draws =
      in_training(one_hot_max(gumbel_softmax(log(each_row({0.1F, 0.6F, 0.3F})))), 20000);
  std::vector<double> shares(3);
  for (std::size_t i = 0; i < draws.size(); ++i) shares[i % 3] += draws[i] / 20000.0;
  EXPECT_TRUE(close(shares, std::vector{0.1, 0.6, 0.3}, 0.01));
  EXPECT_THAT(evaluate(one_hot_max(each_row({1, 5, 5, -2})), sample_data(1)),
              testing::ElementsAre(0, 1, 0, 0));
}

TEST(Noise, HasTheGivenMeanAndVarianceOnlyInTraining) {
  const Tensor x = with_noise(each_row({3}), std::log(4));
  double mean = 0, variance = 0;
  for (const float value : in_training(x, 50000))
    mean += value / 50000.0, variance += std::pow(value - 3, 2) / 50000;
  EXPECT_NEAR(mean, 3, 0.03);
  EXPECT_NEAR(variance, 4, 0.1);
  EXPECT_EQ(evaluate(x, sample_data(1))[0], 3);
}

TEST(BatchLosses, GiveHandComputedValues) {
  const Dataset data = Dataset().add_numbers("a", {1, 2, 3, 6}).add_numbers("b", {1, 0, 2, 1});
  const Tensor a = Batch(data)["a"], b = Batch(data)["b"];
  EXPECT_NEAR(evaluate(pearson_loss(a, b), data)[0], 1 - 1 / std::sqrt(28), 1e-6);
  EXPECT_EQ(evaluate(pearson_loss(a, b * 0), data)[0], 1);
  // Only the row of rank 0 pays 1 more for the first logit.
  EXPECT_NEAR(evaluate(ordinal_loss(each_row({1, 0}), b), data)[0],
              std::log(1 + std::exp(-1)) + 0.25 + std::log(2), 1e-6);
  EXPECT_EQ(evaluate(load_imbalance(concat({a < 3, a >= 3})), data)[0], 0);
  EXPECT_EQ(evaluate(load_imbalance(concat({a < 9, a >= 9})), data)[0], 1);
}

}  // namespace
}  // namespace baleen::test
