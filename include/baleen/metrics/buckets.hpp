#pragma once

// The same-interval ratio of Wu et al. (AgentLTV): of the users whose label lies in a bucket, the
// share whose prediction does too. The paper gives no edges. Here the buckets are the negative
// labels, the zeros, and equal shares of the positive ones.

#include <algorithm>
#include <vector>

#include "baleen/metrics/errors.hpp"

namespace baleen {

struct ValueBucket {
  /// Its least and greatest label.
  double lowest = 0;
  double highest = 0;
  ErrorSums errors{};
  /// The share whose prediction falls in the bucket. An expected value is rarely exactly 0.
  double same_by_value = 0;
  /// The share whose rank by prediction is one that the bucket's labels hold.
  double same_by_rank = 0;
};

/// From the highest labels down, without empty buckets.
inline std::vector<ValueBucket> value_buckets(Values labels, Values predictions,
                                              std::size_t positive_buckets = 5) {
  detail::check_pairs(labels, predictions, "buckets");
  std::vector<double> paid;
  for (const double label : labels) {
    if (label > 0) paid.push_back(label);
  }
  std::ranges::sort(paid);
  std::vector<double> edges;
  for (std::size_t i = positive_buckets; i-- > 1 && !paid.empty();)
    edges.push_back(paid[paid.size() * i / positive_buckets]);
  const auto bucket_of = [&](double value) -> std::size_t {
    return value > 0 ? std::ranges::count_if(edges, [&](double edge) { return value < edge; })
                     : edges.size() + (value == 0 ? 1 : 2);
  };
  std::vector<ValueBucket> buckets(edges.size() + 3);
  for (std::size_t row = 0; row < labels.size(); ++row) {
    ValueBucket& bucket = buckets[bucket_of(labels[row])];
    const bool is_first = bucket.errors.rows == 0;
    bucket.lowest = is_first ? labels[row] : std::min(bucket.lowest, labels[row]);
    bucket.highest = is_first ? labels[row] : std::max(bucket.highest, labels[row]);
    bucket.errors.add(labels[row], predictions[row]);
    bucket.same_by_value += bucket_of(predictions[row]) == bucket_of(labels[row]) ? 1 : 0;
  }
  std::vector<std::size_t> starts{0};
  for (const ValueBucket& bucket : buckets) starts.push_back(starts.back() + bucket.errors.rows);
  Ranked(predictions).for_each_tie([&](std::span<const Row> tied, std::size_t above) {
    for (const Row row : tied) {
      const std::size_t own = bucket_of(labels[row]);
      const std::size_t first = std::max(above, starts[own]),
                        end = std::min(above + tied.size(), starts[own + 1]);
      if (first < end)
        buckets[own].same_by_rank +=
            static_cast<double>(end - first) / static_cast<double>(tied.size());
    }
  });
  std::erase_if(buckets, [](const ValueBucket& bucket) { return bucket.errors.rows == 0; });
  for (ValueBucket& bucket : buckets) {
    bucket.same_by_value /= static_cast<double>(bucket.errors.rows);
    bucket.same_by_rank /= static_cast<double>(bucket.errors.rows);
  }
  return buckets;
}

}  // namespace baleen
