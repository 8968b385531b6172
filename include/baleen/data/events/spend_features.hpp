#pragma once

// Recency, frequency and money. Times are in days.

#include <algorithm>
#include <array>
#include <cmath>

#include "baleen/data/events/history.hpp"

namespace baleen::events {

/// Activity over the last `days` of the window.
struct Tally {
  double events = 0;
  double active_days = 0;
  double purchases = 0;
  double purchase_days = 0;
  Total spend;

  /// Takes events from the latest back.
  void add(const Event& event, std::int64_t day) {
    ++events;
    active_days += std::exchange(last_day_, day) != day ? 1 : 0;
    if (event.amount == 0) return;
    spend.add(event.amount);
    if (event.amount < 0) return;
    ++purchases;
    purchase_days += std::exchange(last_purchase_day_, day) != day ? 1 : 0;
  }

 private:
  std::int64_t last_day_ = -1;
  std::int64_t last_purchase_day_ = -1;
};

template <class Put>
void put_totals(const History& history, const Recipe& recipe, Put& put) {
  Tally tally;
  auto next = history.events.rbegin();
  const auto count_back = [&](std::int64_t days) {
    for (; next != history.events.rend() && history.days_back(*next) < days; ++next)
      tally.add(*next, history.days_back(*next));
  };
  for (const int days :
       recipe.cutoff ? std::array{7, 30, 90, 180, 365} : std::array{1, 3, 7, 14, 30}) {
    if (!recipe.cutoff && days * kDay >= recipe.observe) break;
    count_back(days);
    put(tally.events, "events_last_", days, 'd');
    put(tally.purchase_days, "purchase_days_last_", days, 'd');
    put(tally.spend.value(), "spend_last_", days, 'd');
  }
  count_back(std::numeric_limits<std::int64_t>::max());
  put(tally.events, "events");
  put(tally.active_days, "active_days");
  put(tally.purchases, "purchases");
  put(tally.purchase_days, "purchase_days");
  put(tally.spend.value(), "spend");
  put(history.events.empty() ? kMissing : in_days(history.end - history.events.back().time),
      "recency");
  if (!recipe.cutoff) return;
  const double age = in_days(history.end - history.start);
  put(age, "age");
  put(tally.spend.value() / std::max(age, 1.0), "spend_per_day");
  put(tally.purchase_days / std::max(age, 1.0), "purchase_days_per_day");
}

/// A basket of many lines is one decision, so sizes are also taken by the day.
template <class Put>
void put_purchases(const History& history, const Recipe& recipe, Put& put) {
  Total refunds, gross, of_day, of_first_day;
  double count = 0, days = 0, largest = kMissing, largest_day = kMissing, first_age = kMissing,
         recency = kMissing;
  std::int64_t day = -1;
  for (const Event& event : history.events) {
    if (event.amount < 0) refunds.add(-event.amount);
    if (event.amount <= 0) continue;
    if (std::exchange(day, history.days_back(event)) != day) ++days, of_day = {};
    for (Total* total : {&gross, &of_day}) total->add(event.amount);
    if (days == 1) of_first_day = of_day;
    largest = std::fmax(largest, event.amount);
    largest_day = std::fmax(largest_day, of_day.value());
    recency = in_days(history.end - event.time);
    if (++count == 1) first_age = recency;
  }
  put(refunds.value(), "refunds");
  put(count > 0 ? gross.value() / count : kMissing, "purchase_mean");
  put(largest, "purchase_largest");
  put(count > 0 ? gross.value() / days : kMissing, "day_spend_mean");
  put(largest_day, "day_spend_largest");
  put(count > 0 ? of_day.value() : kMissing, "day_spend_last");
  put(days > 1 ? (gross.value() - of_first_day.value()) / (days - 1) : kMissing,
      "repeat_spend_mean");
  put(first_age, "first_purchase_age");
  put(recency, "purchase_recency");

  auto next = history.events.rbegin();
  for (int place = 1; place <= recipe.sequence; ++place) {
    next = count < place ? history.events.rend()
                         : std::find_if(
                               next, history.events.rend(),
                               [](const Event& event) { return event.amount > 0; });
    const bool exists = next != history.events.rend();
    put(exists ? next->amount : kMissing, "purchase_amount_s", place);
    put(exists ? in_days(history.end - next++->time) : kMissing, "purchase_age_s", place);
  }
}

/// Columns name_d1 ... name_dN, of which the last is the last day of the window. `active` is the
/// mask.
template <class Put>
void put_daily_series(const History& history, const Recipe& recipe, const EventLog& log, Put& put) {
  const int days = recipe.series_days();
  const auto recent = std::ranges::partition_point(
      history.events, [&](const Event& event) { return history.days_back(event) >= days; });
  const auto put_series = [&](const auto& name, const auto& add, const auto& value_of) {
    auto next = recent;
    for (int day = 1; day <= days; ++day) {
      Total total;
      const auto first = next;
      for (const Micros end = history.end - (days - day) * kDay;
           next != history.events.end() && next->time < end; ++next)
        add(total, *next);
      put(value_of(total, next != first), name, "_d", day);
    }
  };
  const auto sum = [](const Total& total, bool is_active) { return is_active ? total.value() : 0; };
  put_series(
      "active", [](Total&, const Event&) {},
      [](const Total&, bool is_active) { return is_active ? 1.0 : 0.0; });
  put_series("spend", [](Total& total, const Event& event) { total.add(event.amount); }, sum);
  for (std::size_t i = 0; i < log.numbers.size(); ++i) {
    put_series(
        recipe.numbers[i],
        [&](Total& total, const Event& event) {
          if (std::isfinite(log.numbers[i][event.row])) total.add(log.numbers[i][event.row]);
        },
        sum);
  }
}

}  // namespace baleen::events
