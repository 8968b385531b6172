#pragma once

// The finder of single trees: it tries every cut between two distinct values of a node.

#include <algorithm>
#include <span>
#include <vector>

#include "baleen/trees/grow/cutter.hpp"
#include "baleen/trees/grow/surrogates.hpp"

namespace baleen::trees {

class ExactFinder final : public Finder {
 public:
  /// With `surrogates` above 0, a split is chosen on the rows that have its feature, and up to that
  /// many surrogates place the others; in choosing them a row has the weight that `votes` gives it.
  /// Otherwise a split learns which side the other rows belong to.
  ExactFinder(const Bins& binned, const FixedPoint& shares, const Growth& rules,
              ThreadPool& threads, int surrogates, const FixedPoint& votes)
      : Finder(binned, shares, rules, threads),
        most_surrogates_(surrogates),
        votes_(votes),
        cutters_(threads.threads(), Cutter(*this)),
        groupers_(threads.threads()),
        sides_(surrogates > 0 ? binned.rows : 0) {}

  void search(Leaf* /*parent*/, std::span<Leaf> leaves) override {
    for (Leaf& leaf : leaves) {
      if (!leaf.is_open) continue;
      std::vector<Split> splits(bins.size());
      pool.run(bins.size(), [&](int feature, int thread) {
        Groups groups = groupers_[thread](bins.features[feature], leaf.rows,
                                          [all = sums.of_rows()](Row row) { return all[row]; });
        const Sums total = most_surrogates_ > 0 ? leaf.sums - groups.missing() : leaf.sums;
        if (most_surrogates_ > 0) groups = groups.present();
        cutters_[thread].consider({feature, feature, groups, total}, leaf, splits[feature]);
      });
      for (Split& split : splits) {
        // Two features that divide the rows alike may differ by rounding; the first wins.
        if (split.gain > leaf.split.gain * (1 + 1e-10)) leaf.split = std::move(split);
      }
    }
  }

  std::size_t divide(Leaf& leaf, Tree& tree) override {
    if (most_surrogates_ == 0) return Finder::divide(leaf, tree);
    const auto side = [&](const Split& split, Row row) {
      const BinnedFeature& feature = bins.features[split.feature];
      return side_of(split, feature, feature.wide[row]);
    };
    for (const Row row : leaf.rows) sides_[row] = side(leaf.split, row);
    tree.surrogates.resize(tree.nodes.size() + 2);
    const std::vector<Mimic> mimics = find_mimics(leaf, tree);
    const std::size_t low = router.partition(leaf.rows, [&](Row row) {
      if (sides_[row] != Side::kUnknown) return sides_[row] == Side::kHigh;
      for (const Mimic& mimic : mimics) {
        const Side found = side(mimic.split, row);
        if (found != Side::kUnknown) return (found == Side::kHigh) != mimic.is_reversed;
      }
      return leaf.split.missing_is_high;
    });
    leaf.split.low = sums.total(leaf.rows.first(low));
    return low;
  }

 private:
  /// Also records them as the node's surrogates, and sends what is left with the majority.
  std::vector<Mimic> find_mimics(Leaf& leaf, Tree& tree) {
    const auto by_side = [&](Row row) {
      const std::int64_t mass = votes_.of_rows()[row].mass;
      return Sums{sides_[row] == Side::kHigh ? mass : 0, sides_[row] == Side::kLow ? mass : 0};
    };
    std::vector<Mimic> mimics(bins.size());
    pool.run(bins.size(), [&](int index, int thread) {
      if (index == leaf.split.feature) return;
      const BinnedFeature& feature = bins.features[index];
      const MimicSearch search(groupers_[thread](feature, leaf.rows, by_side).present(), votes_);
      mimics[index] = feature.is_category ? search.of_category() : search.of_number();
      mimics[index].split.feature = index;
    });
    Sums placed{};
    for (const Row row : leaf.rows) placed += by_side(row);
    const std::int64_t high = placed.value >> votes_.grid().row_bits;
    const std::int64_t low = placed.mass >> votes_.grid().row_bits;
    leaf.split.missing_is_high = high > low;
    const std::int64_t majority = std::max(low, high);
    std::erase_if(mimics, [&](const Mimic& mimic) { return mimic.agreeing <= majority; });
    std::ranges::stable_sort(mimics, std::greater(), &Mimic::agreeing);
    mimics.resize(std::min<std::size_t>(mimics.size(), most_surrogates_));
    for (const Mimic& mimic : mimics) {
      tree.surrogates[leaf.node].push_back({rule_of(mimic.split, tree), mimic.is_reversed,
                                            static_cast<double>(mimic.agreeing - majority) /
                                                static_cast<double>(std::min(low, high))});
    }
    return mimics;
  }

  int most_surrogates_;
  const FixedPoint& votes_;
  std::vector<Cutter> cutters_;
  std::vector<Grouper> groupers_;
  std::vector<Side> sides_;
};

}  // namespace baleen::trees
