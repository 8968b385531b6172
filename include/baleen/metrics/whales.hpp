#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "baleen/metrics/ranks.hpp"

namespace baleen {

struct WhaleLevel {
  double level = 0;
  /// Users whose label is at least `level`, and how many of them are in the top K.
  std::size_t whales = 0;
  double found = 0;
};

/// Where a ranking puts the whales: users whose label is at least `threshold`. A tie that straddles
/// place K counts by the share of it that is inside.
class WhaleSearch {
 public:
  WhaleSearch(Values labels, const Ranked& scores, double threshold) {
    detail::check_pairs(labels, scores.values, "whales");
    scores.for_each_tie([&](std::span<const Row> tied, std::size_t above) {
      for (const Row row : tied) {
        if (labels[row] >= threshold) whales_.push_back({labels[row], above, tied.size()});
      }
    });
    std::ranges::sort(whales_, {}, &Whale::label);
  }

  std::size_t whales() const { return whales_.size(); }

  /// The share of all whales that are in the top `k`.
  Metric recall_at(std::size_t k) const {
    return detail::ratio(found_among(whales_, k), static_cast<double>(whales_.size()));
  }

  /// Whales in the top `k` at each of up to ten levels: the deciles of the whales' labels.
  std::vector<WhaleLevel> found_by_level(std::size_t k) const {
    std::vector<WhaleLevel> levels;
    for (std::size_t tenth = 0; tenth < 10 && !whales_.empty(); ++tenth) {
      const double level = whales_[whales_.size() * tenth / 10].label;
      if (!levels.empty() && levels.back().level == level) continue;
      const std::span above(std::ranges::lower_bound(whales_, level, {}, &Whale::label),
                            whales_.end());
      levels.push_back({level, above.size(), found_among(above, k)});
    }
    return levels;
  }

 private:
  struct Whale {
    double label;
    std::size_t ranked_above;
    std::size_t tied;
  };

  static double found_among(std::span<const Whale> whales, std::size_t k) {
    double found = 0;
    for (const Whale& whale : whales) {
      const std::size_t inside = std::min(whale.tied, k - std::min(k, whale.ranked_above));
      found += static_cast<double>(inside) / static_cast<double>(whale.tied);
    }
    return found;
  }

  std::vector<Whale> whales_;
};

}  // namespace baleen
