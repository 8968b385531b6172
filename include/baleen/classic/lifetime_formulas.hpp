#pragma once

// The buy-till-you-die models. Everything is in logarithms or positive series, so a customer with
// no repeat purchase, or with thousands, is no special case. Times share any one unit.

#include <cmath>

#include "baleen/math/activations.hpp"

namespace baleen {

struct Customer {
  /// Purchases after the first.
  double repeats = 0;
  /// From the first purchase to the last, and to the end of observation.
  double recency = 0;
  double age = 0;
  /// The mean of the repeat purchases.
  double mean_spend = 0;
};

namespace classic {

/// std::lgamma writes a global sign, which threads would race for.
inline double log_gamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}

/// ln(x (x + 1) ... (x + count - 1))
inline double log_rising(double x, double count) {
  // The product is quicker, and for a large x keeps digits that the difference would lose.
  if (count > 24 || count != std::floor(count)) return log_gamma(x + count) - log_gamma(x);
  double product = 1;
  for (int i = 0; i < static_cast<int>(count); ++i) product *= x + i;
  return std::log(product);
}

/// The Gauss series F(a + b, 1; a + 1; z), by the continued fraction of the incomplete beta
/// function.
inline double gauss_fraction(double a, double b, double z) {
  double c = 1, d = 1 / (1 - (a + b) * z / (a + 1)), result = d;
  for (int m = 1; m < 100000; ++m) {
    const double even = m * (b - m) * z / ((a + 2 * m - 1) * (a + 2 * m));
    const double odd = -(a + m) * (a + b + m) * z / ((a + 2 * m) * (a + 2 * m + 1));
    for (const double term : {even, odd}) {
      d = 1 / (1 + term * d);
      c = 1 + term / c;
      result *= c * d;
    }
    if (!(std::abs(c * d - 1) > 1e-14)) break;
  }
  return result;
}

}  // namespace classic

/// Fader, Hardie and Lee (2005): purchase rates are gamma(r, alpha), and after each repeat purchase
/// a customer leaves with a chance that is beta(a, b).
struct BgNbd {
  double r, alpha, a, b;

  /// Of having left against being alive.
  double log_odds_gone(const Customer& c) const {
    if (c.repeats == 0) return -HUGE_VAL;
    return std::log(a / (b + c.repeats - 1)) +
           (r + c.repeats) * std::log((alpha + c.age) / (alpha + c.recency));
  }

  double log_likelihood(const Customer& c) const {
    using classic::log_rising;
    return log_rising(r, c.repeats) + r * std::log(alpha) + log_rising(b, c.repeats) -
           log_rising(a + b, c.repeats) - (r + c.repeats) * std::log(alpha + c.age) +
           math::softplus(log_odds_gone(c));
  }

  /// Sums, over the negative binomial number of chances to buy, how many are taken before leaving.
  double purchases_if_alive(const Customer& c, double horizon) const {
    const double shape = r + c.repeats, z = horizon / (alpha + c.age + horizon);
    double log_scale = shape * std::log1p(-z), chance = 1, stays = 1, taken = 0, total = 0;
    for (int n = 0; n < 10'000'000; ++n) {
      const double growth = (shape + n) / (n + 1) * z;
      chance *= growth;
      taken += stays;
      stays *= (b + c.repeats + n) / (a + b + c.repeats + n);
      total += chance * taken;
      if (chance > 1e100) chance *= 1e-100, total *= 1e-100, log_scale += std::log(1e100);
      if (growth < 1 && chance * taken <= 1e-14 * (1 - z) * total) break;
    }
    return std::exp(log_scale + std::log(total));
  }
};

/// Schmittlein, Morrison and Colombo (1987): purchase rates are gamma(r, alpha), and the rates of
/// leaving gamma(s, beta).
struct ParetoNbd {
  double r, alpha, s, beta;

  double log_odds_gone(const Customer& c) const {
    if (c.recency >= c.age) return -HUGE_VAL;
    const double k = r + s + c.repeats, h = alpha >= beta ? s + 1 : r + c.repeats,
                 larger = std::max(alpha, beta);
    const auto log_f = [&](double time) {
      const double z = std::abs(alpha - beta) / (larger + time);
      return (1 - h) * std::log1p(-z) + std::log(classic::gauss_fraction(k, 1 - h, z)) -
             k * std::log(larger + time);
    };
    const double from_last = log_f(c.recency);
    return std::log(s / k) + from_last +
           std::log(-std::expm1(std::min(0.0, log_f(c.age) - from_last))) - log_alive_term(c);
  }

  double log_likelihood(const Customer& c) const {
    return classic::log_rising(r, c.repeats) + r * std::log(alpha) + s * std::log(beta) +
           log_alive_term(c) + math::softplus(log_odds_gone(c));
  }

  double purchases_if_alive(const Customer& c, double horizon) const {
    const double stretch = std::log1p(horizon / (beta + c.age));
    return (r + c.repeats) * (beta + c.age) / (alpha + c.age) *
           (s == 1 ? stretch : -std::expm1((1 - s) * stretch) / (s - 1));
  }

 private:
  double log_alive_term(const Customer& c) const {
    return -(r + c.repeats) * std::log(alpha + c.age) - s * std::log(beta + c.age);
  }
};

template <class Purchases>
double chance_alive(const Purchases& model, const Customer& customer) {
  return math::sigmoid(-model.log_odds_gone(customer));
}

template <class Purchases>
double expected_purchases(const Purchases& model, const Customer& customer, double horizon) {
  return chance_alive(model, customer) * model.purchases_if_alive(customer, horizon);
}

/// Fader, Hardie and Lee (2005): a customer's amounts are gamma(p, rate), and the rates gamma(q,
/// nu).
struct GammaGamma {
  double p, q, nu;

  /// For a customer with repeat purchases.
  double log_likelihood(const Customer& c) const {
    const double shape = p * c.repeats;
    return classic::log_rising(q, shape) - classic::log_gamma(shape) + q * std::log(nu) +
           (shape - 1) * std::log(c.mean_spend) + shape * std::log(c.repeats) -
           (shape + q) * std::log(nu + c.repeats * c.mean_spend);
  }

  /// It needs q above 1, which a fit keeps to.
  double expected_spend(const Customer& c) const {
    return p * (nu + c.repeats * c.mean_spend) / (p * c.repeats + q - 1);
  }
};

}  // namespace baleen
