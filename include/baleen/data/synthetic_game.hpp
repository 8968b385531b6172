#pragma once

// A synthetic free-to-play game, for the demo and for tests. Spend comes from simulated purchases
// at store prices, driven by hidden traits, and not from any model's own distribution.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <string_view>
#include <utility>

#include "baleen/core/random.hpp"
#include "baleen/data/table.hpp"

namespace baleen {
namespace detail {

struct Player {
  int country = 0;
  int campaign = 0;
  bool on_ios = false;
  double engagement = 0;
  double wealth = 0;
  double days_active = 0;
  double purchases_per_day = 0;
};

/// Calls event(day) for each arrival of a Poisson process before `end`.
template <class Event>
void arrivals(double per_day, double end, Random& random, const Event& event) {
  double day = 0;
  while ((day -= std::log(1 - random.uniform()) / per_day) < end) event(day);
}

inline constexpr std::array<std::pair<std::string_view, double>, 10> kCountryWealth{{{"US", 0.6},
                                                                                     {"BR", -0.6},
                                                                                     {"IN", -0.9},
                                                                                     {"DE", 0.3},
                                                                                     {"JP", 0.9},
                                                                                     {"GB", 0.3},
                                                                                     {"KR", 0.7},
                                                                                     {"TR", -0.5},
                                                                                     {"FR", 0.1},
                                                                                     {"MX", -0.4}}};

inline Player draw_player(Random& random) {
  Player player;
  player.country = static_cast<int>(std::pow(random.uniform(), 1.5) * kCountryWealth.size());
  player.campaign = static_cast<int>(std::pow(random.uniform(), 3) * 60);
  const double country_wealth = kCountryWealth[player.country].second;
  player.on_ios = random.uniform() < 0.35 + 0.25 * country_wealth;
  const double campaign_quality = 0.4 * Random(player.campaign).normal();
  player.engagement = campaign_quality + random.normal();
  player.wealth = country_wealth + (player.on_ios ? 0.3 : 0) + 0.9 * random.normal();
  player.days_active = std::exp(2.3 + 0.9 * player.engagement + 0.7 * random.normal());
  const double willingness = -2.2 + 0.7 * player.engagement + 0.5 * player.wealth;
  if (random.uniform() < 1 / (1 + std::exp(-willingness))) {
    player.purchases_per_day =
        std::exp(-2.7 + 0.3 * player.engagement + 0.4 * player.wealth + 0.5 * random.normal());
  }
  return player;
}

inline double draw_price(const Player& player, Random& random) {
  constexpr std::array kPrices{0.99, 1.99, 4.99, 9.99, 19.99, 49.99, 99.99};
  return kPrices[std::clamp(std::lround(1.3 + 1.2 * player.wealth + 0.8 * random.normal()), 0L,
                            6L)];
}

}  // namespace detail

/// A row for each user: `user`, attributes, what they did in their first 7 days, and `ltv`, their
/// spend in the 60 days after those.
inline Table synthetic_game(std::size_t users, std::uint64_t seed = 0) {
  constexpr double kObserved = 7;
  constexpr double kHorizon = 60;
  require(users <= kMaxRows, "a table holds at most ", kMaxRows, " rows");
  std::vector<Column> texts;
  for (const char* name : {"user", "country", "platform", "campaign"})
    texts.push_back(Column::of_categories(name));
  std::vector<Column> numbers;
  for (const char* name :
       {"sessions", "minutes", "last_seen_day", "shop_visits", "purchases", "spend", "ltv"}) {
    numbers.push_back(Column::of_numbers(name));
  }
  for (std::size_t user = 0; user < users; ++user) {
    Random random(seed, user);
    const detail::Player player = detail::draw_player(random);
    const double observed = std::min(player.days_active, kObserved);
    double sessions = 1, minutes = 3, last_seen = 0, visits = 0, purchases = 0, spend = 0, ltv = 0;
    detail::arrivals(std::exp(0.2 + 0.4 * player.engagement), observed, random, [&](double day) {
      ++sessions;
      minutes += std::exp(2 + 0.3 * player.engagement + 0.6 * random.normal());
      last_seen = day;
    });
    detail::arrivals(0.1 + 3 * player.purchases_per_day, observed, random,
                     [&](double) { ++visits; });
    detail::arrivals(player.purchases_per_day, std::min(player.days_active, kObserved + kHorizon),
                     random, [&](double day) {
                       (day < kObserved ? spend : ltv) += detail::draw_price(player, random);
                       purchases += day < kObserved ? 1 : 0;
                     });
    texts[0].append(std::to_string(user + 1).insert(0, 1, 'u'));
    texts[1].append(detail::kCountryWealth[player.country].first);
    texts[2].append(player.on_ios ? "ios" : "android");
    texts[3].append("campaign_" + std::to_string(player.campaign));
    const std::array row{sessions, minutes, last_seen, visits, purchases, spend, ltv};
    for (std::size_t i = 0; i < row.size(); ++i) numbers[i].append(std::round(100 * row[i]) / 100);
  }
  Table table(std::move(texts));
  for (Column& column : numbers) table.add(std::move(column));
  return table;
}

}  // namespace baleen
