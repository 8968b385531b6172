#pragma once

// Cuts one user's events into what features may see and what makes the label, and accounts for the
// rest. What happens to an event never depends on a later one.

#include <algorithm>
#include <cmath>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "baleen/data/events/history.hpp"

namespace baleen::events {

struct UserWindows {
  History history{};
  /// False for someone who starts too late, or too early.
  bool is_member = false;
  /// NaN if the horizon has not ended.
  double label = kMissing;
  /// For each of the earlier horizons that has.
  std::vector<double> earlier_labels{};
};

/// What is known of the log as a whole.
struct LogPeriod {
  std::optional<Micros> start;
  Micros end;
  /// Later events, and users, are left out.
  Micros limit;
  bool has_only_dates;
};

/// One for each thread.
class WindowCutter {
 public:
  /// `installs` is null unless the log has its own column of install times.
  WindowCutter(const Recipe& recipe, const EventLog& log, const TimeReader* installs,
               const LogPeriod& period)
      : recipe_(recipe), log_(log), installs_(installs), period_(period) {}

  /// Moves the observed events to the front of `events`.
  UserWindows cut(Row user, std::span<Event> events, Ledger& ledger) {
    Micros start = start_of(user, events);
    // Or a purchase dated on the day of the install would seem to come before it.
    if (period_.has_only_dates && start != kNoTime && !events.empty())
      start = events[0].time + day_of(start - events[0].time) * kDay;
    const Micros end = recipe_.cutoff.value_or(start + recipe_.observe);
    const bool is_early = !recipe_.cutoff && start != kNoTime && start < period_.start;
    if (is_early || start == kNoTime || start >= std::min(end, period_.limit)) {
      const Ledger::Fate fate = is_early       ? Ledger::kEarlyUser
                                : start >= end ? Ledger::kLateUser
                                               : Ledger::kAfterEnd;
      for (const Event& event : events) ledger.fates[fate].add(event.amount);
      ledger.early_users += is_early ? 1 : 0;
      return {};
    }
    const bool is_mature = end + recipe_.horizon <= period_.end;
    find_duplicates(events);
    std::size_t observed = 0;
    Total spend;
    double purchases = 0;
    std::vector<double> earlier;
    const auto close_horizons = [&](Micros now) {
      for (const Micros length : std::span(recipe_.earlier_horizons).subspan(earlier.size())) {
        if (end + length <= std::min(now, period_.end))
          earlier.push_back(label_of(spend.value(), purchases));
      }
    };
    for (std::size_t i = 0; i < events.size(); ++i) {
      const Event event = events[i];
      close_horizons(event.time);
      const Ledger::Fate fate = !is_duplicate_.empty() && is_duplicate_[i] ? Ledger::kDuplicate
                                : event.time >= period_.limit              ? Ledger::kAfterEnd
                                : event.time < start                       ? Ledger::kBeforeInstall
                                : event.time >= end + recipe_.horizon      ? Ledger::kAfterHorizon
                                : event.amount < 0 && recipe_.refunds == Refunds::kGross
                                    ? Ledger::kIgnoredRefund
                                : event.time < end ? Ledger::kObserved
                                : is_mature        ? Ledger::kInHorizon
                                                   : Ledger::kImmature;
      ledger.fates[fate].add(event.amount);
      if (fate == Ledger::kObserved) events[observed++] = event;
      if (event.amount == 0 || (fate > Ledger::kInHorizon && fate != Ledger::kImmature)) continue;
      if (event.amount < 0 && fate != Ledger::kImmature) ledger.refunds.add(event.amount);
      if (fate == Ledger::kObserved) continue;
      spend.add(event.amount);
      purchases += event.amount > 0 ? 1 : 0;
      const double refunded = event.amount > 0 && recipe_.refunds != Refunds::kGross
                                  ? log_.money.refunded(event.row)
                                  : 0;
      if (refunded > 0) spend.add(-refunded);
      if (refunded > 0 && is_mature) ledger.refunded_later.add(-refunded);
    }
    close_horizons(period_.end);
    const double label = is_mature ? label_of(spend.value(), purchases) : kMissing;
    if (recipe_.label == Label::kSpend && label > spend.value()) ledger.floored.add(-spend.value());
    ledger.immature_users += is_mature ? 0 : 1;
    return {{events.first(observed), start, end}, true, label, std::move(earlier)};
  }

 private:
  Micros start_of(Row user, std::span<const Event> events) const {
    if (!log_.population.install_times.empty()) return log_.population.install_times[user];
    if (events.empty()) return kNoTime;
    // Only the first instant's rows have a say: a later row must not move the window.
    std::optional<Micros> install;
    for (std::size_t i = 0;
         installs_ != nullptr && i < events.size() && events[i].time == events[0].time; ++i) {
      if (installs_->has(events[i].row))
        install = std::min(install.value_or(std::numeric_limits<Micros>::max()),
                           (*installs_)[events[i].row]);
    }
    return install.value_or(events[0].time);
  }

  double label_of(double spend, double purchases) const {
    if (recipe_.label == Label::kPurchases) return purchases;
    if (recipe_.label == Label::kPays) return spend > 0 ? 1 : 0;
    return recipe_.refunds == Refunds::kFloored ? std::max(spend, 0.0) : spend;
  }

  /// A refund may carry its purchase's id, and several may be partial, so it repeats only a row of
  /// its own amount. Rows without money, which some logs tag with an order too, all stay.
  void find_duplicates(std::span<const Event> events) {
    if (!log_.orders.exists()) return;
    is_duplicate_.assign(events.size(), false);
    orders_.clear();
    for (std::size_t i = 0; i < events.size(); ++i) {
      if (events[i].amount != 0 && !is_no_id(log_.orders[events[i].row]))
        orders_.emplace_back(log_.orders->codes()[events[i].row], std::min(events[i].amount, 0.0),
                             i);
    }
    std::ranges::sort(orders_);
    for (std::size_t k = 1; k < orders_.size(); ++k) {
      const auto [order, refund, place] = orders_[k];
      const auto [last_order, last_refund, last_place] = orders_[k - 1];
      if (order != last_order || refund != last_refund) continue;
      // A resend may have been converted at another day's rate.
      const double amount = events[place].amount, first = events[last_place].amount;
      require(std::abs(amount - first) <= 0.05 * std::abs(first), "the order '",
              log_.orders[events[place].row], "' has the amounts ", first, " and ", amount,
              ", so its rows are not copies; if they are lines of one order, leave out --order-id");
      is_duplicate_[place] = true;
    }
  }

  const Recipe& recipe_;
  const EventLog& log_;
  const TimeReader* installs_;
  LogPeriod period_;
  std::vector<std::tuple<std::int32_t, double, std::size_t>> orders_;
  std::vector<bool> is_duplicate_;
};

}  // namespace baleen::events
