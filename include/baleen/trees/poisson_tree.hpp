#pragma once

// The Poisson regression tree, as rpart grows it (Therneau and Atkinson 1997). Splits are chosen at
// the raw rates; nodes are valued, and pruned, at rates shrunk towards the root's.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/data/splits.hpp"
#include "baleen/trees/cost_complexity.hpp"
#include "baleen/trees/grow/exact_finder.hpp"
#include "baleen/trees/grow/grower.hpp"
#include "baleen/trees/grow/label_sums.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

/// rpart's maxdepth, minsplit, minbucket, cp, shrink, maxsurrogate and xval, with its defaults.
struct PoissonTreeOptions {
  int depth = 30;
  int split_rows = 20;
  int leaf_rows = 7;
  /// The share of the root's deviance that a split must save.
  double complexity = 0.01;
  /// The prior's coefficient of variation; 0 does not shrink.
  double shrink = 1;
  /// With 0, each split learns a side for missing values.
  int surrogates = 5;
  /// For the cross-validated errors in the complexity table; 0 leaves them out.
  int table_folds = 10;
  /// Prunes further, to the smallest tree within one standard error of the table's best.
  bool one_standard_error = false;
};

namespace trees {

/// Half the deviance of an observed rate from a predicted one, for each unit of exposure.
inline double poisson_half_deviance(double observed, double rate) {
  return (observed > 0 ? observed * std::log(observed / rate) : 0) - (observed - rate);
}

/// A tree before pruning, with all that pruning needs. Risks are deviances.
struct PoissonGrowth {
  TreeSum sum;
  std::vector<double> risks;
  std::vector<double> complexities;
  /// Of a leaf.
  double price = 0;
  /// The sum of the rows' own weights, without their exposures.
  double weight = 0;

  /// A part of the rows takes its price from the `whole`, as in rpart.
  PoissonGrowth(const Sample& sample, const PoissonTreeOptions& options, const PoissonGrowth* whole)
      : sum(TreeSum::reading(sample.schema)),
        labels_(sample, 1),
        self_terms_(labels_.values.size()) {
    const Rows all = all_rows(self_terms_.size());
    for (const Row row : all) {
      const double rate = labels_.values[row];
      self_terms_[row] = rate > 0 ? labels_.weights[row] * rate * std::log(rate) : 0;
      weight += own_weight(sample, row);
    }
    const double root_rate = sample.labels.mean(sample.rows);
    if (options.shrink > 0 && root_rate > 0) {
      const double count = std::min(1 / (options.shrink * options.shrink), 1e30);
      prior_ = {count, count / root_rate};
    }
    price = whole == nullptr ? options.complexity * assess(all).risk
                             : whole->price * weight / whole->weight;
    grow(sample, options);
    complexities = trees::complexities(sum.trees[0], risks, price);
  }

  /// Moves down from node `at` while the split there is worth more than `limit`.
  template <class ValueOf>
  int descend(int at, double limit, const ValueOf& value_of) const {
    const Tree& tree = sum.trees[0];
    while (!tree.nodes[at].is_leaf() && complexities[at] > std::max(limit, price))
      at = tree.child(at, value_of);
    return at;
  }

 private:
  struct Assessment {
    double rate;
    double risk;
  };

  double own_weight(const Sample& sample, std::size_t row) const {
    const std::span<const double> exposures = sample.labels.exposures;
    return labels_.weights[row] / (exposures.empty() ? 1 : exposures[sample.rows[row]]);
  }

  Assessment assess(std::span<const Row> rows) const {
    double count = 0, exposure = 0, self = 0;
    for (const Row row : rows) {
      count += labels_.weights[row] * labels_.values[row];
      exposure += labels_.weights[row];
      self += self_terms_[row];
    }
    const double rate = (count + prior_.value) / (exposure + prior_.weight);
    return {rate, std::max(0.0, 2 * self -
                                    math::criterion::PoissonDeviance::merit(count, exposure, rate) -
                                    2 * count)};
  }

  void grow(const Sample& sample, const PoissonTreeOptions& options) {
    const Bins bins = Bins::exact(sample, options.surrogates > 0);
    FixedPoint sums, votes;
    labels_.write(sums, sample.pool, [](std::size_t /*row*/) { return 1; });
    votes.set(bins.rows, sample.pool,
              [&](std::size_t row) { return Share{0, own_weight(sample, row)}; });
    Growth growth =
        labels_.growth<math::criterion::PoissonDeviance>(options.depth, options.leaf_rows);
    growth.split_rows = options.split_rows;

    growth.is_worth_splitting = [&](std::span<const Row> rows) {
      return assess(rows).risk > price;
    };
    ExactFinder finder(bins, sums, growth, sample.pool, options.surrogates, votes);
    Rows rows = all_rows(bins.rows);
    Grown grown = Grower(finder, rows).grow();
    sum.unit = std::ldexp(1.0, std::ilogb(sample.labels.unit(sample.rows)));
    for (int at = 0; at < grown.tree.size(); ++at) {
      const Assessment node = assess(grown.rows[at]);
      grown.tree.nodes[at].value = static_cast<float>(node.rate / sum.unit);
      risks.push_back(node.risk);
    }
    sum.trees.push_back(std::move(grown.tree));
  }

