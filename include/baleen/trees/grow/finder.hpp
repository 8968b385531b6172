#pragma once

// The contract between the grower and a way of finding splits.

#include <cstdint>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "baleen/trees/grow/router.hpp"
#include "baleen/trees/tree.hpp"

namespace baleen::trees {

inline void require_depth(int depth, int most = kDeepestTree) {
  require(depth >= 1 && depth <= most, "the depth must be from 1 to ", most, ", not ", depth);
}

inline void require_trees(int count) {
  require(count >= 1 && count <= 100000, "trees must be from 1 to 100000, not ", count);
}

/// When a node may split, and what a leaf predicts.
struct Growth {
  cpu::LearnerKernels::BestCut best_cut;
  int depth = kDeepestTree;
  /// If not 0, the leaf that gains most splits next, until there are this many.
  int leaves = 0;
  int leaf_rows = 1;
  int split_rows = 2;
  double l2 = 0;
  double lowest = -std::numeric_limits<double>::max();
  double highest = std::numeric_limits<double>::max();
  /// For each feature, 1 or -1 if predictions may only rise, or fall, with it; or empty.
  std::vector<int> directions{};
  std::function<bool(std::span<const Row>)> is_worth_splitting{};

  template <class Criterion>
  static Growth by() {
    return {cpu::learner_kernels().best_cut[math::Criteria::index_of<Criterion>()]};
  }

  int direction(int feature) const { return directions.empty() ? 0 : directions[feature]; }
};

struct Leaf {
  int node = 0;
  int depth = 0;
  std::span<Row> rows{};
  /// Rows that the tree does not learn from, but whose leaves are wanted.
  std::span<Row> passengers{};
  Sums sums{};
  /// Bounds on this leaf's prediction, and on that of all that grows from it.
  double lowest = 0;
  double highest = 0;
  /// Whether it may split.
  bool is_open = false;
  Split split{};
  /// For the finder's use.
  int memo = -1;
};

class Finder {
 public:
  Finder(const Bins& binned, const FixedPoint& shares, const Growth& rules, ThreadPool& threads)
      : bins(binned), sums(shares), growth(rules), pool(threads), router(binned, threads) {}
  Finder(const Finder&) = delete;
  Finder& operator=(const Finder&) = delete;
  virtual ~Finder() = default;

  /// Sets the split of each of `leaves` that is open: the root, or the two children of `parent`.
  virtual void search(Leaf* parent, std::span<Leaf> leaves) = 0;

  /// Moves the rows of the low side to the front, and returns how many they are.
  virtual std::size_t divide(Leaf& leaf, Tree& /*tree*/) {
    return router.route(leaf.split, leaf.rows);
  }

  virtual std::size_t rows_in(const Leaf& leaf) const { return leaf.rows.size(); }

  /// The leaf will not be a parent, or is done being one.
  virtual void release(Leaf& /*leaf*/) {}

  /// Stores a split in the form of the raw features.
  Rule rule_of(const Split& split, Tree& tree) const {
    const BinnedFeature& feature = bins.features[split.feature];
    if (!feature.is_category)
      return {feature.threshold(split.last_low, split.first_high), split.feature};
    LevelSets& sets = tree.sets.emplace_back(LevelSets{split.high_codes, split.low_codes});
    for (std::int32_t& code : sets.high) --code;
    for (std::int32_t& code : sets.low) --code;
    return {0, split.feature, static_cast<std::int32_t>(tree.sets.size() - 1)};
  }

  const Bins& bins;
  const FixedPoint& sums;
  const Growth& growth;
  ThreadPool& pool;
  Router router;
};

}  // namespace baleen::trees
