#pragma once

// A log's events, user by user and in time order. Rows are first dealt into *shelves*, each a run
// of users whose events fit in cache, and all later work is done shelf by shelf.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "baleen/core/aligned.hpp"
#include "baleen/core/thread_pool.hpp"
#include "baleen/data/events/ledger.hpp"
#include "baleen/data/events/money.hpp"
#include "baleen/data/events/population.hpp"

namespace baleen::events {

struct Event {
  // Leaves the members unset, so that making room for a log does not write it twice.
  Event() {}  // NOLINT(modernize-use-equals-default)

  Micros time;
  double amount;
  Row row;
  /// Within the shelf.
  std::uint16_t user;
  /// Its type's place in EventLog::types.
  std::uint16_t type;
};

class EventLog {
 public:
  EventLog(const Table& log, const Table* installs, Recipe& recipe, ThreadPool& pool,
           const Cluster& cluster)
      : population(log, installs, recipe),
        times(log[recipe.time], recipe.time_unit),
        passes_(filtered(log, recipe.filters)),
        money(
            log, recipe, [&](std::size_t row) { return passes(row); }, cluster),
        sessions(log, recipe.session),
        orders(log, recipe.order_id),
        type_column_(log, recipe.event) {
    for (const std::string& name : recipe.numbers) numbers.push_back(log[name].numbers());
    read_types(recipe.event);
    constexpr std::size_t kEventsOnAShelf = 1 << 15;
    while (shelf_bits_ < 12 &&
           (log.rows() + 1) << shelf_bits_ < kEventsOnAShelf * population.size() / 2)
      ++shelf_bits_;
    deal(log.rows(), pool);
  }

  int shelves() const { return static_cast<int>(shelf_starts_.size()) - 1; }

  /// Sorts a shelf, and calls visit(user, events) for each of its users, also those with no event.
  template <class Visit>
  void sort_shelf(int shelf, std::vector<Event>& scratch, const Visit& visit) {
    const std::span<Event> own(events_.data() + shelf_starts_[shelf],
                               events_.data() + shelf_starts_[shelf + 1]);
    const auto [first_user, end_user] = users_of(shelf);
    std::vector<std::uint32_t> ends(end_user - first_user + 1);
    for (const Event& event : own) ++ends[event.user + 1];
    std::partial_sum(ends.begin(), ends.end(), ends.begin());
    scratch.assign(own.begin(), own.end());
    for (const Event& event : scratch) own[ends[event.user]++] = event;
    for (Row user = first_user, first = 0; user < end_user; first = ends[user++ - first_user]) {
      const std::span<Event> events = own.subspan(first, ends[user - first_user] - first);
      const auto is_before = [&](const Event& a, const Event& b) {
        return a.time != b.time ? a.time < b.time : breaks_tie(a, b);
      };
      if (!std::ranges::is_sorted(events, is_before)) std::ranges::sort(events, is_before);
      visit(user, events);
    }
  }

  std::pair<Row, Row> users_of(int shelf) const {
    const std::size_t first = static_cast<std::size_t>(shelf) << shelf_bits_;
    return {first, std::min(population.size(), first + (std::size_t{1} << shelf_bits_))};
  }

  Population population;
  TimeReader times;

 private:
  std::vector<bool> passes_;

 public:
  Money money;
  Texts sessions;
  Texts orders;
  std::vector<std::span<const double>> numbers;
  /// The distinct types of event, in order.
  std::vector<std::string> types{""};
  /// Of the rows that are no user's events.
  Ledger ledger;

 private:
  static std::vector<bool> filtered(const Table& log, const std::vector<RowFilter>& filters) {
    std::vector<bool> result(filters.empty() ? 0 : log.rows(), true);
    for (const RowFilter& filter : filters) {
      const Texts column(log, filter.column);
      std::vector<bool> is_kept;
      for (const std::string& level : column->levels()) {
        const auto matches = [key = name_key(level)](const std::string& value) {
          return name_key(value) == key;
        };
        is_kept.push_back(std::ranges::any_of(filter.values, matches) != filter.excludes);
      }
      for (std::size_t row = 0; row < result.size(); ++row)
        result[row] = result[row] && is_kept[column->codes()[row]];
    }
    return result;
  }

