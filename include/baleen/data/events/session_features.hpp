#pragma once

// Table 1 of Sifa et al. (2015), for any types of event and columns of numbers: counts, gaps, and
// over each user's sessions the mean, the deviation and the correlation with time.

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include "baleen/data/events/history.hpp"

namespace baleen::events {

/// One for each thread.
class SessionFeatures {
 public:
  /// The recipe's event types must be chosen.
  SessionFeatures(const Recipe& recipe, const EventLog& log) : recipe_(recipe), log_(log) {
    for (const std::string& type : *recipe.event_types) {
      auto found = std::ranges::find(log.types, type);
      if (found == log.types.end()) found = std::ranges::find(log.types, name_key(type), name_key);
      types_.push_back(static_cast<int>(found - log.types.begin()));
    }
  }

  template <class Put>
  void put_all(const History& history, Put& put) {
    find_sessions(history);
    put(static_cast<double>(sessions_.size()), "sessions");
    gaps_.clear();
    Series lengths, gaps;
    double playtime = 0;
    for (std::size_t i = 0; i < sessions_.size(); ++i) {
      const Session& session = sessions_[i];
      const double length = in_days(session.events.back().time - session.events.front().time);
      playtime += length;
      lengths.add(session.start, length);
      if (i > 0)
        gaps.add(session.start, gaps_.emplace_back(in_days(session.events.front().time -
                                                           sessions_[i - 1].events.back().time)));
    }
    put(playtime, "playtime");
    lengths.put_moments(put, "session_length");
    put_gaps(gaps, put, "session_gap");
    by_session([](const Event&) { return 1.0; }).put_moments(put, "session_events");
    by_session([](const Event& event) { return event.amount; }).put_moments(put, "session_spend");
    by_session([](const Event& event) {
      return event.amount > 0 ? 1.0 : 0.0;
    }).put_moments(put, "session_purchases");
    for (std::size_t i = 0; i < types_.size(); ++i)
      put_type(history, types_[i], (*recipe_.event_types)[i], put);
    for (std::size_t i = 0; i < log_.numbers.size(); ++i)
      put_number(history, log_.numbers[i], recipe_.numbers[i], put);
  }

 private:
  struct Session {
    std::span<const Event> events;
    /// In days since the user's.
    double start;
  };

  void find_sessions(const History& history) {
    sessions_.clear();
    const auto parts = [&](const Event& a, const Event& b) {
      const bool are_named =
          log_.sessions.exists() && !log_.sessions[a.row].empty() && !log_.sessions[b.row].empty();
      return are_named ? log_.sessions->codes()[a.row] != log_.sessions->codes()[b.row]
                       : b.time - a.time > recipe_.session_gap;
    };
    for (auto first = history.events.begin(), end = first; first != history.events.end();
         first = end) {
      for (++end; end != history.events.end() && !parts(end[-1], *end);) ++end;
      sessions_.push_back({{first, end}, in_days(first->time - history.start)});
    }
  }

  template <class ValueOf>
  Series by_session(const ValueOf& value_of) const {
    Series series;
    for (const Session& session : sessions_) {
      double sum = 0;
      for (const Event& event : session.events) sum += value_of(event);
      series.add(session.start, sum);
    }
    return series;
  }

  /// gaps_ holds the series' values.
  template <class Put, class... Name>
  void put_gaps(const Series& series, Put& put, const Name&... name) {
    put(series.last(), name..., "_last");
    series.put_moments(put, name...);
    std::ranges::sort(gaps_);
    const std::size_t count = gaps_.size();
    put(count > 0 ? (gaps_[(count - 1) / 2] + gaps_[count / 2]) / 2 : kMissing, name..., "_median");
    put(count > 0 ? gaps_.back() : kMissing, name..., "_largest");
  }

  template <class Put>
  void put_type(const History& history, int type, const std::string& name, Put& put) {
    gaps_.clear();
    Series gaps;
    const Event* last = nullptr;
    for (const Event& event : history.events) {
      if (event.type != type) continue;
      if (last != nullptr)
        gaps.add(in_days(event.time - history.start),
                 gaps_.emplace_back(in_days(event.time - last->time)));
      last = &event;
    }
    put(last == nullptr ? 0 : gaps.count() + 1, "event_", name, "_count");
    put_gaps(gaps, put, "event_", name, "_gap");
    by_session([&](const Event& event) {
      return event.type == type ? 1.0 : 0.0;
    }).put_moments(put, "event_", name, "_per_session");
  }

  template <class Put>
  void put_number(const History& history, std::span<const double> values, const std::string& name,
                  Put& put) {
    double sum = 0, largest = kMissing, last = kMissing;
    for (const Event& event : history.events) {
      const double value = values[event.row];
      if (std::isfinite(value))
        sum += value, largest = value < largest ? largest : value, last = value;
    }
    put(sum, name, "_sum");
    put(largest, name, "_largest");
    put(last, name, "_last");
    by_session([&](const Event& event) {
      return std::isfinite(values[event.row]) ? values[event.row] : 0;
    }).put_moments(put, name, "_per_session");
  }

  const Recipe& recipe_;
  const EventLog& log_;
  /// Each of the recipe's types, as the log numbers it.
  std::vector<int> types_;
  std::vector<Session> sessions_;
  std::vector<double> gaps_;
};

}  // namespace baleen::events
