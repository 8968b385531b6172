#pragma once

// Lets threads that each train something share one GPU. A thread that wants a fit waits until every
// other wants one too, or has left; all their jobs then run as one population.

#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "baleen/nn/fit.hpp"

namespace baleen {

class SharedDevice final : public Device {
 public:
  /// Each of the threads must call `leave` in the end.
  SharedDevice(std::shared_ptr<Device> device, int threads)
      : device_(std::move(device)), present_(threads) {}

  void leave() {
    const std::scoped_lock lock(mutex_);
    --present_;
    fit_if_all_wait();
  }

  std::optional<std::vector<FitReport>> fit_with_others(std::span<const FitJob> jobs) override {
    Request request{jobs};
    std::unique_lock lock(mutex_);
    waiting_.push_back(&request);
    fit_if_all_wait();
    served_.wait(lock, [&] { return request.is_served; });
    if (request.failure) std::rethrow_exception(request.failure);
    return std::move(request.reports);
  }

  std::size_t most_side_by_side() const override { return device_->most_side_by_side(); }

  std::unique_ptr<FitRun> start(std::span<const FitJob> /*jobs*/) override {
    fail("a shared device trains only through fit_population");
  }

  OutputValues evaluate(const Tensors& outputs, const Dataset& data,
                        std::span<const Row> rows) override {
    const std::scoped_lock lock(mutex_);
    return device_->evaluate(outputs, data, rows);
  }

  Rows sort_descending(Values values) override {
    const std::scoped_lock lock(mutex_);
    return device_->sort_descending(values);
  }

 private:
  struct Request {
    std::span<const FitJob> jobs;
    std::vector<FitReport> reports{};
    std::exception_ptr failure{};
    bool is_served = false;
  };

  void fit_if_all_wait() {
    if (waiting_.empty() || std::cmp_less(waiting_.size(), present_)) return;
    // One job that diverges ends its whole population, so then each request gets its own.
    if (fit(waiting_)) {
      for (Request*& request : waiting_) request->failure = fit({&request, 1});
    }
    for (Request* request : std::exchange(waiting_, {})) request->is_served = true;
    served_.notify_all();
  }

  /// After a failure, which it returns, the weights are as they were.
  std::exception_ptr fit(std::span<Request* const> requests) {
    std::vector<std::pair<Tensor, Floats>> starts;
    try {
      std::vector<FitJob> jobs;
      for (const Request* request : requests) jobs.append_range(request->jobs);
      for (const FitJob& job : jobs) {
        for (const Tensor& weights : parameters_of({job.loss}))
          starts.emplace_back(weights, weights.node()->values);
      }
      const std::vector<FitReport> reports = fit_population(jobs, *device_);
      auto next = reports.begin();
      for (Request* request : requests) {
        request->reports.assign(next, next + std::ssize(request->jobs));
        next += std::ssize(request->jobs);
      }
      return nullptr;
    } catch (...) {
      for (const auto& [weights, values] : starts)
        std::ranges::copy(values, weights.mutable_values().begin());
      return std::current_exception();
    }
  }

  std::shared_ptr<Device> device_;
  int present_;
  std::vector<Request*> waiting_;
  std::mutex mutex_;
  std::condition_variable served_;
};

}  // namespace baleen
