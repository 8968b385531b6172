#pragma once

// What is to be trained, and what came of it.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <vector>

#include "baleen/core/checkpoint.hpp"
#include "baleen/nn/optimizer.hpp"
#include "baleen/nn/schedules.hpp"
#include "baleen/tensor/evaluate.hpp"

namespace baleen {

class Device;

struct Epoch {
  double loss = 0;
  /// NaN without validation rows.
  double validation_loss = std::numeric_limits<double>::quiet_NaN();
};

struct Progress {
  /// Counted from 1.
  int epoch = 0;
  int epochs = 0;
  /// The share of this epoch that is done; 1 once it has been validated.
  double done = 0;
  Epoch losses;
};

struct FitOptions {
  int epochs = 20;
  int batch_size = 256;
  Optimizer optimizer{};
  Schedule schedule = constant_rate();
  /// With validation rows, training stops after `patience` epochs without a better loss on them,
  /// and ends with the weights of the best epoch.
  const Dataset* validation = nullptr;
  int patience = 5;
  std::uint64_t seed = 0;
  /// 0 uses every processor.
  int threads = 0;
  /// Null is the CPU; baleen::cuda() gives a GPU.
  std::shared_ptr<Device> device{};
  /// Called during and after each epoch; returning false cancels.
  std::function<bool(const Progress&)> progress{};
  /// Its ranks train one network on the CPU, each with its own rows. A batch is spread over them.
  const Cluster* cluster = &kAlone;
  /// Offered the state after each epoch; on a GPU, only at the end.
  Checkpoint* checkpoint = nullptr;
};

struct FitReport {
  std::vector<Epoch> history;
  /// The epoch whose weights were kept, counted from 1.
  int best_epoch = 0;
  bool cancelled = false;
};

/// A copy of the values of some parameters.
using Weights = std::vector<std::vector<float>>;

inline Weights weights_of(const Tensors& parameters) {
  Weights weights;
  for (const Tensor& each : parameters)
    weights.emplace_back(each.values().begin(), each.values().end());
  return weights;
}

inline void set_weights(const Tensors& parameters, const Weights& weights) {
  const auto fits = [](const Tensor& each, const auto& values) {
    return each.values().size() == values.size();
  };
  require(std::ranges::equal(parameters, weights, fits), "the weights are of another network");
  for (std::size_t i = 0; i < weights.size(); ++i)
    std::ranges::copy(weights[i], parameters[i].mutable_values().begin());
}

/// Some rows of a data set.
struct Subset {
  const Dataset* data = nullptr;
  Rows rows{};
  /// How many more the other ranks have.
  int elsewhere = 0;

  static Subset of(const Dataset* data, Rows rows, const Cluster& cluster) {
    const std::size_t own = rows.size(), total = cluster.count(own);
    require(total <= kMaxRows, "a fit takes at most ", kMaxRows, " rows");
    return {data, std::move(rows), static_cast<int>(total - own)};
  }

  int size() const { return plan::count_of(rows) + elsewhere; }
};

/// The most rows whose validation loss is computed as one batch.
inline constexpr int kValidationRows = 4096;

/// One model to train. Its `validation` replaces that of the options.
struct FitJob {
  Tensor loss;
  Subset train;
  Subset validation{};
  FitOptions options{};

  void check() const {
    require(train.size() > 0, "fit: there are no training rows");
    require(options.epochs > 0 && options.patience > 0,
            "fit: epochs and patience must be positive");
    require_trainable(loss, options.batch_size, options.optimizer);
  }

  int steps() const { return (train.size() - 1) / options.batch_size + 1; }

  /// The most of this rank's rows in one step.
  int batch_size() const {
    const int own = plan::count_of(train.rows);
    return train.elsewhere == 0 ? std::min(options.batch_size, own) : own / steps() + 1;
  }

  int validation_steps() const {
    return (plan::count_of(validation.rows) - 1) / kValidationRows + 1;
  }

  /// The share of an epoch that is done in the middle of a step.
  double done_at(int step) const { return (step + 0.5) / steps(); }
  double rate_factor(int epoch, int step) const {
    return options.schedule((epoch - 1 + done_at(step)) / options.epochs);
  }

  /// The mean over the validation rows of loss_of(step, its rows).
  template <class LossOf>
  double validation_loss(const LossOf& loss_of) const {
    double total = 0;
    for (int step = 0; step < validation_steps() && !validation.rows.empty(); ++step) {
      const std::span<const Row> rows = batch_of(validation.rows, validation_steps(), step);
      total += loss_of(step, rows) * static_cast<double>(rows.size());
    }
    return options.cluster->sum(total) / validation.size();
  }
};

}  // namespace baleen
