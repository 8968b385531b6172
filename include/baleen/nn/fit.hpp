#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/nn/schedules.hpp"
#include "baleen/nn/trainer.hpp"

namespace baleen {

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
  /// Called during and after each epoch; returning false cancels.
  std::function<bool(const Progress&)> progress{};
};

struct FitReport {
  std::vector<Epoch> history;
  /// The epoch whose weights were kept, counted from 1.
  int best_epoch = 0;
  bool cancelled = false;
};

/// Some rows of a data set.
struct Subset {
  const Dataset* data = nullptr;
  Rows rows{};
};

namespace detail {

/// Scores validation rows after each epoch, and remembers the best weights.
class EarlyStopping {
 public:
  EarlyStopping(const Tensor& loss, const Subset& validation, ThreadPool& pool)
      : validation_(validation),
        parameters_(parameters_of({loss})),
        executor_({loss}, static_cast<int>(std::min(kChunkRows, validation.rows.size())), pool),
        best_weights_(parameters_.size()) {}

  /// The mean loss over chunks of the validation rows.
  double validate(int epoch) {
    double total = 0;
    for (std::span<const Row> rest = validation_.rows; !rest.empty();) {
      const std::size_t count = std::min(kChunkRows, rest.size());
      executor_.run(*validation_.data, rest.first(count));
      float chunk_loss = 0;
      executor_.copy_output(0, &chunk_loss);
      total += chunk_loss * static_cast<double>(count);
      rest = rest.subspan(count);
    }
    const double loss = total / static_cast<double>(validation_.rows.size());
    if (loss < best_loss_) {
      best_loss_ = loss;
      best_epoch_ = epoch;
      for (std::size_t i = 0; i < parameters_.size(); ++i) {
        best_weights_[i].assign(parameters_[i].values().begin(), parameters_[i].values().end());
      }
    }
    return loss;
  }

  int best_epoch() const { return best_epoch_; }

  void restore_best() const {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      std::ranges::copy(best_weights_[i], parameters_[i].mutable_values().begin());
    }
  }

 private:
  static constexpr std::size_t kChunkRows = 4096;

  const Subset& validation_;
  Tensors parameters_;
  Executor executor_;
  std::vector<std::vector<float>> best_weights_;
  double best_loss_ = std::numeric_limits<double>::infinity();
  int best_epoch_ = 0;
};

/// Runs one epoch in batches of nearly equal size, so that no step rests on a few left-over rows.
/// Returns false if it was cancelled.
inline bool run_epoch(Trainer& trainer, const Subset& train, const FitOptions& options,
                      Progress& progress) {
  constexpr std::size_t kStepsBetweenReports = 64;
  const std::size_t rows = train.rows.size();
  const auto steps = plan::blocks_of<std::size_t>(rows, options.batch_size);
  double total = 0;
  for (std::size_t step = 0; step < steps; ++step) {
    const std::size_t first = rows * step / steps;
    const std::size_t end = rows * (step + 1) / steps;
    progress.done = (static_cast<double>(step) + 0.5) / static_cast<double>(steps);
    const double factor = options.schedule((progress.epoch - 1 + progress.done) / options.epochs);
    total += trainer.step(*train.data, std::span(train.rows).subspan(first, end - first), factor);
    progress.losses.loss = total / static_cast<double>(step + 1);
    const bool reports = options.progress && (step + 1) % kStepsBetweenReports == 0;
    if (reports && !options.progress(progress)) return false;
  }
  progress.done = 1;
  return true;
}

}  // namespace detail

/// Trains the parameters of `loss` on chosen rows; `validation` replaces options.validation.
inline FitReport fit(const Tensor& loss, Subset train, const Subset& validation,
                     const FitOptions& options) {
  require(!train.rows.empty(), "fit: there are no training rows");
  require(options.epochs > 0 && options.patience > 0, "fit: epochs and patience must be positive");
  ThreadPool pool(options.threads);
  Trainer trainer(loss, std::min(options.batch_size, plan::count_of(train.rows)), options.optimizer,
                  pool, options.seed);
  std::optional<detail::EarlyStopping> stopping;
  if (!validation.rows.empty()) stopping.emplace(loss, validation, pool);

  FitReport report;
  Random random(options.seed);
  for (int epoch = 1; epoch <= options.epochs && !report.cancelled; ++epoch) {
    random.shuffle(train.rows);
    Progress progress{.epoch = epoch, .epochs = options.epochs, .losses = {}};
    report.cancelled = !detail::run_epoch(trainer, train, options, progress);
    if (report.cancelled) break;
    if (stopping) progress.losses.validation_loss = stopping->validate(epoch);
    report.history.push_back(progress.losses);
    report.best_epoch = stopping ? stopping->best_epoch() : epoch;
    report.cancelled = options.progress && !options.progress(progress);
    if (epoch - report.best_epoch >= options.patience) break;
  }
  require(report.best_epoch > 0 || report.cancelled, "fit: the validation loss was never finite");
  if (stopping) stopping->restore_best();
  for (const Tensor& weights : trainer.parameters()) {
    require(std::ranges::all_of(weights.values(), [](float w) { return std::isfinite(w); }),
            "fit: some weights are no longer finite; lower the learning rate");
  }
  return report;
}

/// Trains the parameters of the tensor that loss(batch) returns.
template <std::invocable<const Batch&> Loss>
FitReport fit(const Loss& loss, const Dataset& train, const FitOptions& options = {}) {
  const Dataset* validation = options.validation;
  require(validation == nullptr || validation->rows() > 0, "fit: the validation set has no rows");
  return fit(loss(Batch(train)), {&train, all_rows(train.rows())},
             {validation, all_rows(validation == nullptr ? 0 : validation->rows())}, options);
}

}  // namespace baleen
