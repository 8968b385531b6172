#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/data/events/recipe.hpp"
#include "baleen/data/table.hpp"

namespace baleen::events {

/// How many minor units make one of a currency (ISO 4217).
inline double minor_units_in(const std::string& currency) {
  const auto is_among = [key = name_key(currency)](std::string_view codes) {
    return key.size() == 3 && codes.contains(key);
  };
  if (is_among("bif clp djf gnf isk jpy kmf krw pyg rwf ugx vnd vuv xaf xof xpf")) return 1;
  return is_among("bhd iqd jod kwd lyd omr tnd") ? 1000 : 100;
}

/// A sum of amounts without the dust of binary fractions: 0.1 + 0.2 - 0.3 must not make a payer.
class Total {
 public:
  void add(double amount) { sum_ += amount, size_ += std::abs(amount); }

  double value() const {
    if (std::abs(sum_) <= 1e-13 * size_) return 0;
    return size_ < 1e6 ? static_cast<double>(
                             static_cast<std::int64_t>(sum_ * 1e9 + std::copysign(0.5, sum_))) /
                             1e9
                       : sum_;
  }

 private:
  double sum_ = 0;
  double size_ = 0;
};

/// Each row's money in one currency.
class Money {
 public:
  /// If the log has one currency and the recipe no rates, the recipe learns that one, so that its
  /// model will refuse any other. is_kept(row) tells which rows must have a rate.
  template <class IsKept>
  Money(const Table& log, Recipe& recipe, const IsKept& is_kept, const Cluster& cluster)
      : name_(recipe.amount), amounts_(log[recipe.amount].numbers()) {
    if (!recipe.quantity.empty()) quantities_ = log[recipe.quantity].numbers();
    if (!recipe.refunded.empty()) refunded_ = log[recipe.refunded].numbers();
    if (recipe.currency.empty()) return;
    const Column currencies = log[recipe.currency].as_categories();
    codes_.assign(currencies.codes().begin(), currencies.codes().end());
    std::vector<bool> is_used(currencies.levels().size());
    for (std::size_t row = 0; row < codes_.size(); ++row) {
      if (std::abs(amounts_[row]) > 0 && is_kept(row)) is_used[codes_[row]] = true;
    }
    find_rates(currencies.levels(), is_used, recipe, cluster);
  }

  double operator[](std::size_t row) const {
    if (std::isnan(amounts_[row]) || amounts_[row] == 0) return 0;
    const double money =
        converted(quantities_.empty() ? amounts_[row] : amounts_[row] * quantities_[row], row);
    if (!(std::abs(money) < 1e30))
      fail("row ", row + 1, " has an amount in '", name_, "', but it or its quantity is ",
           std::isnan(money) ? "missing" : "too large");
    return money;
  }

  /// Exports write it with either sign.
  double refunded(std::size_t row) const {
    return refunded_.empty() || !std::isfinite(refunded_[row])
               ? 0
               : converted(std::abs(refunded_[row]), row);
  }

 private:
  struct Rate {
    double units;
    double worth;
  };

  double converted(double amount, std::size_t row) const {
    return codes_.empty() ? amount : amount / rates_[codes_[row]].units * rates_[codes_[row]].worth;
  }

  void find_rates(const std::vector<std::string>& levels, const std::vector<bool>& is_used,
                  Recipe& recipe, const Cluster& cluster) {
    std::vector<std::string> names;
    for (std::size_t code = 0; code < levels.size(); ++code) {
      if (is_used[code]) names.push_back(name_key(levels[code]));
    }
    names = cluster.joined(names);
    std::set<std::string> used(names.begin(), names.end());
    require(!used.contains(""), "a row has an amount, but no currency in '", recipe.currency, "'");
    if (recipe.rates.empty() && used.size() == 1) recipe.rates[*used.begin()] = 1;
    std::map<std::string, double> known;
    for (const auto& [name, rate] : recipe.rates) known[name_key(name)] = rate;
    std::erase_if(used, [&](const std::string& name) { return known.contains(name); });
    require(used.empty(),
            "amounts in different currencies cannot be added, and there is no rate for: ",
            listed(used), "; give --rates, such as usd=1,eur=1.1");
    for (const std::string& level : levels)
      rates_.push_back({recipe.minor_units ? minor_units_in(level) : 1, known[name_key(level)]});
  }

  std::string name_;
  std::span<const double> amounts_;
  std::span<const double> quantities_;
  std::span<const double> refunded_;
  std::vector<std::int32_t> codes_;
  std::vector<Rate> rates_;
};

}  // namespace baleen::events
