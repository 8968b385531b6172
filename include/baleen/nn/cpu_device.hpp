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
        trainer_(job.loss, job.batch_size(), job.options.optimizer, pool, job.options.seed),
        order_(job.train.rows),
        random_(job.options.seed),
        best_weights_(trainer_.parameters().size()) {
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
          float loss = 0;
          validator_->run(*job_.validation.data, rows);
          validator_->copy_output(0, &loss);
          return loss;
        });
  }

  void keep_weights(int /*index*/) override {
    for (std::size_t i = 0; i < best_weights_.size(); ++i) {
      const std::span<const float> values = trainer_.parameters()[i].values();
      best_weights_[i].assign(values.begin(), values.end());
    }
  }

  void return_weights() override {
    for (std::size_t i = 0; i < best_weights_.size(); ++i) {
      std::ranges::copy(best_weights_[i], trainer_.parameters()[i].mutable_values().begin());
    }
  }

 private:
  const FitJob& job_;
  Trainer trainer_;
  std::optional<Executor> validator_;
  Rows order_;
  Random random_;
  std::vector<std::vector<float>> best_weights_;
};

class CpuDevice final : public Device {
 public:
  explicit CpuDevice(int threads) : pool_(threads) {}

  std::size_t most_side_by_side() const override { return 1; }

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

inline std::shared_ptr<Device> device_or_cpu(const std::shared_ptr<Device>& device, int threads) {
  return device != nullptr ? device : std::make_shared<CpuDevice>(threads);
}

}  // namespace baleen
