#pragma once

// The synthetic game as a ready table, for examples and tests.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "baleen/data/synthetic_players.hpp"
#include "baleen/data/table.hpp"

namespace baleen {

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