  LabelSums labels_;
  /// Each row's y ln(y / t), the part of its deviance that no rate changes.
  std::vector<double> self_terms_;
  Share prior_{};
};

/// A row for each size of tree, from the root alone to the largest that is worth its price.
inline std::vector<ComplexityRow> complexity_table(const PoissonGrowth& grown) {
  const Tree& tree = grown.sum.trees[0];
  std::map<double, ComplexityRow, std::greater<>> steps{{grown.price, {}}};
  for (int at = 0; at < tree.size(); ++at) {
    if (grown.complexities[at] <= grown.price) continue;
    const int low = tree.nodes[at].low;
    ++steps[grown.complexities[at]].splits;
    steps[grown.complexities[at]].error +=
        grown.risks[at] - grown.risks[low] - grown.risks[low + 1];
  }
  const double root = grown.risks[0] > 0 ? grown.risks[0] : 1;
  std::vector<ComplexityRow> table;
  ComplexityRow row{.error = 1};
  for (const auto& [complexity, step] : steps) {
    row.complexity = complexity / root;
    table.push_back(row);
    row.splits += step.splits;
    row.error -= step.error / root;
  }
  return table;
}

/// Scores each size by trees grown on the other folds and pruned midway, on a log scale, to the
/// next smaller size.
inline void cross_validate(const Sample& sample, const PoissonTreeOptions& options,
                           const PoissonGrowth& whole, std::vector<ComplexityRow>& table) {
  const int count =
      static_cast<int>(std::min<std::size_t>(options.table_folds, sample.rows.size()));
  const Folds folds = Folds::of_rows(sample.rows.size(), count, sample.seed);
  for (int fold = 0; fold < count; ++fold) {
    sample.progress((fold + 1.0) / (count + 1));
    const baleen::Split split = folds.split(fold);
    const Rows rows = picked(sample.rows, split.train);
    const PoissonGrowth part(sample.on(rows), options, &whole);
    for (const Row row : picked(sample.rows, split.held_out)) {
      int at = 0;
      for (std::size_t i = 0; i < table.size(); ++i) {
        const double midway = i == 0 ? 10 * table[0].complexity
                                     : std::sqrt(table[i - 1].complexity * table[i].complexity);
        at = part.descend(at, midway * whole.risks[0] * part.weight / whole.weight,
                          part.sum.row(sample.inputs, row));
        const double rate = std::max(1e-30F, part.sum.trees[0].nodes[at].value) * part.sum.unit;
        const double error = 2 * sample.labels.weight(row) *
                             poisson_half_deviance(sample.labels.values[row], rate) /
                             whole.risks[0];
        table[i].held_out_error += error;
        table[i].held_out_deviation += error * error;
      }
    }
  }
  for (ComplexityRow& row : table) {
    const double centre =
        row.held_out_error * row.held_out_error / static_cast<double>(sample.rows.size());
    row.held_out_deviation = std::sqrt(std::max(0.0, row.held_out_deviation - centre));
  }
}

}  // namespace trees

/// The model gives a rate: the expected count for one unit of exposure.
inline TreeModel learn(const Sample& sample, const PoissonTreeOptions& options) {
  require(options.complexity >= 0 && options.shrink >= 0 && options.surrogates >= 0,
          "complexity, shrink and surrogates cannot be negative");
  require(options.table_folds > 0 || !options.one_standard_error,
          "one_standard_error needs table_folds");
  sample.labels.require_counts(sample.rows);
  trees::PoissonGrowth grown(sample, options, nullptr);
  std::vector<ComplexityRow> table = trees::complexity_table(grown);
  double price = grown.price;
  const auto [lowest, highest] = sample.labels.range(sample.rows);
  if (options.table_folds != 0 && lowest < highest)
    trees::cross_validate(sample, options, grown, table);
  if (options.one_standard_error) {
    const ComplexityRow best = std::ranges::min(table, {}, &ComplexityRow::held_out_error);
    const auto chosen = std::ranges::find_if(table, [&](const ComplexityRow& row) {
      return row.held_out_error <= best.held_out_error + best.held_out_deviation;
    });
    price = chosen->complexity * grown.risks[0] * (1 + 1e-12);
  }
  grown.sum.trees[0] =
      grown.sum.trees[0].pruned([&](int at) { return grown.complexities[at] > price; });
  return TreeModel(std::move(grown.sum), {.complexity = std::move(table)});
}

}  // namespace baleen
