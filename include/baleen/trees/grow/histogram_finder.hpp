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
    std::ranges::iota(codes_, 0);
  }

  void use(const std::vector<bool>& features) { histograms_.use(features); }

  void search(Leaf* parent, std::span<Leaf> leaves) override {
    sum_up({parent, parent == nullptr ? 0U : 1U}, leaves,
           [&](int feature, int thread, Found& found) {
             for (std::size_t i = 0; i < leaves.size(); ++i) {
               if (!leaves[i].is_open) continue;
               cutters_[thread].consider(
                   {feature, feature, groups_of(leaves[i], feature), leaves[i].sums}, leaves[i],
                   found.splits[i]);
             }
           });
    for (std::size_t i = 0; i < leaves.size(); ++i) leaves[i].split = best_found(i);
  }

  /// On all ranks.
  std::size_t rows_in(const Leaf& leaf) const override { return sums.rows(leaf.sums); }

  void release(Leaf& leaf) override {
    if (leaf.memo >= 0) free_.push_back(std::exchange(leaf.memo, -1));
  }

  /// Gives every leaf the one split that gains most over them all, if there is any. The level is
  /// the root, or the children of `parents`.
  bool search_together(std::span<Leaf> parents, std::span<Leaf> level) {
    root_.resize(histograms_.size());
    sum_up(parents, level, [&](int feature, int thread, Found& found) {
      consider_together(level, feature, cutters_[thread], found);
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

  /// Gives histograms to the root, or to each parent's two children, and calls
  /// consider(feature, thread, found) while that feature's part of them is in cache.
  template <class Consider>
  void sum_up(std::span<Leaf> parents, std::span<Leaf> leaves, const Consider& consider) {
    jobs_.clear();
    rests_.clear();
    if (parents.empty()) add_job(leaves[0]);
    for (std::size_t i = 0; i < parents.size(); ++i) {
      const std::size_t smaller = rows_in(leaves[2 * i + 1]) < rows_in(leaves[2 * i]) ? 1 : 0;
      add_job(leaves[2 * i + smaller]);
      rests_.push_back(store_[parents[i].memo].data());
      leaves[2 * i + 1 - smaller].memo = std::exchange(parents[i].memo, -1);
    }
    histograms_.build(jobs_, [&](int section, int thread) {
      found_[section].splits = {};
      for (const int feature : histograms_.features_of(section)) {
        const std::size_t first = histograms_.start(feature),
                          end = first + bins.features[feature].codes;
        for (std::size_t i = 0; i < rests_.size(); ++i) {
          Sums* rest = rests_[i];
          const Sums* own = jobs_[i].histogram;
          for (std::size_t at = first; at < end; ++at) rest[at] = rest[at] - own[at];
        }
        consider(feature, thread, found_[section]);
      }
    });
  }

  void add_job(Leaf& leaf) {
    if (free_.empty()) {
      free_.push_back(static_cast<int>(store_.size()));
      store_.emplace_back(histograms_.size());
    }
    leaf.memo = free_.back();
    free_.pop_back();
    jobs_.push_back({leaf.rows, store_[leaf.memo].data()});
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
  /// The smaller children, and their parents' histograms, which become those of the others.
  std::vector<Histograms::Job> jobs_;
  std::vector<Sums*> rests_;
  /// The histogram of an oblivious tree's root, which every level's add up to.
  AlignedVector<Sums> root_;
};

}  // namespace baleen::trees
