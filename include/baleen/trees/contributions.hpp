#pragma once

// TreeSHAP (Lundberg et al. 2020): each feature's Shapley value for a row's raw score, where a
// feature that is left out sends the row both ways, in the shares of the training rows.
//
// For one leaf, let feature j's tests let through the share z_j of the training rows, and let o_j
// be 1 if they let this row through. Feature i then gets the leaf's value times (o_i - z_i) times
// the integral over t from 0 to 1 of the product over the other j of z_j + (o_j - z_j) t. That is
// a polynomial, so a few Gauss-Legendre points give it exactly, and one pass serves all leaves.

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {
namespace trees {

/// Integrates polynomials of degree below 2 `count` over [0, 1].
struct GaussLegendre {
  explicit GaussLegendre(int count) {
    for (int i = 0; i < count; ++i) {
      double x = std::cos(std::numbers::pi * (i + 0.75) / (count + 0.5)), slope = 1;
      for (int step = 0; step < 8; ++step) {
        double value = 1, before = 0;
        for (int n = 1; n <= count; ++n)
          before = std::exchange(value, ((2 * n - 1) * x * value - (n - 1) * before) / n);
        slope = count * (x * value - before) / (x * x - 1);
        x -= value / slope;
      }
      points.push_back((1 + x) / 2);
      weights.push_back(1 / ((1 - x * x) * slope * slope));
    }
  }

  std::vector<double> points;
  std::vector<double> weights;
};

/// Explains one tree for a block of rows at a time, so that the inner loops run over rows.
class TreeExplainer {
 public:
  static constexpr std::size_t kRows = 64;

  TreeExplainer(const TreeSum& sum, const GaussLegendre& rule, int depth)
      : sum_(sum),
        rule_(rule),
        size_(rule.points.size() * kRows),
        products_((depth + 1) * size_, 1),
        totals_(products_.size()),
        passes_((depth + 1) * kRows, 1),
        goes_high_(passes_.size()),
        paths_(sum.features()) {}

  /// Adds to values[feature * kRows + i], for the row first + i. Returns the tree's mean.
  double add(const Tree& tree, const Inputs& inputs, std::size_t first, std::size_t end,
             double* values) {
    tree_ = &tree, inputs_ = &inputs, first_ = first, rows_ = end - first, values_ = values;
    return visit(0, 0);
  }

 private:
  /// A feature's tests so far: its z, and the depth at which passes_ holds its o.
  struct Path {
    double share = 1;
    int depth = 0;
  };

  /// From the products at this depth, sets the totals: their sum over the leaves below, each times
  /// its value.
  double visit(int at, int depth) {
    const TreeNode& node = tree_->nodes[at];
    const double* products = &products_[depth * size_];
    double* totals = &totals_[depth * size_];
    if (node.is_leaf()) {
      for (std::size_t i = 0; i < size_; ++i) totals[i] = node.value * products[i];
      return node.value;
    }
    std::fill_n(totals, size_, 0.0);
    double* goes_high = &goes_high_[depth * kRows];
    for (std::size_t i = 0; i < rows_; ++i)
      goes_high[i] = tree_->child(at, sum_.row(*inputs_, first_ + i)) - node.low;
    const Path before = paths_[node.rule.feature];
    double mean = 0;
    for (const int side : {0, 1}) {
      const double share =
          node.rows == 0 ? 0.5
                         : static_cast<double>(tree_->nodes[node.low + side].rows) / node.rows;
      const double* passed = &passes_[before.depth * kRows];
      double* passes = &passes_[(depth + 1) * kRows];
      for (std::size_t i = 0; i < kRows; ++i)
        passes[i] = passed[i] * (side == 1 ? goes_high[i] : 1 - goes_high[i]);
      paths_[node.rule.feature] = {before.share * share, depth + 1};
      mean += share *
              follow(node.low + side, depth, before, share, &values_[node.rule.feature * kRows]);
    }
    paths_[node.rule.feature] = before;
    return mean;
  }

  /// Takes the edge to `child`. The feature's factor replaces its last one, and its credit for the
  /// leaves below replaces what the last edge will give it. A row passes both tests, only the last,
  /// or neither, so each term is one of three numbers.
  double follow(int child, int depth, const Path& before, double share, double* credit) {
    const double* passed = &passes_[before.depth * kRows];
    const double* passes = &passes_[(depth + 1) * kRows];
    const double was = before.share, now = was * share;
    const auto each_point = [&](const auto& body) {
      for (std::size_t q = 0; q < rule_.points.size(); ++q) {
        const double t = rule_.points[q];
        body(q, depth * size_ + q * kRows, t, was + (1 - was) * t, now + (1 - now) * t);
      }
    };
    each_point([&](std::size_t /*q*/, std::size_t at, double t, double hot_was, double hot_now) {
      const double both = hot_now / hot_was, last = now * (1 - t) / hot_was;
      for (std::size_t i = 0; i < kRows; ++i) {
        products_[at + size_ + i] =
            products_[at + i] *
            (passes[i] * both + (passed[i] - passes[i]) * last + (1 - passed[i]) * share);
      }
    });
    const double mean = visit(child, depth + 1);
    each_point([&](std::size_t q, std::size_t at, double t, double hot_was, double hot_now) {
      const double owed = (1 - was) / hot_was;
      const double both = rule_.weights[q] * ((1 - now) / hot_now - owed),
                   last = rule_.weights[q] * (-1 / (1 - t) - owed);
      for (std::size_t i = 0; i < kRows; ++i) {
        const double below = totals_[at + size_ + i];
        credit[i] += below * (passes[i] * both + (passed[i] - passes[i]) * last);
        totals_[at + i] += below;
      }
    });
    return mean;
  }

  const TreeSum& sum_;
  const GaussLegendre& rule_;
  /// Of one depth's products or totals: a block of rows for each point.
  std::size_t size_;
  std::vector<double> products_;
  std::vector<double> totals_;
  std::vector<double> passes_;
  std::vector<double> goes_high_;
  std::vector<Path> paths_;

  const Tree* tree_ = nullptr;
  const Inputs* inputs_ = nullptr;
  std::size_t first_ = 0;
  std::size_t rows_ = 0;
  double* values_ = nullptr;
};

/// A column for each feature, and a last one for the mean; they add up to raw score `output`.
inline Outputs contributions(const TreeSum& sum, const Inputs& inputs, int output,
                             ThreadPool& pool) {
  require(output >= 0 && output < sum.outputs(), "the model has no raw score number ", output);
  int depth = 1;
  for (const Tree& tree : sum.trees) depth = std::max(depth, tree.depth());
  const GaussLegendre rule((std::min(depth, sum.features()) + 1) / 2);
  const bool is_log_money = sum.link == Link::kExp || (sum.link == Link::kZiln && output == 1);
  const double unit = sum.link == Link::kIdentity ? sum.unit : 1;
  Outputs result(sum.features() + 1, std::vector<double>(inputs.rows));
  constexpr std::size_t kRows = TreeExplainer::kRows;
  pool.run_blocks(inputs.rows, kRows, [&](std::size_t first, std::size_t end, int /*thread*/) {
    TreeExplainer explainer(sum, rule, depth);
    std::vector<double> values(sum.features() * kRows);
    double mean = 0;
    for (std::size_t tree = output; tree < sum.trees.size(); tree += sum.outputs())
      mean += explainer.add(sum.trees[tree], inputs, first, end, values.data());
    for (std::size_t row = first; row < end; ++row) {
      for (int feature = 0; feature < sum.features(); ++feature)
        result[feature][row] = unit * sum.scale * values[feature * kRows + row - first];
      result.back()[row] =
          unit * (sum.base[output] + sum.scale * mean) + (is_log_money ? std::log(sum.unit) : 0);
    }
  });
  return result;
}

}  // namespace trees

/// For each feature in the schema's order, and last for the mean, what it adds to each row's score
/// before the link: an amount, a log odds or a logarithm. A ZILN model has three such scores.
inline Outputs contributions(const Learned<TreeModel>& learned, const Table& table, int output = 0,
                             int threads = 0) {
  ThreadPool pool(threads);
  return learned.stand_ins.average(learned.schema.read(table), [&](const Inputs& inputs) {
    return trees::contributions(learned.model.sum(), inputs, output, pool);
  });
}

}  // namespace baleen
