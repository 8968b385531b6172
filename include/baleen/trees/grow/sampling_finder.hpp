#pragma once

// The finder of forests: histograms of a few features, drawn anew for each node.

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/trees/grow/cutter.hpp"
#include "baleen/trees/grow/slabs.hpp"

namespace baleen::trees {

class SamplingFinder final : public Finder {
 public:
  /// `slab` holds the single_columns. A node draws `tries` features, and more until one can split.
  SamplingFinder(const Bins& binned, const FixedPoint& shares, const Growth& rules,
                 ThreadPool& threads, const Slab& slab, int tries)
      : Finder(binned, shares, rules, threads),
        slab_(slab),
        tries_(tries),
        cutter_(*this),
        column_of_(binned.size(), -1),
        histograms_(kAtOnce * cpu::kHistogramStride) {
    for (int k = 0; k < std::ssize(slab.columns); ++k)
      column_of_[slab.columns[k].digits[0].feature] = k;
  }

  void start(const Random& random) {
    random_ = random;
    deck_ = all_rows(bins.size());
  }

  void search(Leaf* /*parent*/, std::span<Leaf> leaves) override {
    for (Leaf& leaf : leaves) {
      int drawn = 0;
      while (leaf.is_open && drawn < bins.size() && (drawn < tries_ || !leaf.split.exists())) {
        const int count = std::min({kAtOnce, tries_ - drawn % tries_, bins.size() - drawn});
        draw_and_try(leaf, drawn, drawn + count);
        drawn += count;
      }
    }
  }

 private:
  /// Their histograms fit the first-level cache.
  static constexpr int kAtOnce = 8;

  void draw_and_try(Leaf& leaf, int first, int end) {
    std::array<int, kAtOnce> columns{};
    std::size_t narrow = 0;
    for (int i = first; i < end; ++i) {
      std::swap(deck_[i], deck_[i + random_.below(bins.size() - i)]);
      if (column_of_[deck_[i]] >= 0) columns[narrow++] = column_of_[deck_[i]];
    }
    const cpu::FillJob job =
        slab_.job({columns.data(), narrow}, leaf.rows, sums, histograms_.data());
    if (narrow > 0) kernels_.fill(job);
    for (int i = first, which = 0; i < end; ++i) {
      const auto index = static_cast<int>(deck_[i]);
      const BinnedFeature& feature = bins.features[index];
      Groups groups{groups_.data(), codes_.data()};
      if (feature.is_narrow()) {
        groups.count = kernels_.drain(job, which++, feature.codes, groups_.data(), codes_.data());
      } else {
        groups = grouper_(feature, leaf.rows, [&](Row row) { return sums.of_rows()[row]; });
      }
      cutter_.consider({index, i, groups, leaf.sums}, leaf, leaf.split);
    }
  }

  const cpu::LearnerKernels& kernels_ = cpu::learner_kernels();
  const Slab& slab_;
  int tries_;
  Random random_;
  Cutter cutter_;
  Grouper grouper_;
  /// The features, of which a node has drawn the first.
  Rows deck_;
  std::vector<int> column_of_;
  AlignedVector<Sums> histograms_;
  std::array<Sums, 257> groups_{};
  std::array<std::int32_t, 257> codes_{};
};

}  // namespace baleen::trees
