#pragma once

#include <array>
#include <optional>
#include <vector>

#include "baleen/classic/lifetime_formulas.hpp"
#include "baleen/data/schema.hpp"

namespace baleen {

enum class PurchaseProcess { kBgNbd, kParetoNbd };

struct LifetimeOptions {
  PurchaseProcess process = PurchaseProcess::kBgNbd;
  /// In days, as the features' times are.
  double horizon = 0;
};

/// Gives the expected spend, and the chance that the customer is still alive.
struct LifetimeModel {
  static constexpr std::array kColumns{"purchase_days", "first_purchase_age", "purchase_recency",
                                       "repeat_spend_mean"};

  LifetimeOptions options{};
  /// Of the process, in its order.
  std::array<double, 4> parameters{};
  GammaGamma spend{};
  /// The mean label of the users without a purchase.
  double newcomer = 0;
  /// The feature of each of kColumns.
  std::array<int, 4> features{};

  static std::array<int, 4> find_features(const Schema& schema) {
    std::array<int, 4> found{};
    for (std::size_t i = 0; i < found.size(); ++i) {
      found[i] = schema.find(kColumns[i]);
      require(found[i] >= 0 && !schema.is_category(found[i]),
              "a buy-till-you-die model needs the columns ", listed(kColumns),
              " that features of a log have, and '", kColumns[i], "' is missing or constant");
    }
    return found;
  }

  /// Nothing for a user without a purchase.
  std::optional<Customer> customer(const Inputs& inputs, std::size_t row) const {
    const auto column = [&](int i) { return inputs.numbers[features[i]][row]; };
    if (!(column(0) >= 1)) return {};
    require(column(0) < 1e6 && column(2) >= 0 && column(1) >= column(2) && column(1) < 1e6, "row ",
            row + 1, " has purchases, but not the ages of the first and the last, in order");
    return Customer{column(0) - 1, column(1) - column(2), column(1),
                    column(3) > 0 && column(3) < 1e30 ? column(3) : 0};
  }

  RowOutputs score(const Inputs& inputs, std::size_t row) const {
    const std::optional<Customer> known = customer(inputs, row);
    if (!known) return {newcomer, 1};
    const auto score_with = [&](const auto& purchases) -> RowOutputs {
      const double alive = chance_alive(purchases, *known);
      return {alive * purchases.purchases_if_alive(*known, options.horizon) *
                  spend.expected_spend(*known),
              alive};
    };
    const auto& p = parameters;
    return options.process == PurchaseProcess::kBgNbd
               ? score_with(BgNbd{p[0], p[1], p[2], p[3]})
               : score_with(ParetoNbd{p[0], p[1], p[2], p[3]});
  }

  Outputs score(const Inputs& inputs, ThreadPool& pool) const {
    Outputs outputs(2, std::vector<double>(inputs.rows));
    pool.run_blocks(inputs.rows, 1024, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (std::size_t row = first; row < end; ++row) {
        const RowOutputs own = score(inputs, row);
        outputs[0][row] = own[0], outputs[1][row] = own[1];
      }
    });
    return outputs;
  }
};

}  // namespace baleen
