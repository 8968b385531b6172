#include "baleen/nn.hpp"
#include "support/errors.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

struct Network {
  WeightSeed seed{2};
  Embedding embedding{kSampleLevels, 4};
  Mlp tower{{18, 150, 130, 1}, {.dropout = 0.1}};

  Tensor operator()(const Batch& b) const {
    return squared_error(tower(concat({embedding(b["ids"]), b["x"]})), b["y"]);
  }
};

TEST(Fit, RecoversALinearRule) {
  const Dataset data = sample_data(500);
  const Tensor truth = constant({6, 1}, {1, -2, 0, 0.5, 3, -1});
  const Linear line(6, 1);
  fit([&](const Batch& b) { return squared_error(line(b["x"]), matmul(b["x"], truth) + 4); }, data,
      {.epochs = 60, .batch_size = 33, .optimizer = adam(0.05), .schedule = cosine_decay()});
  EXPECT_TRUE(close(line.weights.values(), truth.values(), 1e-3));
  EXPECT_NEAR(line.bias.values()[0], 4, 1e-2);
}

TEST(Fit, StopsEarlyAndRestoresTheBestWeights) {
  const Dataset train = sample_data(200, 1), held_out = sample_data(300, 2);
  const Network network;
  const FitReport report = fit(
      network, train, {.epochs = 300, .batch_size = 20, .validation = &held_out, .patience = 4});
  ASSERT_EQ(report.history.size(), report.best_epoch + 4);
  const double best = report.history[report.best_epoch - 1].validation_loss;
  for (const Epoch& epoch : report.history) EXPECT_GE(epoch.validation_loss, best);
  EXPECT_FLOAT_EQ(evaluate(network(Batch(held_out)), held_out)[0], static_cast<float>(best));
}

TEST(Fit, TheProgressCallbackCancelsInsideAnEpoch) {
  std::vector<Progress> seen;
  const auto cancel_in_second_epoch = [&](const Progress& progress) {
    seen.push_back(progress);
    return progress.epoch < 2;
  };
  const FitReport report =
      fit(Network(), sample_data(200), {.batch_size = 1, .progress = cancel_in_second_epoch});
  EXPECT_TRUE(report.cancelled);
  EXPECT_EQ(report.history.size(), 1);
  EXPECT_LT(seen.back().done, 0.5);
}

TEST(Fit, OneSeedGivesTheSameWeightsOnAnyNumberOfThreads) {  // T19
  const Dataset data = sample_data(1500);
  const auto weights_after = [&](int threads, std::uint64_t seed) {
    const Network network;
    fit(network, data,
        {.epochs = 2,
         .batch_size = 700,
         .optimizer = {.clip_norm = 0.1},
         .seed = seed,
         .threads = threads});
    std::vector<float> all;
    for (const Tensor& each : parameters_of({network(Batch(data))})) {
      all.append_range(each.values());
    }
    return all;
  };
  const std::vector<float> serial = weights_after(1, 7);
  EXPECT_EQ(weights_after(2, 7), serial);
  EXPECT_EQ(weights_after(5, 7), serial);
  EXPECT_NE(weights_after(1, 8), serial);
}

TEST(Fit, RefusesEmptyData) {
  const Dataset empty = sample_data(0);
  EXPECT_ERROR(fit(Network(), empty), "no training rows");
  EXPECT_ERROR(fit(Network(), sample_data(5), {.validation = &empty}),
               "validation set has no rows");
}

TEST(Schedules, HaveTheirStatedShapes) {
  EXPECT_DOUBLE_EQ(cosine_decay(0.2)(0.5), 0.6);
  EXPECT_DOUBLE_EQ(cosine_decay(0.2)(1), 0.2);
  EXPECT_DOUBLE_EQ(step_decay(0.25, 0.5)(0.6), 0.25);
  EXPECT_DOUBLE_EQ(warm_up(0.2)(0.05), 0.25);
  EXPECT_NEAR(warm_up(0.2, cosine_decay())(0.6), 0.5, 1e-12);
}

}  // namespace
}  // namespace baleen::test
