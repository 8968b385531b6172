#pragma once

// The finder of boosting. Only the smaller child's rows are read; the other's histogram is the
// parent's less that.

#include <algorithm>
#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "baleen/trees/grow/cutter.hpp"
#include "baleen/trees/grow/histograms.hpp"

namespace baleen::trees {

class HistogramFinder final : public Finder {
 public:
  HistogramFinder(const Bins& binned, const FixedPoint& shares, const Growth& rules,
                  ThreadPool& threads)
      : Finder(binned, shares, rules, threads),
        histograms_(binned, shares, threads),
        cutters_(threads.threads(), Cutter(*this)),
        found_(histograms_.sections()),
        codes_(std::ranges::max_element(binned.features, {}, &BinnedFeature::codes)->codes) {
    std::iota(codes_.begin(), codes_.end(), 0);
  }

  void use(const std::vector<bool>& features) { histograms_.use(features); }

  void search(Leaf* parent, std::span<Leaf> leaves) override {
    sum_up(parent, leaves, [&](int section, int thread) {
      for (std::size_t i = 0; i < leaves.size(); ++i) {
        Split& best = found_[section].splits[i] = {};
        if (!leaves[i].is_open) continue;
        for (const int feature : histograms_.features_of(section)) {
          cutters_[thread].consider(
              {feature, feature, groups_of(leaves[i], feature), leaves[i].sums}, leaves[i], best);
        }
      }
    });
    for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].split = best_found(i);
  }

  /// On all ranks.
  std::size_t rows_in(const Leaf& leaf) const override { return sums.rows(leaf.sums); }

  void release(Leaf& leaf) override {
    if (leaf.memo >= 0) free_.push_back(std::exchange(leaf.memo, -1));
  }

  /// Gives histograms to the root, or to the children of `parent`.
  void sum_up(Leaf* parent, std::span<Leaf> leaves) {
    sum_up(parent, leaves, [](int /*section*/, int /*thread*/) {});
  }

  /// Gives every leaf the one split that gains most over them all, if there is any.
  bool search_together(std::span<Leaf> level) {
    root_.resize(histograms_.size());
    pool.run(histograms_.sections(), [&](int section, int thread) {
      found_[section].splits[0] = {};
      for (const int feature : histograms_.features_of(section))
        consider_together(level, feature, cutters_[thread], found_[section]);
    });
    Split split = best_found(0);
    if (!split.exists()) return false;
    split.gain /= static_cast<double>(level.size());
    for (Leaf& leaf : level) {
      leaf.split = split;
      leaf.split.low = router.with_sides(split, [&](const auto& is_high) {
        const Groups groups = groups_of(leaf, split.feature);
        Sums low{};
        for (int code = 0; code < groups.count; ++code)
          low += is_high(code) ? Sums{} : groups.sums[code];
        return low;
      });
    }
    return true;
  }

 private:
  struct alignas(128) Found {
    std::array<Split, 2> splits;
    std::vector<Sums> ordered;
    std::vector<double> gains;
  };

  template <class Then>
  void sum_up(Leaf* parent, std::span<Leaf> leaves, const Then& then) {
    const bool last_is_smaller = rows_in(leaves.back()) < rows_in(leaves[0]);
    Leaf& smaller = last_is_smaller ? leaves.back() : leaves[0];
    if (free_.empty()) {
      free_.push_back(static_cast<int>(store_.size()));
      store_.emplace_back(histograms_.size());
    }
    smaller.memo = free_.back();
    free_.pop_back();
    Sums* own = store_[smaller.memo].data();
    Sums* rest = parent == nullptr ? nullptr : store_[parent->memo].data();
    if (parent != nullptr) leaves[last_is_smaller ? 0 : 1].memo = std::exchange(parent->memo, -1);
    histograms_.build(smaller.rows, own, [&](int section, int thread) {
      for (const int feature : histograms_.features_of(section)) {
        const std::size_t first = histograms_.start(feature),
                          end = first + bins.features[feature].codes;
        for (std::size_t i = first; rest != nullptr && i < end; ++i) rest[i] = rest[i] - own[i];
      }
      then(section, thread);
    });
  }

  Groups groups_of(const Leaf& leaf, int feature) const {
    return {store_[leaf.memo].data() + histograms_.start(feature), codes_.data(),
            bins.features[feature].codes};
  }

  Split best_found(std::size_t which) {
    Split* best = &found_[0].splits[which];
    for (Found& found : found_) {
      if (found.splits[which].beats(*best)) best = &found.splits[which];
    }
    return std::move(*best);
  }

  void consider_together(std::span<const Leaf> level, int feature, Cutter& cutter, Found& found) {
    const int codes = bins.features[feature].codes;
    Sums* root = &root_[histograms_.start(feature)];
    if (level.size() == 1) std::copy_n(groups_of(level[0], feature).sums, codes, root);
    const Groups all{root, codes_.data(), codes};
    const auto scan = [&](const Groups& order, double floor) {
      found.gains.assign(order.count, 0);
      for (const Leaf& leaf : level) {
        if (!leaf.is_open) continue;
        const Sums* own = groups_of(leaf, feature).sums;
        const Sums* ordered = own + order.codes[0];
        if (bins.features[feature].is_category) {
          found.ordered.resize(order.count);
          for (int i = 0; i < order.count; ++i) found.ordered[i] = own[order.codes[i]];
          ordered = found.ordered.data();
        }
        growth.best_cut({ordered, order.count, leaf.sums, 0, found.gains.data()},
                        cutter.rules_for(feature, leaf));
      }
      const auto best = std::ranges::max_element(found.gains);
      return cpu::Cut{
          *best > 0 && *best >= floor ? static_cast<int>(best - found.gains.begin()) : -1, *best};
    };
    cutter.consider_by({feature, feature, all, all.total()}, found.splits[0], scan);
  }

  Histograms histograms_;
  std::vector<Cutter> cutters_;
  /// For each section.
  std::vector<Found> found_;
  /// 0, 1, 2 ...
  std::vector<std::int32_t> codes_;
  /// A leaf's memo is its histogram's place here.
  std::vector<AlignedVector<Sums>> store_;
  std::vector<int> free_;
  /// The histogram of an oblivious tree's root, which every level's add up to.
  AlignedVector<Sums> root_;
};

}  // namespace baleen::trees
