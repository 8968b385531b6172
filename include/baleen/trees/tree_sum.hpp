#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "baleen/data/schema.hpp"
#include "baleen/math/objectives.hpp"
#include "baleen/trees/tree.hpp"

namespace baleen {

/// How raw scores become outputs.
enum class Link {
  kIdentity,
  kLogistic,
  kExp,
  /// Three scores become the mean, the chance of paying, and sigma.
  kZiln,
};

/// A tree, a forest or a boosted model. Raw score k is base[k] + scale times the sum of the leaves
/// of trees k, k + outputs, ...
struct TreeSum {
  std::vector<Tree> trees{};
  std::vector<double> base{0};
  double scale = 1;
  Link link = Link::kIdentity;
  /// What the first output is counted in.
  double unit = 1;
  /// Under kZiln, the bound on a payer's mean, in units.
  double largest = 0;
  int numbers = 0;
  std::vector<int> id_counts{};
  /// For each category, the number that each id stands for, or none if rules list the ids.
  std::vector<std::vector<double>> level_values{};

  static TreeSum reading(const Schema& schema) {
    return {.numbers = static_cast<int>(schema.numbers.size()),
            .id_counts = schema.id_counts(),
            .level_values = std::vector<std::vector<double>>(schema.categories.size())};
  }

  int features() const { return numbers + static_cast<int>(id_counts.size()); }
  int outputs() const { return static_cast<int>(base.size()); }
  bool lists_ids(int feature) const {
    return feature >= numbers && level_values[feature - numbers].empty();
  }

  /// What the rules on a category see of an id.
  double value_of_id(int feature, std::int32_t id) const {
    return lists_ids(feature) ? id : level_values[feature - numbers][id];
  }

  /// The value_of that Tree takes, for one row.
  auto row(const Inputs& inputs, std::size_t index) const {
    return [this, &inputs, index](int feature) {
      return feature < numbers ? inputs.numbers[feature][index]
                               : value_of_id(feature, inputs.ids[feature - numbers][index]);
    };
  }

  /// Turns one row's sums of leaves into its outputs.
  void finish(std::span<double> values) const {
    for (int k = 0; k < outputs(); ++k) values[k] = base[k] + scale * values[k];
    if (link == Link::kLogistic) values[0] = math::sigmoid(values[0]);
    if (link == Link::kExp) values[0] = std::exp(values[0]);
    if (link == Link::kZiln) {
      const double pay = math::sigmoid(values[0]);
      values[2] = math::objective::Ziln::sigma(values[2]);
      values[0] = math::ziln_mean(pay, values[1], values[2], largest);
      values[1] = pay;
    }
    values[0] *= unit;
  }

  /// Each feature's share of the gain of all splits. A surrogate earns its agreement times the gain
  /// of the split that it mimics.
  std::vector<double> importance() const {
    std::vector<double> shares(features());
    double total = 0;
    const auto credit = [&](const Rule& rule, double gain) {
      shares[rule.feature] += gain;
      total += gain;
    };
    for (const Tree& tree : trees) {
      for (int at = 0; at < tree.size(); ++at) {
        const TreeNode& node = tree.nodes[at];
        if (!node.is_leaf()) credit(node.rule, node.gain);
        if (tree.surrogates.empty()) continue;
        for (const Surrogate& each : tree.surrogates[at])
          credit(each.rule, each.agreement * node.gain);
      }
    }
    for (double& share : shares) share = total > 0 ? share / total : 0;
    return shares;
  }
};

/// The likeliest count when `mean` is expected. The paper calls a user a buyer if it is at least 1.
inline double poisson_mode(double mean) { return std::floor(mean); }

inline constexpr int kMostTreeOutputs = math::objective::Ziln::kOutputs;

}  // namespace baleen
