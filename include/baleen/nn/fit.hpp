#pragma once

// The training loop, with early stopping, for any device.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "baleen/nn/cpu_device.hpp"

namespace baleen {
namespace detail {

/// Records a finished epoch, and says whether to run another.
inline bool end_epoch(Trainee& trainee, FitRun& run) {
  Progress& progress = trainee.progress;
  FitReport& report = trainee.report;
  report.history.push_back(progress.losses);
  if (trainee.job->validation.rows.empty()) {
    report.best_epoch = progress.epoch;
  } else if (progress.losses.validation_loss < trainee.best_loss) {
    trainee.best_loss = progress.losses.validation_loss;
    report.best_epoch = progress.epoch;
    run.keep_weights(trainee.index);
  }
  progress.done = 1;
  trainee.report_progress();
  return !report.cancelled && progress.epoch < progress.epochs &&
         progress.epoch - report.best_epoch < trainee.job->options.patience;
}

inline void fit_side_by_side(std::span<const FitJob> jobs, Device& device,
                             std::vector<FitReport>& reports) {
  const std::unique_ptr<FitRun> run = device.start(jobs);
  std::vector<Trainee> trainees(jobs.size());
  std::vector<Trainee*> active(jobs.size());
  for (int i = 0; i < plan::count_of(jobs); ++i) {
    trainees[i] = {&jobs[i], i};
    active[i] = &trainees[i];
  }
  for (int epoch = 1; !active.empty(); ++epoch) {
    for (Trainee* each : active)
      each->progress = {.epoch = epoch, .epochs = each->job->options.epochs, .losses = {}};
    run->train_epoch(active);
    std::erase_if(active, [](const Trainee* each) { return each->report.cancelled; });
    std::vector<Trainee*> validated = active;
    std::erase_if(validated,
                  [](const Trainee* each) { return each->job->validation.rows.empty(); });
    if (!validated.empty()) run->validate(validated);
    std::erase_if(active, [&](Trainee* each) { return !end_epoch(*each, *run); });
  }
  run->return_weights();
  for (Trainee& each : trainees) {
    require(each.report.best_epoch > 0 || each.report.cancelled,
            "fit: the validation loss was never finite");
    for (const Tensor& weights : parameters_of({each.job->loss})) {
      require(std::ranges::all_of(weights.values(), [](float w) { return std::isfinite(w); }),
              "fit: some weights are no longer finite; lower the learning rate");
    }
    reports.push_back(std::move(each.report));
  }
}

}  // namespace detail

/// Trains independent models, such as folds, seeds or candidates: side by side on a GPU, one after
/// another on the CPU. `device` replaces that of each job's options.
inline std::vector<FitReport> fit_population(std::span<const FitJob> jobs, Device& device) {
  if (auto reports = device.fit_with_others(jobs)) return std::move(*reports);
  std::unordered_set<const Node*> seen;
  for (const FitJob& job : jobs) {
    job.check();
    for (const Tensor& each : parameters_of({job.loss})) {
      require(seen.insert(each.node()).second,
              "the models of a population cannot share a parameter");
    }
  }
  std::vector<FitReport> reports;
  while (reports.size() < jobs.size()) {
    const std::size_t count = std::min(device.most_side_by_side(), jobs.size() - reports.size());
    detail::fit_side_by_side(jobs.subspan(reports.size(), count), device, reports);
  }
  return reports;
}

/// Trains the parameters of the tensor that loss(batch) returns.
template <std::invocable<const Batch&> Loss>
FitReport fit(const Loss& loss, const Dataset& train, const FitOptions& options = {}) {
  const Dataset* validation = options.validation;
  require(validation == nullptr || validation->rows() > 0, "fit: the validation set has no rows");
  const FitJob job{loss(Batch(train)),
                   {&train, all_rows(train.rows())},
                   {validation, all_rows(validation == nullptr ? 0 : validation->rows())},
                   options};
  return fit_population({&job, 1}, *device_or_cpu(options.device, options.threads))[0];
}

}  // namespace baleen
