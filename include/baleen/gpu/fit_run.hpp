#pragma once

// Training on the GPU. The host sends an epoch's learning rates, launches, and reads back the
// losses.

#include <algorithm>
#include <cmath>
#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "baleen/gpu/feeder.hpp"
#include "baleen/gpu/options.hpp"
#include "baleen/gpu/runner.hpp"
#include "baleen/nn/device.hpp"
#include "baleen/tensor/autograd.hpp"
#include "baleen/tensor/plan/check_data.hpp"

namespace baleen::gpu {

/// What the models of a population have in common.
struct Commons {
  Commons(Runtime& runtime, std::span<const FitJob> jobs, double data_share)
      : resident(runtime,
                 static_cast<std::size_t>(data_share * static_cast<double>(runtime.free_bytes()))),
        rules(runtime, steps_of(jobs, &FitJob::steps)),
        losses(runtime, steps_of(jobs, &FitJob::steps) + steps_of(jobs, &FitJob::validation_steps)),
        overflows(runtime, jobs.size()) {}

  static std::size_t steps_of(std::span<const FitJob> jobs, int (FitJob::*steps)() const) {
    std::size_t total = 0;
    for (const FitJob& job : jobs) total += (job.*steps)();
    return total;
  }

  ResidentFields resident;
  Mirror<math::UpdateRule> rules;
  Mirror<float> losses;
  Mirror<std::uint32_t> overflows;
};

/// One program of a model, with the rows that it runs over.
struct Loop {
  Loop(Runtime& runtime, const Compiled& compiled, const Layout& layout, float* arena,
       const Subset& subset, int steps, Commons& commons, const CudaOptions& options)
      : runner(runtime, compiled.code, arena, options.strict_float32),
        feeder(runtime, *subset.data, layout.fields(), subset.rows, steps, &commons.resident,
               options.stream_bytes),
        losses(commons.losses.take(steps)) {
    plan::check_data(compiled.plan, *subset.data, subset.rows);
    runner.member.losses = losses.on_device;
  }

  Runner runner;
  Feeder feeder;
  /// For each step of the epoch.
  Mirror<float>::Part losses;
};

/// One model of a population, with its weights on the device.
class Learner {
 public:
  Learner(Runtime& runtime, const FitJob& job, Commons& commons, const CudaOptions& options)
      : job_(job),
        memory_(runtime),
        parameters_(parameters_of({job.loss})),
        layout_({job.loss}),
        rules_(commons.rules.take(job.steps())),
        overflowed_(commons.overflows.take(1)) {
    const Optimizer& optimizer = job.options.optimizer;
    const BlockLimits block = BlockLimits::of(runtime.limits(), options);
    Tensors outputs = gradients(job.loss, parameters_);
    outputs.push_back(job.loss);
    training_code_ = compile(
        {Goal::Kind::kTrain, outputs, job.batch_size(), parameters_, optimizer.clip_norm > 0},
        layout_, block);
    const int validation_rows = plan::count_of(job.validation.rows);
    if (validation_rows > 0) {
      validation_code_ =
          compile({Goal::Kind::kLoss, {job.loss}, std::min(validation_rows, kValidationRows)},
                  layout_, block);
    }
    arena_ = make_arena(memory_, layout_);
    training.emplace(runtime, training_code_, layout_, arena_, job.train, job.steps(), commons,
                     options);
    if (validation_rows > 0) {
      validation.emplace(runtime, validation_code_, layout_, arena_, job.validation,
                         job.validation_steps(), commons, options);
    }

    Member& member = training->runner.member;
    member.rules = rules_.on_device;
    member.overflowed = overflowed_.on_device;
    member.noise_key = math::seed_key(job.options.seed);
    member.clip_norm = static_cast<float>(optimizer.clip_norm);
    member.moments = memory_.zeros<float>(std::size_t{2} * training_code_.code.dense_weights);
    member.last_step = memory_.zeros<std::uint32_t>(training_code_.code.cells);
    member.lags = memory_.array_of(optimizer.lags());
    member.norm_bins = memory_.zeros<unsigned long long>(2 * kNormBins);
  }

  /// Works out an epoch's learning rates, unless that is done or there is no such epoch.
  void plan_epoch(int epoch) {
    if (epoch > job_.options.epochs || std::exchange(planned_epoch_, epoch) == epoch) return;
    for (int step = 0; step < job_.steps(); ++step) {
      rules_.on_host[step] = job_.options.optimizer.rule(steps_before(epoch) + step + 1,
                                                         job_.rate_factor(epoch, step));
    }
  }

  /// Returns the key of the epoch's shuffle.
  std::uint32_t begin_epoch(int epoch) {
    plan_epoch(epoch);
    training->runner.member.steps_before = steps_before(epoch);
    return shuffle_key(job_.options.seed, epoch);
  }

  static std::uint32_t shuffle_key(std::uint64_t seed, int epoch) {
    return math::mix(~math::seed_key(seed), epoch) | 1U;
  }

