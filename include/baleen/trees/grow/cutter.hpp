#pragma once

// From one feature's groups to its best split: what all finders share.

#include <algorithm>
#include <utility>
#include <vector>

#include "baleen/trees/grow/finder.hpp"
#include "baleen/trees/grow/groups.hpp"

namespace baleen::trees {

struct Candidate {
  int feature;
  int rank;
  Groups groups;
  /// Of all the groups.
  Sums total;
};

/// One for each thread.
class alignas(128) Cutter {
 public:
  explicit Cutter(const Finder& finder) : finder_(&finder) {}

  /// Replaces `best` if the candidate has a better split for this leaf.
  void consider(const Candidate& candidate, const Leaf& leaf, Split& best) {
    const cpu::CutRules rules = rules_for(candidate.feature, leaf);
    consider_by(candidate, best, [&](const Groups& order, double floor) {
      return finder_->growth.best_cut({order.sums, order.count, candidate.total, floor, nullptr},
                                      rules);
    });
  }

  /// The same, where scan(groups, floor) gives the best cut of groups in that order. Rows outside
  /// those groups are on the high side.
  template <class Scan>
  void consider_by(const Candidate& candidate, Split& best, const Scan& scan) {
    const auto try_order = [&](const Groups& order, int count, bool missing_is_high) {
      if (count < 1) return;
      const cpu::Cut cut = scan(order.part(0, count), best.gain);
      if (cut.last < 0 || (cut.gain == best.gain && candidate.rank >= best.rank)) return;
      best.gain = cut.gain;
      describe(candidate, order, cut.last, missing_is_high, best);
    };
    Groups groups = candidate.groups;
    while (groups.count > 0 && groups.sums[groups.count - 1].mass == 0) --groups.count;
    if (finder_->bins.features[candidate.feature].is_category) groups = by_prediction(groups);
    try_order(groups, groups.count - 1, false);
    if (groups.missing().mass != 0) try_order(groups.present(), groups.count - 2, true);
  }

  cpu::CutRules rules_for(int feature, const Leaf& leaf) const {
    const Growth& growth = finder_->growth;
    return {finder_->sums.grid(), growth.l2,    growth.leaf_rows,
            leaf.lowest,          leaf.highest, growth.direction(feature)};
  }

 private:
  /// The best division of levels is a cut in this order (Fisher 1958).
  Groups by_prediction(const Groups& groups) {
    const FixedPoint& sums = finder_->sums;
    order_.clear();
    for (int i = 0; i < groups.count; ++i) {
      if (groups.sums[i].mass == 0) continue;
      order_.emplace_back(
          sums.value(groups.sums[i]) / (sums.weight(groups.sums[i]) + finder_->growth.l2), i);
    }
    std::ranges::sort(order_);
    ordered_sums_.clear();
    ordered_codes_.clear();
    for (const auto& [prediction, i] : order_) {
      ordered_sums_.push_back(groups.sums[i]);
      ordered_codes_.push_back(groups.codes[i]);
    }
    return {ordered_sums_.data(), ordered_codes_.data(), static_cast<int>(order_.size())};
  }

  /// What the node has not seen, a gap or a level, will go to the heavier side.
  void describe(const Candidate& candidate, const Groups& order, int last, bool missing_is_high,
                Split& split) const {
    const BinnedFeature& feature = finder_->bins.features[candidate.feature];
    Groups low = order.part(0, last + 1), high = order.part(last + 1, order.count);
    split.feature = candidate.feature;
    split.rank = candidate.rank;
    split.low = low.total();
    const bool high_is_heavier = (candidate.total - split.low).mass > split.low.mass;
    split.high_codes.clear();
    split.low_codes.clear();
    if (!feature.is_category) {
      while (high.sums[0].mass == 0) high = high.part(1, high.count);
      split.last_low = order.codes[last];
      split.first_high = high.codes[0];
      split.missing_is_high =
          candidate.groups.missing().mass != 0 ? missing_is_high : high_is_heavier;
      return;
    }
    if (high_is_heavier) {
      std::swap(low, high);
      split.low = candidate.total - split.low;
    }
    split.missing_is_high = false;
    split.high_codes.assign(high.codes, high.codes + high.count);
    if (feature.is_exact) split.low_codes.assign(low.codes, low.codes + low.count);
    std::ranges::sort(split.high_codes);
    std::ranges::sort(split.low_codes);
  }

  const Finder* finder_;
  std::vector<std::pair<double, int>> order_;
  std::vector<Sums> ordered_sums_;
  std::vector<std::int32_t> ordered_codes_;
};

}  // namespace baleen::trees
