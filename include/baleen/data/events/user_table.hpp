#pragma once

// From a log of events to a table with a row for each user.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/events/coverage.hpp"
#include "baleen/data/events/session_features.hpp"
#include "baleen/data/events/spend_features.hpp"
#include "baleen/data/events/windows.hpp"
#include "baleen/data/horizons.hpp"
#include "baleen/data/shards.hpp"

namespace baleen {

struct LogOptions {
  /// A row for each user, with the recipe's `user` and `install` and any of its attributes. It
  /// makes users of those who have no event.
  const Table* installs = nullptr;
  /// From when the log is complete; by default a little before its first time. With `observe`,
  /// users who installed earlier are left out.
  std::optional<Micros> start{};
  /// Up to when the log is complete, after which rows are left out; by default just after its last
  /// time, or the end of its last date.
  std::optional<Micros> end{};
  /// Whether its times are whole days; by default as they show.
  std::optional<bool> has_only_dates{};
  /// Keeps the users whose horizon has not ended, with a missing label.
  bool keep_immature = false;
  /// For scoring: moves the recipe's cutoff, if it has one, to the end of the log.
  bool up_to_date = false;
  /// 0 uses every processor. The result does not depend on it.
  int threads = 0;
  /// If each rank has a part of the log and of the installs, each gets some of the users.
  const Cluster* cluster = &kAlone;
};

struct UserTable {
  static constexpr const char* kId = "user";
  static constexpr const char* kLabel = "ltv";

  /// The columns user, the features, any ltv_by_Nd, and ltv. Rows are in the order of the ids, as
  /// text.
  Table table;
  /// The recipe with all that was chosen from this log, so that it gives these columns on any
  /// other.
  Recipe recipe;
  Ledger ledger;
  Micros end = 0;
  /// Each row's start.
  std::vector<Micros> starts;

  /// Whether the log ends before a row's observation does, so that its features are too low.
  bool is_young(std::size_t row) const {
    return recipe.cutoff.value_or(starts[row] + recipe.observe) > end;
  }
};

namespace events {

class UserTableBuilder {
 public:
  UserTableBuilder(const Table& table, Recipe recipe, const LogOptions& options)
      : table_(table),
        options_(options),
        cluster_(*options.cluster),
        pool_(options.threads),
        recipe_(std::move(recipe)),
        log_(table, options.installs, recipe_, pool_, cluster_) {}

  UserTable build() && {
    require(recipe_.time_zone.empty() || !log_.times.is_local(), "the times in '", recipe_.time,
            "' are calendar days written as numbers, which take no time zone; leave it out, and "
            "the cutoff is read on their clock");
    recipe_.uses_installs = options_.installs != nullptr;
    const Coverage coverage(log_.times, table_.rows(), !recipe_.time_zone.empty(), pool_, cluster_);
    recipe_.has_only_dates = options_.has_only_dates.value_or(coverage.has_only_dates());
    result_.end = options_.end ? *options_.end : coverage.end();
    if (options_.up_to_date && recipe_.cutoff) recipe_.cutoff = result_.end;
    cut_windows({options_.start ? options_.start : coverage.start(), result_.end,
                 options_.end.value_or(std::numeric_limits<Micros>::max()),
                 recipe_.has_only_dates});
    choose_rows();
    add_ids();
    for (const std::string& name : recipe_.attributes) add_attribute(name);
    add_features();
    result_.recipe = std::move(recipe_);
    return std::move(result_);
  }

