#include "baleen/nn/trainer.hpp"
#include "baleen/nn.hpp"
#include "support/errors.hpp"
#include "support/reference.hpp"
#include "support/samples.hpp"

namespace baleen::test {
namespace {

Doubles values_of(const Tensor& x) { return {x.values().begin(), x.values().end()}; }

/// The textbook updates in float64, with the reference's gradients.
std::vector<Doubles> textbook_steps(const Tensor& loss, const Dataset& data, const Optimizer& o,
                                    int steps) {
  const Tensors parameters = parameters_of({loss});
  const Tensors derivatives = gradients(loss, parameters);
  std::vector<Doubles> w, m, v;
  for (const Tensor& each : parameters) {
    w.push_back(values_of(each));
    m.emplace_back(w.back().size());
  }
  v = m;
  for (int t = 1; t <= steps; ++t) {
    Reference reference(data);
    for (std::size_t p = 0; p < w.size(); ++p) reference.set(parameters[p], w[p]);
    double squares = 0;
    for (const Tensor& each : derivatives) squares += reference(sum(square(each)))[0];
    const double scale = o.clip_norm > 0 ? std::min(1.0, o.clip_norm / std::sqrt(squares)) : 1;
    for (std::size_t p = 0; p < w.size(); ++p) {
      for (std::size_t i = 0; i < w[p].size(); ++i) {
        const double g = reference(derivatives[p])[i] * scale;
        if (parameters[p].shape().rank() > 1) w[p][i] *= 1 - o.rate * o.weight_decay;
        m[p][i] = o.beta1 * m[p][i] + (o.adaptive ? 1 - o.beta1 : 1) * g;
        v[p][i] = o.beta2 * v[p][i] + (1 - o.beta2) * g * g;
        const double adam_step = m[p][i] / (1 - std::pow(o.beta1, t)) /
                                 (std::sqrt(v[p][i] / (1 - std::pow(o.beta2, t))) + o.epsilon);
        w[p][i] -= o.rate * (o.adaptive ? adam_step : m[p][i]);
      }
    }
  }
  return w;
}

Tensor sample_loss(const Batch& batch, int width = 13) {
  const WeightSeed seed(1);
  const Tensor embedded = Embedding(kSampleLevels, width)(batch["ids"]);
  const Mlp tower({3 * width + 6, 9, 3}, {.activation = gelu});
  return ziln_loss(tower(concat({embedded, batch["x"]})), batch["y"]);
}

TEST(Trainer, FollowsTheTextbookUpdates) {
  const Dataset data = sample_data(90);
  ThreadPool pool(2);
  for (const Optimizer& optimizer :
       {sgd(0.05), sgd(0.02, 0.9), adam(0.01), adamw(0.01, 0.5),
        Optimizer{.rate = 0.1, .clip_norm = 0.05, .adaptive = false}}) {
    for (const int width : {3, 29}) {  // The wide table is folded into the first layer.
      const Tensor loss = sample_loss(Batch(data), width);
      const std::vector<Doubles> expected = textbook_steps(loss, data, optimizer, 6);
      Trainer trainer(loss, 90, optimizer, pool);
      for (int step = 0; step < 6; ++step) trainer.step(data, all_rows(90));
      for (std::size_t p = 0; p < expected.size(); ++p) {
        EXPECT_TRUE(close(trainer.parameters()[p].values(), expected[p], 2e-5))
            << "parameter " << p;
      }
    }
  }
}

TEST(Trainer, MovesOnlyTheEmbeddingRowsInTheBatch) {
  const Dataset data = Dataset().add_ids("id", {0, 2, 2});
  const Embedding embedding(4, 1);
  ThreadPool pool(1);
  Trainer trainer(mean(exp(embedding(Batch(data)["id"]))), 3, adamw(0.1, 0.1), pool);
  trainer.step(data, Rows{0});
  const Doubles before = values_of(embedding.table);
  trainer.step(data, Rows{1, 2});
  EXPECT_THAT(values_of(embedding.table),
              testing::ElementsAre(before[0], before[1], testing::Lt(before[2]), before[3]));
}

TEST(Trainer, LazyAdamMatchesDenseAdamOnHeldOutRows) {
  constexpr int kLevels = 600;
  Random random(5);
  const std::vector<float> effects = normals(kLevels, random);
  const auto draw = [&](std::size_t rows) {
    std::vector<std::int32_t> ids(rows);
    std::vector<float> y(rows), one_hot(rows * kLevels);
    for (std::size_t row = 0; row < rows; ++row) {
      ids[row] = static_cast<std::int32_t>(std::pow(random.uniform(), 2) * kLevels);
      y[row] = effects[ids[row]] + static_cast<float>(0.5 * random.normal());
      one_hot[row * kLevels + ids[row]] = 1;
    }
    return Dataset().add_ids("id", ids).add_numbers("y", y).add_numbers("hot", one_hot, kLevels);
  };
  const Dataset train = draw(8000), held_out = draw(3000);
  const auto held_out_loss = [&](bool lazy) {
    const Tensor table = filled_parameter({kLevels, 1}, 0);
    const auto loss = [&](const Batch& b) {
      return squared_error(lazy ? gather(table, b["id"]) : matmul(b["hot"], table), b["y"]);
    };
    return fit(loss, train,
               {.epochs = 4, .batch_size = 32, .optimizer = adam(0.01), .validation = &held_out})
        .history.back()
        .validation_loss;
  };
  const double dense = held_out_loss(false);
  EXPECT_LT(dense, 0.4);
  EXPECT_NEAR(held_out_loss(true), dense, 0.02 * dense);
}

TEST(Trainer, ANonFiniteLossThrowsAndLeavesTheWeights) {
  const Dataset data = sample_data(4);
  const Tensor w = parameter({1}, {-1});
  ThreadPool pool(1);
  Trainer trainer(mean(log(w + Batch(data)["y"] * 0)), 4, adam(), pool);
  EXPECT_ERROR(trainer.step(data, all_rows(4)), "lower the learning rate");
  EXPECT_EQ(w.values()[0], -1);
}

TEST(Trainer, NamesBadSettings) {
  const Batch batch(sample_data(4));
  ThreadPool pool(1);
  EXPECT_ERROR(Trainer(sample_loss(batch), 0, adam(), pool), "batch size must be positive");
  EXPECT_ERROR(Trainer(sample_loss(batch), 4, adam(-1), pool), "learning rate must be positive");
  EXPECT_ERROR(Trainer(mean(batch["x"]), 4, adam(), pool), "depends on no parameter");
}

}  // namespace
}  // namespace baleen::test
