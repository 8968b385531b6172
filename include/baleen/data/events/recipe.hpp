#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/events/time.hpp"

namespace baleen {

/// What becomes of negative amounts.
enum class Refunds {
  /// They count, so a label can be negative.
  kSigned,
  /// They are left out of features and labels.
  kGross,
  /// They count, but a label below 0 becomes 0.
  kFloored,
};

enum class Label { kSpend, kPays, kPurchases };

/// Keeps the rows whose `column` has one of `values` or, with `excludes`, none of them.
struct RowFilter {
  std::string column;
  std::vector<std::string> values;
  bool excludes = false;
};

/// How a log of events becomes a table of users. Every name is a column of the log; an empty one is
/// not used.
struct Recipe {
  std::string user;
  std::string time;
  /// An empty cell is 0. A row above 0 is a purchase, and one below 0 a refund.
  std::string amount;
  /// Multiplies the amount.
  std::string quantity{};
  /// When the user started; without it, at their first event.
  std::string install{};

  /// Set by build_features: whether a table of installs gave the users, and whether all times were
  /// whole days.
  bool uses_installs = false;
  bool has_only_dates = false;

  /// Give one of these: how long each user is observed from their start, or when observation ends
  /// for all. The horizon follows, and both windows leave out their last instant.
  Micros observe = 0;
  std::optional<Micros> cutoff{};
  Micros horizon = 0;
  /// Shorter horizons, in whole days and ascending, that get labels of their own. A user who has
  /// completed the first of them gets a row.
  std::vector<Micros> earlier_horizons{};
  Label label = Label::kSpend;
  Refunds refunds = Refunds::kSigned;

  /// A user's rows with one order id count once.
  std::string order_id{};
  /// How much of a purchase was given back at some unknown time. It lowers only the label.
  std::string refunded{};
  std::string currency{};
  /// What one of each currency is worth. Needed if there are several.
  std::map<std::string, double> rates{};
  /// Amounts are in cents, yen, fils and so on.
  bool minor_units = false;
  std::vector<RowFilter> filters{};
  TimeUnit time_unit = TimeUnit::kAuto;
  /// The tool's, for times that are written without one. The library's times are all UTC.
  std::string time_zone{};

  /// The type of each event, and the types that get features; by default the commonest.
  std::string event{};
  std::optional<std::vector<std::string>> event_types{};
  /// Names each event's session; without it, a session ends after `session_gap` with no event.
  std::string session{};
  Micros session_gap = kHour / 2;
  /// Columns of numbers to summarise, and columns whose first value describes the user.
  std::vector<std::string> numbers{};
  std::vector<std::string> attributes{};
  /// How many of the last days get columns of their own; by default the whole days of `observe`, up
  /// to 28.
  std::optional<int> days{};
  /// How many of the last purchases do.
  int sequence = 3;

  void check() const {
    require((observe > 0) != cutoff.has_value(),
            "give either how long to observe each user, or a cutoff");
    for (const Micros length : {observe, horizon, session_gap, cutoff.value_or(0) / 10})
      require(length <= 36500 * kDay && length >= -36500 * kDay,
              "a window or cutoff is out of range");
    require(horizon > 0 && session_gap > 0 && observe >= 0,
            "the horizon and the session gap must be above 0");
    Micros before = 0;
    for (const Micros length : earlier_horizons)
      require(
          length > std::exchange(before, length) && length < horizon && length % kDay == 0 &&
              earlier_horizons.size() < 16,
          "there can be up to 16 horizons, in ascending order, and all but the last in whole days");
    require(days.value_or(0) >= 0 && days.value_or(0) <= 366 && sequence >= 0 && sequence <= 100,
            "there can be up to 366 days and 100 purchases with columns of their own");
    require(!event_types || event_types->size() <= 100, "there can be up to 100 event types");
    require(!currency.empty() || (rates.empty() && !minor_units),
            "rates and minor units need a currency column");
    for (const auto& [name, rate] : rates)
      require(rate > 0 && rate < 1e12, "the rate of ", name, " must be above 0, not ", rate);
  }

  int series_days() const {
    return days.value_or(static_cast<int>(std::min<Micros>(observe / kDay, 28)));
  }
};

}  // namespace baleen
