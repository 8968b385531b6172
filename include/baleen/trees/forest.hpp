#pragma once

// The random forest (Breiman 2001), for who pays or for how much.

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/trees/grow/grower.hpp"
#include "baleen/trees/grow/sampling_finder.hpp"
#include "baleen/trees/out_of_bag.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

struct ForestOptions {
  /// Predicts the label, by squared error, and not whether it is above 0, by Gini.
  bool regression = false;
  int trees = 151;
  /// How many features a split chooses from; 0 is their square root, or a third for regression.
  int features = 0;
  int leaf_rows = 1;
  int depth = kDeepestTree;
  int bins = trees::kMostBins;
  /// A category with more levels is split by its target statistics, and not into any two sets.
  int native_levels = 32;
  /// It takes several times as long as the forest.
  bool permutation_importance = false;
};

namespace trees {

class ForestGrowth {
 public:
  ForestGrowth(const Sample& sample, const ForestOptions& options)
      : sample_(sample),
        options_(options),
        sum_(TreeSum::reading(sample.schema)),
        bins_(Bins::by_quantiles(sample, sample.rows, {options.bins, options.native_levels})),
        slab_(single_columns(bins_), bins_, sample.pool),
        labels_(sample, sum_.unit = options.regression ? sample.labels.unit(sample.rows) : 1),
        growth_(
            options.regression
                ? labels_.growth<math::criterion::SquaredError>(options.depth, options.leaf_rows)
                : labels_.growth<math::criterion::Gini>(options.depth, options.leaf_rows)),
        totals_(bins_.rows),
        counts_(bins_.rows),
        rises_(bins_.size()) {
    sum_.level_values = bins_.level_values;
    sum_.scale = 1.0 / options.trees;
    sum_.trees.resize(options.trees);
  }

  /// Trees grow in rounds and are tallied in order, so threads do not change the sums.
  TreeModel run() && {
    ThreadPool& pool = sample_.pool;
    std::vector<std::unique_ptr<Worker>> workers(pool.threads());
    std::vector<Tally> round(std::min(options_.trees, 8 * pool.threads()));
    for (int first = 0; first < options_.trees; first += static_cast<int>(round.size())) {
      sample_.progress(static_cast<double>(first) / options_.trees);
      round.resize(std::min<std::size_t>(round.size(), options_.trees - first));
      pool.run(static_cast<int>(round.size()), [&](int i, int thread) {
        if (!workers[thread]) workers[thread] = std::make_unique<Worker>(*this);
        grow(first + i, *workers[thread], round[i]);
      });
      for (const Tally& tally : round) {
        for (const auto& [row, value] : tally.left_out) totals_[row] += value, ++counts_[row];
        for (std::size_t i = 0; i < tally.rises.size(); ++i)
          rises_[i] += tally.rises[i] * sum_.scale;
      }
    }
    TreeReport found = report();
    return TreeModel(std::move(sum_), std::move(found));
  }

 private:
  struct Worker {
    explicit Worker(const ForestGrowth& forest)
        : finder(forest.bins_, sums, forest.growth_, alone, forest.slab_, forest.tries()) {}

    ThreadPool alone{1};
    FixedPoint sums;
    SamplingFinder finder;
    std::vector<std::uint8_t> draws;
    Rows rows;
  };

  struct Tally {
    std::vector<std::pair<Row, float>> left_out;
    std::vector<double> rises;
  };

  int tries() const {
    const int usual =
        options_.regression ? bins_.size() / 3 : static_cast<int>(std::sqrt(bins_.size()));
    return std::clamp(options_.features > 0 ? options_.features : usual, 1, bins_.size());
  }

  void grow(int index, Worker& worker, Tally& tally) {
    Random random(sample_.seed, index);
    const std::size_t rows = bins_.rows;
    worker.draws.assign(rows, 0);
    for (std::size_t i = 0; i < rows; ++i) ++worker.draws[random.below(rows)];
    labels_.write(worker.sums, worker.alone, [&](std::size_t row) { return worker.draws[row]; });
    worker.rows.resize(rows);
    std::ranges::iota(worker.rows, Row{0});
    const std::span<Row> all = worker.rows;
    const std::size_t drawn =
        worker.finder.router.partition(all, [&](Row row) { return worker.draws[row] == 0; });
    worker.finder.start(Random(random.bits()));
    Grown grown = Grower(worker.finder, all.first(drawn), all.subspan(drawn)).grow();

    tally.left_out.clear();
    for (int at = 0; at < grown.tree.size(); ++at) {
      if (!grown.tree.nodes[at].is_leaf()) continue;
      for (const Row row : grown.passengers[at])
        tally.left_out.emplace_back(row, grown.tree.nodes[at].value);
    }
    if (options_.permutation_importance) {
      tally.rises = shuffled_errors(
          grown.tree, all.subspan(drawn), labels_, !options_.regression, bins_.size(), random,
          [&](int feature, Row row) { return bins_.features[feature].typical_value(row); });
    }
    grown.tree.nodes.shrink_to_fit();
    sum_.trees[index] = std::move(grown.tree);
  }

  TreeReport report() {
    const double error_unit = math::square(sum_.unit);
    TreeReport result{.out_of_bag = std::vector<double>(bins_.rows, kMissing)};
    double error = 0, weight = 0;
    for (std::size_t row = 0; row < bins_.rows; ++row) {
      if (counts_[row] == 0) continue;
      const double mean = totals_[row] / counts_[row];
      result.out_of_bag[row] = mean * sum_.unit;
      error += labels_.weights[row] * bag_error(!options_.regression, mean, labels_.values[row]);
      weight += labels_.weights[row];
    }
    result.out_of_bag_error = detail::ratio(error * error_unit, weight);
    for (double& rise : rises_) rise *= error_unit;
    if (options_.permutation_importance) result.permutation_importance = rises_;
    return result;
  }

  const Sample& sample_;
  const ForestOptions& options_;
  TreeSum sum_;
  Bins bins_;
  Slab slab_;
  LabelSums labels_;
  Growth growth_;
  /// For each row, over the trees that left it out.
  std::vector<double> totals_;
  std::vector<int> counts_;
  std::vector<double> rises_;
};

}  // namespace trees

/// The model gives the mean of the trees: the share that vote for paying, or an amount.
inline TreeModel learn(const Sample& sample, const ForestOptions& options) {
  trees::require_trees(options.trees);
  require(options.features >= 0, "features cannot be negative");
  if (options.regression) return trees::ForestGrowth(sample, options).run();
  const Labels classes = sample.labels.classes(sample.rows);
  return trees::ForestGrowth(sample.with(classes), options).run();
}

}  // namespace baleen
