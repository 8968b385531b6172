#pragma once

// The training loop, with early stopping, for any device.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <span>
#include <unordered_set>
#include <utility>
#include <vector>

#include "baleen/core/precompiled.hpp"
#include "baleen/nn/cpu_device.hpp"

namespace baleen {
namespace detail {

/// Records a finished epoch, and says whether to run another.
inline bool end_epoch(Trainee& trainee, FitRun& run) {
  Progress& progress = trainee.progress;
  FitReport& report = trainee.report;
  report.history.push_back(progress.losses);
  if (trainee.job->validation.size() == 0) {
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

/// A trainee's place in a checkpoint.
class TraineeCheckpoint {
 public:
  /// Gives the trainee its saved report and weights, if there are any.
  explicit TraineeCheckpoint(Trainee& trainee)
      : trainee_(trainee), fit_(trainee.job->options.checkpoint) {
    if (fit_.saved().empty()) return;
    Weights weights;
    from_bytes(fit_.saved(), trainee.report.history, trainee.report.best_epoch, trainee.best_loss,
               weights, run_state_);
    set_weights(parameters_of({trainee.job->loss}), weights);
  }

  /// Says whether there is training left.
  bool resume(FitRun& run) {
    const int epochs = plan::count_of(trainee_.report.history);
    if (run_state_.empty()) return epochs == 0;
    run.restore(trainee_.index, std::exchange(run_state_, {}), epochs);
    return true;
  }

  /// `run` is null once it has ended.
  void offer(const FitRun* run) const {
    fit_.offer(run == nullptr, [&] {
      const std::string state = run == nullptr ? "" : run->state(trainee_.index);
      if (run != nullptr && state.empty()) return std::string();
      return to_bytes(trainee_.report.history, trainee_.report.best_epoch, trainee_.best_loss,
                      weights_of(parameters_of({trainee_.job->loss})), state);
    });
  }

 private:
  Trainee& trainee_;
  Checkpoint::Fit fit_;
  std::string run_state_;
};

inline void fit_side_by_side(std::span<const FitJob> jobs, Device& device,
                             std::vector<FitReport>& reports) {
  std::vector<Trainee> trainees(jobs.size());
  std::vector<TraineeCheckpoint> checkpoints;
  checkpoints.reserve(jobs.size());
  for (int i = 0; i < plan::count_of(jobs); ++i)
    checkpoints.emplace_back(trainees[i] = {&jobs[i], i});
  const std::unique_ptr<FitRun> run = device.start(jobs);
  std::vector<Trainee*> active;
  for (Trainee& each : trainees) {
    if (checkpoints[each.index].resume(*run)) active.push_back(&each);
  }
  while (!active.empty()) {
    for (Trainee* each : active)
      each->progress = {.epoch = plan::count_of(each->report.history) + 1,
                        .epochs = each->job->options.epochs,
                        .losses = {}};
    run->train_epoch(active);
    std::erase_if(active, [](const Trainee* each) { return each->report.cancelled; });
    std::vector<Trainee*> validated = active;
    std::erase_if(validated, [](const Trainee* each) { return each->job->validation.size() == 0; });
    if (!validated.empty()) run->validate(validated);
    std::erase_if(active, [&](Trainee* each) { return !end_epoch(*each, *run); });
    for (const Trainee* each : active) checkpoints[each->index].offer(run.get());
  }
  run->return_weights();
  for (Trainee& each : trainees) {
    require(each.report.best_epoch > 0 || each.report.cancelled,
            "fit: the validation loss was never finite");
    for (const Tensor& weights : parameters_of({each.job->loss})) {
      require(std::ranges::all_of(weights.values(), [](float w) { return std::isfinite(w); }),
              "fit: some weights are no longer finite; lower the learning rate");
    }
    if (!each.report.cancelled) checkpoints[each.index].offer(nullptr);
    reports.push_back(std::move(each.report));
  }
}

}  // namespace detail

// NOLINTBEGIN(misc-definitions-in-headers)
BALEEN_PRECOMPILED std::vector<FitReport> fit_population(std::span<const FitJob> jobs,
                                                         Device& device) {
  if (auto reports = device.fit_with_others(jobs)) return std::move(*reports);
  std::unordered_set<const Node*> seen;
  for (const FitJob& job : jobs) {
    job.check();
    require(job.options.cluster->is_alone() || device.can_span_ranks(),
            "several ranks train only on the CPU");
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

BALEEN_PRECOMPILED std::shared_ptr<Device> device_or_cpu(const std::shared_ptr<Device>& device,
                                                         int threads) {
  return device != nullptr ? device : std::make_shared<CpuDevice>(threads);
}
// NOLINTEND(misc-definitions-in-headers)

}  // namespace baleen