  /// The mean loss of this epoch's first steps.
  double checked_loss(int steps) const {
    double total = 0;
    const std::span<const float> losses = training->losses.on_host.first(steps);
    std::uint32_t step = training->runner.member.steps_before;
    for (const float loss : losses) {
      require_finite_loss(loss, ++step);
      total += loss;
    }
    check_cells(overflowed_.on_host[0]);
    return total / static_cast<double>(losses.size());
  }

  void keep_weights() {
    if (best_ == nullptr) best_ = memory_.zeros<float>(layout_.parameters_size());
    memory_.transfer(best_, arena_, layout_.parameters_size());
  }

  void return_weights() {
    for (const Tensor& each : parameters_) {
      const std::span<float> values = each.mutable_values();
      memory_.transfer(values.data(), (best_ == nullptr ? arena_ : best_) + layout_.place_of(each),
                       values.size());
    }
  }

 private:
  std::uint32_t steps_before(int epoch) const {
    return static_cast<std::uint32_t>(epoch - 1) * job_.steps();
  }

  const FitJob& job_;
  Memory memory_;
  Tensors parameters_;
  Layout layout_;
  Compiled training_code_;
  Compiled validation_code_;
  float* arena_ = nullptr;
  float* best_ = nullptr;
  Mirror<math::UpdateRule>::Part rules_;
  Mirror<std::uint32_t>::Part overflowed_;
  int planned_epoch_ = 0;

 public:
  std::optional<Loop> training;
  std::optional<Loop> validation;
};

class GpuFitRun final : public FitRun {
 public:
  GpuFitRun(std::shared_ptr<Runtime> runtime, std::span<const FitJob> jobs, CudaOptions options)
      : runtime_(std::move(runtime)),
        commons_(*runtime_, jobs, options.data_share),
        launcher_(*runtime_, jobs.size(), options.shared_bytes) {
    options.stream_bytes /= jobs.size();
    for (const FitJob& job : jobs) learners_.emplace_back(*runtime_, job, commons_, options);
  }

  void train_epoch(std::span<Trainee* const> trainees) override {
    std::vector<Lap> laps;
    for (Trainee* trainee : trainees) {
      Learner& learner = learners_[trainee->index];
      laps.push_back({trainee, &*learner.training, learner.begin_epoch(trainee->progress.epoch)});
    }
    commons_.rules.send();
    run(laps, [&](const Lap& lap, bool is_done) {
      Trainee& trainee = *lap.trainee;
      trainee.progress.losses.loss = learners_[trainee.index].checked_loss(lap.next_step);
      if (!is_done) trainee.report_step(lap.next_step - 1);
    });
  }

  void validate(std::span<Trainee* const> trainees) override {
    std::vector<Lap> laps;
    for (Trainee* trainee : trainees)
      laps.push_back({trainee, &*learners_[trainee->index].validation});
    run(laps, [](const Lap& lap, bool is_done) {
      if (!is_done) return;
      const std::span<const float> losses = lap.loop->losses.on_host;
      lap.trainee->progress.losses.validation_loss =
          lap.trainee->job->validation_loss([&](int step, auto /*rows*/) { return losses[step]; });
    });
  }

  void keep_weights(int index) override { learners_[index].keep_weights(); }

  void return_weights() override {
    for (Learner& learner : learners_) learner.return_weights();
  }

 private:
  struct Lap {
    Trainee* trainee;
    Loop* loop;
    std::uint32_t shuffle_key = 0;
    int next_step = 0;
  };

  /// Launches until each lap is done or cancelled, and calls observe(lap, is it done) after each
  /// launch. Observing waits for the device, so the next rows are gathered first.
  template <class Observe>
  void run(std::vector<Lap> laps, const Observe& observe) {
    const auto is_done = [](const Lap& lap) { return lap.next_step == lap.loop->feeder.steps(); };
    for (bool has_launched = false; !laps.empty(); has_launched = true) {
      for (const Lap& lap : laps) {
        if (!is_done(lap))
          lap.loop->runner.member.feed = lap.loop->feeder.prepare(lap.next_step, lap.shuffle_key);
      }
      const auto is_observed = [&](const Lap& lap) {
        return has_launched && (is_done(lap) || lap.trainee->job->options.progress);
      };
      if (std::ranges::any_of(laps, is_observed)) {
        commons_.losses.fetch();
        commons_.overflows.fetch();
      }
      for (const Lap& lap : laps) {
        if (is_observed(lap)) observe(lap, is_done(lap));
      }
      std::erase_if(laps,
                    [&](const Lap& lap) { return is_done(lap) || lap.trainee->report.cancelled; });
      std::vector<Runner*> runners;
      for (Lap& lap : laps) {
        runners.push_back(&lap.loop->runner);
        lap.next_step = runners.back()->member.feed.end_step;
      }
      launcher_.run(runners);
      // While the device works.
      for (const Lap& lap : laps)
        learners_[lap.trainee->index].plan_epoch(lap.trainee->progress.epoch + 1);
    }
  }

  std::shared_ptr<Runtime> runtime_;
  Commons commons_;
  Launcher launcher_;
  std::deque<Learner> learners_;
};

}  // namespace baleen::gpu
