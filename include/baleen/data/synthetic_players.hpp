#pragma once

// The players of a synthetic free-to-play game. Their spend comes from simulated purchases at store
// prices, driven by hidden traits, and not from any model's own distribution.

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <string_view>
#include <utility>

#include "baleen/core/random.hpp"

namespace baleen::detail {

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

inline constexpr std::array kPrices{0.99, 1.99, 4.99, 9.99, 19.99, 49.99, 99.99};
inline constexpr double kPriceSpread = 0.8;

/// The place in kPrices around which a player's purchases scatter.
inline double usual_price(const Player& player) { return 1.3 + 1.2 * player.wealth; }

inline double draw_price(const Player& player, Random& random) {
  return kPrices[std::clamp(std::lround(usual_price(player) + kPriceSpread * random.normal()), 0L,
                            6L)];
}

inline double mean_price(const Player& player) {
  double mean = kPrices[0];
  for (std::size_t i = 1; i < kPrices.size(); ++i) {
    const double z = (static_cast<double>(i) - 0.5 - usual_price(player)) / kPriceSpread;
    mean += (kPrices[i] - kPrices[i - 1]) * std::erfc(z / std::numbers::sqrt2) / 2;
  }
  return mean;
}

}  // namespace baleen::detail