  bool passes(std::size_t row) const { return passes_.empty() || passes_[row]; }

  void read_types(const std::string& name) {
    if (!type_column_.exists()) return;
    const std::vector<std::string>& levels = type_column_->levels();
    require(levels.size() <= 65535, "'", name, "' has ", levels.size(),
            " values, too many for types of event");
    types.clear();
    type_of_code_.resize(levels.size());
    for (const Row code : text_order(levels))
      type_of_code_[code] = types.size(), types.push_back(levels[code]);
  }

  /// Events of one instant are ordered by all that features read of them, never by their row.
  bool breaks_tie(const Event& a, const Event& b) const {
    if (sessions.exists() && sessions[a.row] != sessions[b.row])
      return sessions[a.row] < sessions[b.row];
    if (a.amount != b.amount || a.type != b.type)
      return std::tie(a.amount, a.type) < std::tie(b.amount, b.type);
    const auto key = [](double value) { return std::isnan(value) ? 0 : order_key(value); };
    for (const std::span<const double> values : numbers) {
      if (key(values[a.row]) != key(values[b.row])) return key(values[a.row]) < key(values[b.row]);
    }
    return false;
  }

  /// Counts, and then places, each part's rows.
  void deal(std::size_t rows, ThreadPool& pool) {
    const std::size_t count =
        (population.size() + (std::size_t{1} << shelf_bits_) - 1) >> shelf_bits_;
    const std::size_t part = std::max<std::size_t>(1 << 16, rows / 64 + 1),
                      parts = (rows + part - 1) / part;
    std::vector<std::vector<std::size_t>> places(parts, std::vector<std::size_t>(count));
    std::vector<Ledger> ledgers(parts);
    const auto counts = [&](std::size_t row, Row user) {
      return user < Population::kStranger && passes(row) && times.has(row);
    };
    pool.run_blocks(rows, part, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (std::size_t row = first; row < end; ++row) {
        const Row user = population.user_in_row(row);
        if (counts(row, user)) {
          ++places[first / part][user >> shelf_bits_];
          continue;
        }
        const Ledger::Fate fate = !passes(row)                  ? Ledger::kFiltered
                                  : user == Population::kNobody ? Ledger::kNoUser
                                  : !times.has(row)             ? Ledger::kUndated
                                                                : Ledger::kUnknownUser;
        ledgers[first / part].fates[fate].add(money[row]);
      }
    });
    for (const Ledger& each : ledgers) ledger.add(each);
    for (std::size_t shelf = 0; shelf < count; ++shelf) {
      std::size_t next = shelf_starts_.back();
      for (std::vector<std::size_t>& own : places) next += std::exchange(own[shelf], next);
      shelf_starts_.push_back(next);
    }
    events_.resize(shelf_starts_.back());
    pool.run_blocks(rows, part, [&](std::size_t first, std::size_t end, int /*thread*/) {
      std::size_t* own = places[first / part].data();
      for (std::size_t row = first; row < end; ++row) {
        const Row user = population.user_in_row(row);
        if (!counts(row, user)) continue;
        Event& event = events_[own[user >> shelf_bits_]++];
        event.time = times[row];
        event.amount = money[row];
        event.row = static_cast<Row>(row);
        event.user = static_cast<std::uint16_t>(user & ((1U << shelf_bits_) - 1));
        event.type = type_column_.exists() ? type_of_code_[type_column_->codes()[row]] : 0;
      }
    });
  }

  Texts type_column_;
  std::vector<std::uint16_t> type_of_code_;
  unsigned shelf_bits_ = 0;
  std::vector<std::size_t> shelf_starts_{0};
  AlignedVector<Event> events_;
};

}  // namespace baleen::events
