#pragma once

#include <algorithm>

namespace baleen {

/// Finds how many threads make a repeated step fastest, by trying half or twice as many now and
/// then. A small step can be slower on more threads: when the cores share no cache, or are busy.
class ThreadTuner {
 public:
  explicit ThreadTuner(int most) : most_(most), best_(most), threads_(most) {}

  /// The number of threads for the next step.
  int threads() const { return threads_; }

  void record(double seconds) {
    // The first step of a window finds cold caches and sleeping threads.
    if (steps_++ > 0) elapsed_ += seconds;
    if (steps_ <= kFewestSteps || elapsed_ < kShortestWindow) return;
    const double mean = elapsed_ / (steps_ - 1);
    threads_ == best_ ? finish_window(mean) : finish_trial(mean);
    steps_ = 0;
    elapsed_ = 0;
  }

 private:
  static constexpr int kFewestSteps = 3;
  static constexpr double kShortestWindow = 1e-3;
  /// A failed trial is followed by this many times its cost in undisturbed work.
  static constexpr double kPatience = 200;

  void finish_window(double mean) {
    best_mean_ = mean;
    wait_ -= elapsed_;
    if (wait_ > 0) return;
    if (best_ == 1 || best_ == most_) trying_fewer_ = best_ > 1;
    threads_ = trying_fewer_ ? (best_ + 1) / 2 : std::min(2 * best_, most_);
  }

  void finish_trial(double mean) {
    if (mean < 0.95 * best_mean_) {
      best_ = threads_;
      wait_ = 0;
      return;
    }
    threads_ = best_;
    trying_fewer_ = !trying_fewer_;
    wait_ = kPatience * std::max(mean - best_mean_, 0.05 * mean) * steps_;
  }

  int most_;
  int best_;
  int threads_;
  bool trying_fewer_ = true;
  int steps_ = 0;
  double elapsed_ = 0;
  double best_mean_ = 0;
  double wait_ = 0;
};

}  // namespace baleen
