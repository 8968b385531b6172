#pragma once

// What features may see of one user, and the summaries that they share.
//
// A group of features is one function that calls put(value, parts of the name...) for each, the
// same ones for every user. Run on an empty history, it gives the names.

#include <cmath>
#include <span>

#include "baleen/data/events/event_log.hpp"

namespace baleen::events {

struct History {
  /// Only those of the observation window, in order.
  std::span<const Event> events{};
  Micros start = 0;
  Micros end = 0;

  /// 0 for the last 24 hours of the window, 1 for those before, and so on.
  std::int64_t days_back(const Event& event) const { return (end - 1 - event.time) / kDay; }
};

/// The mean, deviation and correlation with time of a series, by Welford's updates.
class Series {
 public:
  void add(double time, double value) {
    const double share = 1 / ++count_, time_step = time - mean_time_, step = value - mean_;
    mean_time_ += time_step * share;
    mean_ += step * share;
    time_squares_ += time_step * (time - mean_time_);
    squares_ += step * (value - mean_);
    products_ += time_step * (value - mean_);
    last_ = value;
  }

  double count() const { return count_; }
  double last() const { return last_; }
  double mean() const { return count_ > 0 ? mean_ : kMissing; }
  double deviation() const { return count_ > 0 ? std::sqrt(squares_ / count_) : kMissing; }
  /// 0 where it is undefined, or where the values differ only by rounding.
  double trend() const {
    return squares_ > 1e-20 * mean_ * mean_ && time_squares_ > 0
               ? products_ / std::sqrt(squares_ * time_squares_)
               : 0;
  }

  template <class Put, class... Name>
  void put_moments(Put& put, const Name&... name) const {
    put(mean(), name..., "_mean");
    put(deviation(), name..., "_deviation");
    put(trend(), name..., "_trend");
  }

 private:
  double count_ = 0;
  double mean_time_ = 0;
  double mean_ = 0;
  double time_squares_ = 0;
  double squares_ = 0;
  double products_ = 0;
  double last_ = kMissing;
};

}  // namespace baleen::events
