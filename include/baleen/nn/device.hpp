#pragma once

// What a back end does for `fit`, `train` and `predict`. The rules of training are not part of it.

#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "baleen/metrics/ranks.hpp"
#include "baleen/nn/fit_job.hpp"

namespace baleen {

/// One job while it trains.
struct Trainee {
  const FitJob* job = nullptr;
  /// Its place among the run's jobs.
  int index = 0;
  Progress progress{};
  FitReport report{};
  double best_loss = std::numeric_limits<double>::infinity();

  /// Shows the progress to the job's callback, which may cancel.
  void report_progress() {
    const FitOptions& options = job->options;
    if (options.cluster->any(options.progress && !options.progress(progress)))
      report.cancelled = true;
  }

  void report_step(int step) {
    progress.done = job->done_at(step);
    report_progress();
  }
};

/// Some jobs with their weights and optimisers on a device.
class FitRun {
 public:
  virtual ~FitRun() = default;

  /// Runs progress.epoch of each, unless it is cancelled, and sets progress.losses.loss.
  virtual void train_epoch(std::span<Trainee* const> trainees) = 0;
  /// Sets progress.losses.validation_loss of each.
  virtual void validate(std::span<Trainee* const> trainees) = 0;
  virtual void keep_weights(int index) = 0;
  /// Leaves in the parameters the weights that were last kept, or else the latest.
  virtual void return_weights() = 0;

  /// What a job needs to go on after this epoch; empty if the device cannot say.
  virtual std::string state(int /*index*/) const { return {}; }
  virtual void restore(int /*index*/, std::string_view /*state*/, int /*epochs*/) {
    fail("the checkpoint holds an unfinished fit, which only the CPU can go on with");
  }
};

class Device {
 public:
  virtual ~Device() = default;

  /// The most jobs that `start` takes.
  virtual std::size_t most_side_by_side() const = 0;
  virtual std::unique_ptr<FitRun> start(std::span<const FitJob> jobs) = 0;
  virtual bool can_span_ranks() const { return false; }

  /// A device that threads share trains the jobs itself.
  virtual std::optional<std::vector<FitReport>> fit_with_others(std::span<const FitJob> /*jobs*/) {
    return {};
  }
  /// The outputs for `rows` of `data`, with dropout off.
  virtual OutputValues evaluate(const Tensors& outputs, const Dataset& data,
                                std::span<const Row> rows) = 0;
  /// Rows from the highest value to the lowest; ties keep their order.
  virtual Rows sort_descending(Values values) = 0;

  /// For metrics whose sorting is to be done on this device.
  Sorter sorter() {
    return [this](Values values) { return sort_descending(values); };
  }
};

}  // namespace baleen
