#pragma once

// The synthetic game as a log of events.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "baleen/data/events/recipe.hpp"
#include "baleen/data/synthetic_players.hpp"
#include "baleen/data/table.hpp"

namespace baleen {

struct SimulationOptions {
  std::size_t users = 10000;
  std::uint64_t seed = 0;
  /// The share of payers who take every purchase back some days later, which makes negative labels.
  double refund_share = 0;
  /// The windows of the truth. The log runs until a week after the last user's horizon.
  Micros observe = 7 * kDay;
  Micros horizon = 60 * kDay;
};

struct Simulation {
  /// user, time, event (install, login, round, purchase or refund), amount, order_id, moves, world,
  /// install_time, country, platform and campaign; in time order.
  Table log;
  /// user, and expected_ltv: their spend in the horizon, given their hidden traits.
  Table truth;
  /// Makes the features of this log.
  Recipe recipe;
};

namespace detail {

class Simulator {
 public:
  explicit Simulator(const SimulationOptions& options)
      : options_(options),
        observed_(in_days(options.observe)),
        ended_(observed_ + in_days(options.horizon)) {
    require(options.users <= 50'000'000, "a simulation has at most 50000000 users");
    require(options.refund_share >= 0 && options.refund_share <= 1,
            "the share of refunders must be from 0 to 1");
    require(observed_ > 0 && ended_ > observed_ && ended_ <= 3650,
            "the windows must be above 0, and at most ten years together");
  }

  Simulation run() && {
    std::vector<double> expected;
    Column users = Column::of_categories("user"), countries = Column::of_categories("country"),
           platforms = Column::of_categories("platform"),
           campaigns = Column::of_categories("campaign");
    std::vector<double> installs;
    for (Row user = 0; user < options_.users; ++user) {
      Random random(options_.seed, user);
      Player player = draw_player(random);
      // A few payers buy many times as often as the others: the whales.
      if (random.uniform() < 0.1) player.purchases_per_day *= 5;
      installs.push_back(to_seconds(kInstallDays * random.uniform()));
      expected.push_back(play(user, player, installs.back(), random));
      users.append("u" + std::to_string(user + 1));
      countries.append(kCountryWealth[player.country].first);
      platforms.append(player.on_ios ? "ios" : "android");
      campaigns.append("campaign_" + std::to_string(player.campaign));
    }
    std::ranges::stable_sort(entries_, {}, &Entry::day);
    Rows owners(entries_.size());
    std::ranges::transform(entries_, owners.begin(), &Entry::user);
    Simulation result{Table({users.take(owners)}),
                      Table({users}).add_numbers("expected_ltv", expected), recipe()};
    add_entries(result.log);
    for (double& install : installs) install += kLaunch;
    result.log.add_numbers("install_time", picked<double>(installs, owners));
    for (const Column* column : {&countries, &platforms, &campaigns})
      result.log.add(column->take(owners));
    return result;
  }

 private:
  static constexpr double kLaunch = 20458;  // Monday, 2026-01-05
  static constexpr double kInstallDays = 84;

  struct Entry {
    double day;
    Row user;
    const char* event;
    double amount = kMissing;
    std::size_t order = 0;
    float moves = NAN;
    float world = NAN;
  };

  static double to_seconds(double day) { return std::floor(day * 86400) / 86400; }

  /// Returns the player's expected spend in the horizon.
  double play(Row user, const Player& player, double install, Random& random) {
    const double left = kInstallDays + ended_ + 7 - install,
                 life = std::min(player.days_active, left);
    const auto add = [&](double day, Entry entry) {
      entry.day = to_seconds(install + day + 1e-9);
      if (day < left) entries_.push_back(entry);
    };
    add(0, {0, user, "install"});
    double progress = 0;
    arrivals(std::exp(0.2 + 0.4 * player.engagement), life, random, [&](double day) {
      if (random.uniform() * (1 + day / 3) > 1) return;  // Players come less and less often.
      add(day, {0, user, "login"});
      while (random.uniform() < 1 / (1 + std::exp(-0.3 * player.engagement))) {
        progress += random.uniform();
        const auto moves = static_cast<float>(
            std::ceil(std::exp(2.8 + 0.2 * player.engagement + 0.5 * random.normal())));
        add(day += (1 + 4 * random.uniform()) / 1440,
            {0, user, "round", kMissing, 0, moves, static_cast<float>(std::ceil(progress / 3))});
      }
    });
    const double delay = random.uniform() < options_.refund_share ? 1 + 13 * random.uniform() : 0;
    arrivals(player.purchases_per_day, life, random, [&](double day) {
      const double price = draw_price(player, random);
      add(day, {0, user, "purchase", price, ++orders_});
      if (delay > 0) add(day + delay, {0, user, "refund", -price, orders_});
    });
    const auto days_between = [&](double first, double end) {
      return std::clamp(end, 0.0, life) - std::clamp(first, 0.0, life);
    };
    return player.purchases_per_day * mean_price(player) *
           (days_between(observed_, ended_) -
            (delay > 0 ? days_between(observed_ - delay, ended_ - delay) : 0));
  }

  void add_entries(Table& log) const {
    const auto add = [&](Column column, const auto& value_of) {
      column.reserve(entries_.size());
      for (const Entry& entry : entries_) column.append(value_of(entry));
      log.add(std::move(column));
    };
    add(Column::of_numbers("time"), [](const Entry& entry) { return kLaunch + entry.day; });
    add(Column::of_categories("event"),
        [](const Entry& entry) { return std::string_view(entry.event); });
    add(Column::of_numbers("amount"), [](const Entry& entry) { return entry.amount; });
    add(Column::of_categories("order_id"), [](const Entry& entry) {
      return entry.order == 0 ? "" : "o" + std::to_string(entry.order);
    });
    add(Column::of_numbers("moves"), [](const Entry& entry) { return double{entry.moves}; });
    add(Column::of_numbers("world"), [](const Entry& entry) { return double{entry.world}; });
  }

  Recipe recipe() const {
    return {.user = "user",
            .time = "time",
            .amount = "amount",
            .observe = options_.observe,
            .horizon = options_.horizon,
            .order_id = "order_id",
            .event = "event",
            .numbers = {"moves", "world"},
            .attributes = {"country", "platform", "campaign"}};
  }

  const SimulationOptions& options_;
  double observed_;
  double ended_;
  std::vector<Entry> entries_;
  std::size_t orders_ = 0;
};

}  // namespace detail

/// Users install over twelve weeks.
inline Simulation simulate(const SimulationOptions& options) {
  return detail::Simulator(options).run();
}

}  // namespace baleen
