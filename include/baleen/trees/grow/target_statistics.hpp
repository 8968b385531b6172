#pragma once

// A category with many levels, split by its labels, would memorise them. So it becomes a number:
// the level's mean label, shrunk to the overall mean. A training row sees only the groups before
// its own in a random order, and so never its own label (Prokhorenkova et al. 2018).

#include <cmath>
#include <span>
#include <vector>

#include "baleen/core/radix_sort.hpp"
#include "baleen/data/sample.hpp"
#include "baleen/math/noise.hpp"

namespace baleen::trees {

struct TargetStatistics {
  /// How many rows' worth of the overall mean each level starts with.
  static constexpr double kPriorRows = 20;

  /// For each training row, in the sample's order.
  std::vector<double> of_rows;
  /// For each id, from all training rows.
  std::vector<double> of_ids;

  TargetStatistics(const Sample& sample, std::size_t category)
      : of_rows(sample.rows.size()), of_ids(sample.schema.categories[category].id_count()) {
    const Labels& labels = sample.labels;
    // The logarithm keeps one whale from deciding its level's place.
    const auto tamed = [unit = labels.unit(sample.rows)](double label) {
      return label == 0 ? 0 : std::copysign(std::log1p(std::abs(label) / unit), label);
    };
    const double prior_weight = kPriorRows * labels.mean_weight(sample.rows);
    std::vector<double> totals(of_ids.size(), prior_weight * labels.mean(sample.rows, tamed));
    std::vector<double> weights(of_ids.size(), prior_weight);
    using Turn = std::pair<std::uint64_t, Row>;
    std::vector<Turn> turns(sample.rows.size()), scratch;
    const std::uint32_t key =
        math::mix(math::seed_key(sample.seed + sample.cluster().rank()), category);
    for (Row place = 0; place < turns.size(); ++place)
      turns[place] = {
          math::mix(key, sample.groups.empty() ? place : sample.groups[sample.rows[place]]), place};
    radix_sort(turns, scratch, [](const Turn& turn) { return turn.first; });
    const std::span<const std::int32_t> ids = sample.inputs.ids[category];
    std::size_t first = 0;
    const auto take_turns_below = [&](std::uint64_t limit) {
      for (std::size_t end = first; first < turns.size() && turns[first].first < limit;) {
        for (; end < turns.size() && turns[end].first == turns[first].first; ++end) {
          const std::int32_t id = ids[sample.rows[turns[end].second]];
          of_rows[turns[end].second] = totals[id] / weights[id];
        }
        for (; first < end; ++first) {
          const Row row = sample.rows[turns[first].second];
          totals[ids[row]] += labels.weight(row) * tamed(labels.values[row]);
          weights[ids[row]] += labels.weight(row);
        }
      }
    };
    // Ranks learn each other's rows in stages. All at once, they would give away a row's own label
    // as the one that is missing from its level's total.
    constexpr std::uint64_t kKeys = std::uint64_t{1} << 32U, kStage = kKeys / 16;
    if (sample.cluster().is_alone()) take_turns_below(kKeys);
    for (std::uint64_t limit = kStage; limit <= kKeys && !sample.cluster().is_alone();
         limit += kStage) {
      const std::vector<double> old_totals = totals, old_weights = weights;
      take_turns_below(limit);
      share_growth(old_totals, totals, sample.cluster());
      share_growth(old_weights, weights, sample.cluster());
    }
    for (std::size_t id = 0; id < of_ids.size(); ++id) of_ids[id] = totals[id] / weights[id];
  }

 private:
  static void share_growth(std::span<const double> before, std::span<double> sums,
                           const Cluster& cluster) {
    std::ranges::transform(sums, before, sums.begin(), std::minus());
    cluster.add_up(sums);
    std::ranges::transform(sums, before, sums.begin(), std::plus());
  }
};

}  // namespace baleen::trees
