#pragma once

// Fits the buy-till-you-die models to the columns that build_features makes. They learn from the
// observed purchases alone; labels serve only the users who have not bought yet.

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "baleen/classic/lifetime_model.hpp"
#include "baleen/classic/simplex.hpp"
#include "baleen/core/random.hpp"
#include "baleen/data/learn.hpp"

namespace baleen {
namespace classic {

/// Searches over the logarithms of the parameters, within e^-14 and e^14 of the start.
template <class Model, std::size_t Size, class Make>
Model most_likely(std::span<const Customer> customers, int threads, const Make& make) {
  std::map<std::array<double, 4>, double> counts;
  for (const Customer& c : customers) ++counts[{c.repeats, c.recency, c.age, c.mean_spend}];
  std::vector<std::pair<Customer, double>> distinct;
  distinct.reserve(counts.size());
  for (const auto& [key, count] : counts)
    distinct.push_back({{key[0], key[1], key[2], key[3]}, count});
  constexpr std::size_t kBlock = 256;
  std::vector<double> totals(distinct.size() / kBlock + 1);
  ThreadPool pool(threads);
  const auto model_at = [&](std::array<double, Size> logs) {
    for (double& value : logs) value = std::exp(value);
    return Model(std::apply(make, logs));
  };
  return model_at(
      minimize(std::array<double, Size>{}, [&](const std::array<double, Size>& logs) -> double {
        if (std::ranges::any_of(logs, [](double value) { return std::abs(value) > 14; }))
          return NAN;
        const Model model = model_at(logs);
        pool.run_blocks(
            distinct.size(), kBlock, [&](std::size_t first, std::size_t end, int /*thread*/) {
              double total = 0;
              for (const auto& [customer, count] : std::span(distinct).subspan(first, end - first))
                total -= count * model.log_likelihood(customer);
              totals[first / kBlock] = total;
            });
        return std::accumulate(totals.begin(), totals.end(), 0.0);
      }));
}

inline double mean_of(std::span<const Customer> customers, double Customer::* part) {
  double total = 0;
  for (const Customer& customer : customers) total += customer.*part;
  return total / static_cast<double>(customers.size());
}

inline void require_repeats(std::span<const Customer> customers) {
  require(std::ranges::count_if(customers, [](const Customer& c) { return c.repeats > 0; }) >= 2,
          "a buy-till-you-die model needs at least two customers who bought on more than one day");
}

}  // namespace classic

/// The BgNbd or ParetoNbd of greatest likelihood.
template <class Purchases>
Purchases fit_purchases(std::vector<Customer> customers, int threads = 1) {
  classic::require_repeats(customers);
  for (Customer& customer : customers) customer.mean_spend = 0;
  const double age = classic::mean_of(customers, &Customer::age);
  // Beyond this many ages beta changes next to nothing, and the series takes thousands of terms.
  constexpr double kLargestBeta = 100;
  return classic::most_likely<Purchases, 4>(
      customers, threads, [&](double a, double b, double c, double d) {
        return Purchases{
            a, b * age, c,
            std::is_same_v<Purchases, ParetoNbd> ? std::min(d, kLargestBeta) * age : d};
      });
}

inline GammaGamma fit_spend(std::vector<Customer> customers, int threads = 1) {
  std::erase_if(customers, [](const Customer& c) { return !(c.repeats > 0 && c.mean_spend > 0); });
  classic::require_repeats(customers);
  for (Customer& customer : customers) customer.recency = customer.age = 0;
  const double spend = classic::mean_of(customers, &Customer::mean_spend);
  // At q = 1 the mean is infinite, and below it the formula turns negative.
  return classic::most_likely<GammaGamma, 3>(
      customers, threads,
      [&](double p, double q, double nu) { return GammaGamma{p, 1.1 + q, nu * spend}; });
}

inline LifetimeModel learn(const Sample& sample, const LifetimeOptions& options) {
  LifetimeModel model{.options = options, .features = LifetimeModel::find_features(sample.schema)};
  require(options.horizon > 0 && options.horizon <= 36500,
          "a buy-till-you-die model needs its horizon in days: train it on a log, or set horizon");
  require(sample.labels.weights.empty(), "a buy-till-you-die model takes no weight or exposure");
  std::vector<Customer> customers;
  Rows newcomers;
  for (const Row row : sample.rows) {
    const std::optional<Customer> known = model.customer(sample.inputs, row);
    known ? customers.push_back(*known) : newcomers.push_back(row);
  }
  if (!newcomers.empty()) model.newcomer = std::max(0.0, sample.labels.mean(newcomers));
  // Seven parameters need no more.
  constexpr std::size_t kMostCustomers = 20000;
  if (customers.size() > kMostCustomers)
    Random(sample.seed).shuffle(customers), customers.resize(kMostCustomers);
  const int threads = sample.pool.threads();
  model.spend = fit_spend(customers, threads);
  if (options.process == PurchaseProcess::kBgNbd) {
    const auto [r, alpha, a, b] = fit_purchases<BgNbd>(customers, threads);
    model.parameters = {r, alpha, a, b};
  } else {
    const auto [r, alpha, s, beta] = fit_purchases<ParetoNbd>(customers, threads);
    model.parameters = {r, alpha, s, beta};
  }
  return model;
}

}  // namespace baleen
