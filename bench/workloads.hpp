#pragma once

// The networks and synthetic data of the train_step benchmarks. peers/ holds the same in JAX and
// PyTorch.

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "baleen/nn/attention.hpp"
#include "baleen/nn/convolution.hpp"
#include "baleen/nn/embedding.hpp"
#include "baleen/nn/layers.hpp"
#include "baleen/nn/losses.hpp"
#include "baleen/nn/recurrent.hpp"

namespace baleen::bench {

/// 24 fields: eight each of 10, 200 and 2,000 levels.
inline std::vector<int> field_levels() {
  std::vector<int> levels;
  for (const int count : {10, 200, 2000}) levels.insert(levels.end(), 8, count);
  return levels;
}

/// Skewed ids, normal numbers, and 12% payers with log-normal spend.
inline Dataset synthetic_users(std::size_t rows, const std::vector<int>& levels, int dense_width) {
  Random random(1);
  Ids ids;
  Floats dense(rows * dense_width);
  Floats ltv(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (const int count : levels) {
      ids.push_back(static_cast<std::int32_t>(std::pow(random.uniform(), 3) * count));
    }
    if (random.uniform() < 0.12) ltv[row] = static_cast<float>(std::exp(1 + 1.5 * random.normal()));
  }
  for (float& value : dense) value = static_cast<float>(random.normal());
  Dataset data;
  data.add_ids("fields", std::move(ids), static_cast<int>(levels.size()));
  data.add_numbers("dense", std::move(dense), dense_width);
  data.add_numbers("ltv", std::move(ltv));
  return data;
}

/// ExpLTV at the paper's sizes: a DeepFM encoder and six heads of 8, the last with two outputs.
struct SmallNetwork {
  SmallNetwork(const Tensor& ids, const Tensor& dense, const std::vector<int>& levels) {
    const Tensor fields = FieldEmbeddings(levels, 8)(ids);
    const Tensor deep = relu(Linear(232, 32)(concat({flatten(fields), dense})));
    const Tensor hidden = relu(Linear(40, 48)(concat({deep, factorization_machine(fields)})));
    const Tensor heads = reshape(concat({hidden, slice(hidden, 40, 48)}), {kBatch, 7, 8});
    out = sum(heads * normal_parameter({7, 8}, 0.05), -1) + filled_parameter({7}, 0);
    gate = softmax(slice(out, 5, 7));
    mu = sum(gate * slice(out, 1, 3), -1, true);
    sigma = sum(gate * softplus(slice(out, 3, 5)), -1, true) + 1e-3;
  }

  Tensor out, gate, mu, sigma;
};

inline Tensor small_loss(const Batch& batch) {
  const auto [out, gate, mu, sigma] = SmallNetwork(batch["fields"], batch["dense"], field_levels());
  const Tensor y = batch["ltv"];
  const Tensor detection = math::joint_kl(column(out, 0), column(out, 5) - column(out, 6),
                                          math::whale_target<Tensor>(y, 50));
  return mean(detection + 15 * math::ziln(column(out, 0), mu, sigma, y));
}

/// A ZILN perceptron with 492 inputs.
template <int... kHidden>
Tensor perceptron_loss(const Batch& batch) {
  const Tensor fields = FieldEmbeddings(field_levels(), 16)(batch["fields"]);
  const Mlp tower({492, kHidden..., 3});
  return ziln_loss(tower(concat({flatten(fields), batch["dense"]})), batch["ltv"]);
}

/// Seven days of 64 numbers through four dilated convolutions and, beside them, two Transformer
/// blocks, all 192 wide. The loss has four terms, one of them over the whole batch.
inline Tensor sequence_loss(const Batch& batch) {
  constexpr int kWidth = 192;
  const Sequence days(Linear(64, kWidth)(reshape(batch["dense"], {kBatch, 7, 64})));
  Sequence convolved = days;
  for (const int dilation : {1, 2, 4, 8}) {
    const Sequence change = Conv1d(kWidth, kWidth, {.dilation = dilation})(convolved);
    convolved = days.with(convolved.values() + gelu(change.values()));
  }
  const Sequence attended = TransformerBlock(kWidth)(TransformerBlock(kWidth)(days));
  const Tensor fields = flatten(FieldEmbeddings(field_levels(), 8)(batch["fields"]));
  const Mlp head({3 * kWidth, kWidth, 3}, {.activation = gelu});
  const Tensor out = head(concat({mean_pool(convolved), mean_pool(attended), fields}));

  const Tensor y = log1p(batch["ltv"]);
  const Tensor error = column(out, 0) - y;
  const Tensor side = mean(math::pinball<Tensor>(column(out, 1), y, 0.2)) +
                      binary_cross_entropy(column(out, 2), y <= 0);
  return mean(where(error, 2, 1) * square(error)) + 0.35 * side +
         20 * pearson_loss(column(out, 0), y);
}

/// 28 days of 8 numbers through two bidirectional GRU layers of 64 and attention pooling.
inline Tensor recurrent_loss(const Batch& batch) {
  const Sequence days(reshape(batch["dense"], {kBatch, 28, 8}));
  const Sequence states = Bidirectional<Gru>(128, 64)(Bidirectional<Gru>(8, 64)(days));
  const Tensor fields = flatten(FieldEmbeddings(field_levels(), 8)(batch["fields"]));
  return ziln_loss(Mlp({320, 64, 3})(concat({AttentionPool(128)(states), fields})), batch["ltv"]);
}

struct Workload {
  std::string name;
  Tensor (*loss)(const Batch&);
  int batch_size;
  int dense_width;
  /// How many independent models train at once.
  int models = 1;
  /// In one timed epoch.
  int most_gpu_steps = 1024;
};

inline std::vector<Workload> workloads() {
  return {{"small", small_loss, 128, 40},
          {"small-8k", small_loss, 8192, 40},
          {"small-1", small_loss, 1, 40},
          {"small-33", small_loss, 33, 40},
          {"wide", perceptron_loss<256, 128, 64>, 1024, 108},
          {"width-7", perceptron_loss<7, 7>, 1024, 108},
          {"width-50", perceptron_loss<50, 50>, 1024, 108},
          {"width-300", perceptron_loss<300, 300>, 1024, 108},
          {"sequence", sequence_loss, 512, 7 * 64, 1, 128},
          {"recurrent", recurrent_loss, 256, 28 * 8, 1, 32},
          {"population", small_loss, 128, 40, 128}};
}

}  // namespace baleen::bench