 private:
  void cut_windows(const LogPeriod& period) {
    std::optional<TimeReader> installs;
    if (!recipe_.install.empty() && options_.installs == nullptr)
      installs.emplace(table_[recipe_.install], recipe_.time_unit);
    windows_.resize(log_.population.size());
    std::vector<Ledger> ledgers(log_.shelves());
    std::vector<std::vector<Event>> scratch(pool_.threads());
    std::vector<std::vector<std::size_t>> type_counts(
        pool_.threads(), std::vector<std::size_t>(log_.types.size() + 16));
    pool_.run(log_.shelves(), [&](int shelf, int thread) {
      WindowCutter cutter(recipe_, log_, installs ? &*installs : nullptr, period);
      log_.sort_shelf(shelf, scratch[thread], [&](Row user, std::span<Event> events) {
        windows_[user] = cutter.cut(user, events, ledgers[shelf]);
        for (const Event& event : windows_[user].history.events) ++type_counts[thread][event.type];
      });
    });
    Ledger own = log_.ledger;
    for (const Ledger& each : ledgers) own.add(each);
    for (const Ledger& each : cluster_.joined(std::vector{own})) result_.ledger.add(each);
    if (!recipe_.event_types) choose_types(type_counts);
  }

  /// The commonest among the observed events, in the order of their names.
  void choose_types(const std::vector<std::vector<std::size_t>>& by_thread) {
    constexpr std::size_t kMostTypes = 8;
    std::vector<std::size_t> own(log_.types.size());
    for (const std::vector<std::size_t>& each : by_thread)
      std::ranges::transform(own, each, own.begin(), std::plus());
    std::vector<std::string> types;
    std::vector<std::size_t> counts;
    std::tie(types, counts) = joined_counts(log_.types, own, cluster_);
    Rows chosen = text_order(types);
    std::erase_if(chosen, [&](Row type) { return counts[type] == 0 || types[type].empty(); });
    std::ranges::stable_sort(chosen, std::greater(), [&](Row type) { return counts[type]; });
    chosen.resize(std::min(chosen.size(), kMostTypes));
    std::ranges::sort(recipe_.event_types.emplace(picked<std::string>(types, chosen)));
  }

  void choose_rows() {
    const Ledger& ledger = result_.ledger;
    const bool has_events = cluster_.any(log_.ledger.read().rows < table_.rows());
    const bool has_strangers = ledger.fates[Ledger::kUnknownUser].rows > 0;
    require(has_events || (ledger.read().rows == 0 && recipe_.uses_installs),
            has_strangers
                ? message("no user of the log is among the installs, whose ids look like '",
                          log_.population.size() > 0 ? log_.population.id(0) : "", "'")
                : "no row of the log has a user and a time, and passes the filters");
    for (Row user = 0; user < windows_.size(); ++user) {
      if (!windows_[user].is_member ||
          (std::isnan(windows_[user].label) && windows_[user].earlier_labels.empty() &&
           !options_.keep_immature))
        continue;
      users_.push_back(user);
      result_.starts.push_back(windows_[user].history.start);
    }
    if (cluster_.any(!users_.empty())) return;
    require(ledger.immature_users == 0, "no user's horizon of ", duration_text(recipe_.horizon),
            " has ended when the log does, at ", time_text(result_.end),
            "; shorten the windows, or say with --end up to when the log is complete");
    require(ledger.fates[Ledger::kLateUser].rows == 0, "no user starts before the cutoff, ",
            time_text(recipe_.cutoff.value_or(0)));
    fail(
        "every user starts before the log does, or after its end; --start and --end say which "
        "period it covers");
  }

  void add_ids() {
    Column ids = Column::of_categories(UserTable::kId);
    ids.reserve(users_.size());
    for (const Row user : users_) ids.append(log_.population.id(user));
    result_.table.add(std::move(ids));
  }

  /// From the installs if they have it, else the first value that was observed.
  void add_attribute(const std::string& name) {
    if (options_.installs != nullptr && options_.installs->contains(name)) {
      result_.table.add(
          (*options_.installs)[name].take(picked<Row>(log_.population.install_rows, users_)));
      return;
    }
    const Column& column = table_[name];
    const auto has_value = [&](Row row) {
      return column.is_numeric() ? !std::isnan(column.numbers()[row])
                                 : !column.levels()[column.codes()[row]].empty();
    };
    Rows rows(users_.size(), kNoRow);
    pool_.run_blocks(users_.size(), 4096, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (std::size_t i = first; i < end; ++i) {
        Micros found = 0;
        for (const Event& event : windows_[users_[i]].history.events) {
          if (rows[i] != kNoRow && event.time > found) break;
          if (has_value(event.row) &&
              (rows[i] == kNoRow || column.text(event.row) < column.text(rows[i])))
            rows[i] = event.row, found = event.time;
        }
      }
    });
    result_.table.add(column.take(rows));
  }

