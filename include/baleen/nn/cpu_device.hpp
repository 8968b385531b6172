#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/nn/device.hpp"
#include "baleen/nn/trainer.hpp"

namespace baleen {

/// One job, on all the threads.
class CpuFitRun final : public FitRun {
 public:
  CpuFitRun(const FitJob& job, ThreadPool& pool)
      : job_(job),
        trainer_(job.loss, job.batch_size(), job.options.optimizer, pool, job.options.seed,
                 *job.options.cluster),
        order_(job.train.rows),
        random_(job.options.seed) {
    const int rows = plan::count_of(job.validation.rows);
    if (rows > 0) validator_.emplace(Tensors{job.loss}, std::min(rows, kValidationRows), pool);
  }

  void train_epoch(std::span<Trainee* const> trainees) override {
    constexpr int kStepsBetweenReports = 64;
    Trainee& trainee = *trainees[0];
    random_.shuffle(order_);
    double total = 0;
    for (int step = 0, steps = job_.steps(); step < steps && !trainee.report.cancelled; ++step) {
      total += trainer_.step(*job_.train.data, batch_of(order_, steps, step),
                             job_.rate_factor(trainee.progress.epoch, step));
      trainee.progress.losses.loss = total / (step + 1);
      if ((step + 1) % kStepsBetweenReports == 0) trainee.report_step(step);
    }
  }

  void validate(std::span<Trainee* const> trainees) override {
    trainees[0]->progress.losses.validation_loss =
        job_.validation_loss([&](int /*step*/, std::span<const Row> rows) {
          validator_->run(*job_.validation.data, rows);
          return validator_->number(0);
        });
  }

  void keep_weights(int /*index*/) override { best_weights_ = weights_of(trainer_.parameters()); }

  void return_weights() override {
    if (!best_weights_.empty()) set_weights(trainer_.parameters(), best_weights_);
  }

  std::string state(int /*index*/) const override {
    return to_bytes(best_weights_, trainer_.state());
  }

  void restore(int /*index*/, std::string_view state, int epochs) override {
    std::string trainer;
    from_bytes(state, best_weights_, trainer);
    trainer_.restore(trainer);
    for (int epoch = 0; epoch < epochs; ++epoch) random_.shuffle(order_);
  }

 private:
  const FitJob& job_;
  Trainer trainer_;
  std::optional<Executor> validator_;
  Rows order_;
  Random random_;
  Weights best_weights_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : pool_(threads) {}

  std::size_t most_side_by_side() const override { return 1; }
  bool can_span_ranks() const override { return true; }

  std::unique_ptr<FitRun> start(std::span<const FitJob> jobs) override {
    return std::make_unique<CpuFitRun>(jobs[0], pool_);
  }

  OutputValues evaluate(const Tensors& outputs, const Dataset& data,
                        std::span<const Row> rows) override {
    return baleen::evaluate(outputs, data, rows, pool_);
  }

  Rows sort_descending(Values values) override { return sort_on_cpu(values); }

 private:
  ThreadPool pool_;
};

}  // namespace baleen
