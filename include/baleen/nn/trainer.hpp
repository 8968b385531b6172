#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <span>

#include <optional>
#include <vector>

#include "baleen/core/stopwatch.hpp"
#include "baleen/core/thread_tuner.hpp"
#include "baleen/math/noise.hpp"
#include "baleen/nn/optimizer.hpp"
#include "baleen/nn/shared_gradients.hpp"
#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/executor.hpp"
#include "baleen/tensor/fold_embeddings.hpp"

namespace baleen {

/// One training step: forward, backward and update, with no allocation. With several ranks,
/// their batches are one, and only the messages allocate.
class Trainer {
 public:
  Trainer(const Tensor& loss, int batch_size, const Optimizer& optimizer, ThreadPool& pool,
          std::uint64_t seed = 0, const Cluster& cluster = kAlone)
      : optimizer_(optimizer),
        pool_(pool),
        tuner_(pool.threads()),
        noise_key_(math::seed_key(seed + cluster.rank())),
        parameters_(parameters_of({loss})),
        executor_(gradients_then_loss(loss, batch_size), batch_size, pool,
                  {.training = true, .sparse_outputs = true}) {
    divide_parameters(loss);
    if (!cluster.is_alone()) shared_.emplace(loss, parameters_, cluster);
  }

  /// Learns from `rows` of `data` and returns their loss before the update. If that loss is not
  /// finite, it throws and leaves the weights as they were.
  float step(const Dataset& data, std::span<const Row> rows, double rate_factor = 1) {
    require(!rows.empty() || shared_, "a training step needs at least one row");
    const Stopwatch watch;
    pool_.limit(tuner_.threads());
    float loss = 0;
    if (!rows.empty()) {
      executor_.run(data, rows, math::mix(noise_key_, steps_));
      loss = executor_.number(plan::count_of(parameters_));
    }
    if (shared_)
      loss = shared_->combine(rows.size(), loss, [&](int index, int width) {
        return executor_.output_rows(index, width);
      });
    require_finite_loss(loss, steps_ + 1);
    math::UpdateRule rule = optimizer_.rule(++steps_, rate_factor);
    if (optimizer_.clip_norm > 0) {
      rule.gradient_scale =
          static_cast<float>(std::min(1.0, optimizer_.clip_norm / gradient_norm()));
    }
    pool_.run(plan::count_of(parts_),
              [&](int part, int /*thread*/) { update(parts_[part], rule); });
    pool_.limit(pool_.threads());
    tuner_.record(watch.seconds());
    return loss;
  }

  const Tensors& parameters() const { return parameters_; }

  /// All that it has learned besides the weights.
  std::string state() const {
    std::vector<std::span<const std::uint32_t>> last_steps;
    last_steps.reserve(parts_.size());
    for (const Part& part : parts_) last_steps.emplace_back(part.last_step);
    return to_bytes(steps_, moments_, last_steps);
  }

  void restore(std::string_view state) {
    Floats moments;
    std::vector<std::vector<std::uint32_t>> last_steps;
    from_bytes(state, steps_, moments, last_steps);
    const auto fits = [](const auto& steps, const Part& part) {
      return steps.size() == part.last_step.size();
    };
    require(moments.size() == moments_.size() && std::ranges::equal(last_steps, parts_, fits),
            "the checkpoint is of another network");
    moments_ = std::move(moments);
    for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].last_step = std::move(last_steps[i]);
  }

 private:
  static constexpr int kWeightsPerPart = 4096;

  /// What one task updates: a stretch of a dense parameter, or a whole embedding table.
  struct Part {
    int parameter = 0;
    int first = 0;
    int count = 0;
    std::size_t moments = 0;
    /// For a table, when each row last moved.
    std::vector<std::uint32_t> last_step{};
  };

  Tensors gradients_then_loss(const Tensor& loss, int batch_size) const {
    require_trainable(loss, batch_size, optimizer_);
    const Tensor folded = fold_embeddings(loss, batch_size);
    Tensors outputs = gradients(folded, parameters_);
    outputs.push_back(folded);
    return outputs;
  }

  void divide_parameters(const Tensor& loss) {
    const auto tables = graph::tables_of({loss});
    std::size_t moments = 0;
    for (int index = 0; index < plan::count_of(parameters_); ++index) {
      const Shape& shape = parameters_[index].shape();
      const bool is_table = tables.contains(parameters_[index].node());
      for (int first = 0; first < shape.size(); first += parts_.back().count) {
        const int count = is_table ? shape.size() : std::min(kWeightsPerPart, shape.size() - first);
        parts_.push_back({index, first, count, moments});
        if (is_table) parts_.back().last_step.resize(shape[0]);
        moments += plan::round_up(std::size_t{2} * count, std::size_t{16});
      }
    }
    moments_.resize(moments);
    squares_.resize(parts_.size());
  }

  cpu::RowGradients gradient_of(const Part& part) {
    const bool is_table = !part.last_step.empty();
    const cpu::RowGradients whole =
        shared_ ? shared_->of(part.parameter)
                : executor_.output_rows(part.parameter,
                                        is_table ? parameters_[part.parameter].shape()[1] : 1);
    return is_table ? whole : cpu::RowGradients{whole.values + part.first, nullptr, part.count, 1};
  }

  double gradient_norm() {
    pool_.run(plan::count_of(parts_), [&](int part, int /*thread*/) {
      const cpu::RowGradients gradient = gradient_of(parts_[part]);
      squares_[part] = kernels_.sum_of_squares(gradient.values, gradient.count * gradient.width);
    });
    return std::sqrt(std::accumulate(squares_.begin(), squares_.end(), 0.0));
  }

  void update(Part& part, math::UpdateRule rule) {
    const cpu::FlushDenormals flush;
    const Tensor& parameter = parameters_[part.parameter];
    if (parameter.shape().rank() < 2) rule.decay = 0;
    const cpu::Weights weights{parameter.mutable_values().data() + part.first,
                               &moments_[part.moments]};
    const cpu::RowGradients gradient = gradient_of(part);
    if (part.last_step.empty()) return kernels_.update(rule, weights, gradient.values, part.count);
    kernels_.update_rows(rule, weights, gradient,
                         {part.last_step.data(), steps_, lags_.data(),
                          static_cast<std::uint32_t>(lags_.size()), math::lag_of});
  }

  const cpu::KernelTable& kernels_ = cpu::kernels();
  Optimizer optimizer_;
  ThreadPool& pool_;
  ThreadTuner tuner_;
  std::uint32_t noise_key_;
  std::uint32_t steps_ = 0;
  Tensors parameters_;
  Executor executor_;
  std::optional<SharedGradients> shared_;
  std::vector<Part> parts_;
  Floats moments_;
  std::vector<double> squares_;
  std::vector<math::Lag> lags_ = optimizer_.lags();
};

}  // namespace baleen