  template <class Put>
  void put_row(const UserWindows& user, SessionFeatures& sessions, Put put) const {
    put_totals(user.history, recipe_, put);
    put_purchases(user.history, recipe_, put);
    sessions.put_all(user.history, put);
    put_daily_series(user.history, recipe_, log_, put);
    for (std::size_t i = 0; i < earlier_names_.size(); ++i)
      put(i < user.earlier_labels.size() ? user.earlier_labels[i] : kMissing, earlier_names_[i]);
    put(user.label, UserTable::kLabel);
  }

  /// A block of users is written row by row, and then copied column by column.
  void add_features() {
    constexpr std::size_t kBlock = 248;
    std::vector<std::string> names;
    for (const Micros length : recipe_.earlier_horizons)
      earlier_names_.push_back(horizon_column(UserTable::kLabel, length / kDay));
    SessionFeatures naming(recipe_, log_);
    put_row({}, naming,
            [&](double /*value*/, const auto&... parts) { names.push_back(message(parts...)); });
    std::vector<std::vector<double>> columns(names.size());
    pool_.run(static_cast<int>(names.size()),
              [&](int k, int /*thread*/) { columns[k].resize(users_.size()); });
    pool_.run_blocks(
        users_.size(), 16 * kBlock, [&](std::size_t start, std::size_t stop, int /*thread*/) {
          SessionFeatures sessions(recipe_, log_);
          std::vector<double> block(names.size() * kBlock);
          for (std::size_t first = start; first < stop; first += kBlock) {
            const std::size_t count = std::min(kBlock, stop - first);
            for (std::size_t i = 0; i < count; ++i) {
              for (const std::span<const double> values : log_.numbers) {
                for (const Event& event :
                     windows_[users_[std::min(first + i + 2, stop - 1)]].history.events)
                  __builtin_prefetch(&values[event.row]);
              }
              put_row(windows_[users_[first + i]], sessions,
                      [&, at = i](double value, const auto&... /*name*/) mutable {
                        block[std::exchange(at, at + kBlock)] = value;
                      });
            }
            for (std::size_t k = 0; k < names.size(); ++k)
              std::copy_n(&block[k * kBlock], count, &columns[k][first]);
          }
        });
    for (std::size_t k = 0; k < names.size(); ++k) {
      require(!result_.table.contains(names[k]), "two features would be named '", names[k],
              "'; rename the log's column that gives one of them");
      result_.table.add(Column::of_numbers(names[k], std::move(columns[k])));
    }
  }

  const Table& table_;
  const LogOptions& options_;
  const Cluster& cluster_;
  ThreadPool pool_;
  Recipe recipe_;
  EventLog log_;
  std::vector<UserWindows> windows_;
  /// Those that get a row.
  Rows users_;
  std::vector<std::string> earlier_names_;
  UserTable result_;
};

}  // namespace events

inline UserTable build_features(const Table& log, const Recipe& recipe,
                                const LogOptions& options = {}) {
  recipe.check();
  if (options.cluster->is_alone()) return events::UserTableBuilder(log, recipe, options).build();
  const auto dealt = [&](const Table& shard) {
    require_same_columns(shard, *options.cluster);
    return dealt_by(recipe.user, shard, *options.cluster);
  };
  LogOptions own = options;
  Table installs;
  if (options.installs != nullptr) own.installs = &(installs = dealt(*options.installs));
  return events::UserTableBuilder(dealt(log), recipe, own).build();
}

}  // namespace baleen
