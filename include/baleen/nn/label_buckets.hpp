#pragma once

// After MDME (Li et al. 2022). A softmax picks a segment of the labels: negative, zero, or the
// lower or upper half of the positive ones. Another picks one of that segment's buckets, and a
// sigmoid the place in it. Each softmax has an ordinal twin that teaches it.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "baleen/nn/experts.hpp"
#include "baleen/nn/losses.hpp"

namespace baleen {

class LabelBuckets {
 public:
  static constexpr int kBuckets = 8;
  static constexpr int kSegments = 4;
  /// How many outputs of a network it reads. All zeros give the training labels' own shares.
  static constexpr int kOutputs = 2 * kSegments - 1 + (kSegments - 1) * (3 * kBuckets - 1);

  /// `nonzero` are the training labels that are not 0, in ascending order, of `rows` in all.
  LabelBuckets(std::span<const double> nonzero, std::size_t rows) {
    const auto positive = std::ranges::upper_bound(nonzero, 0.0);
    require(positive != nonzero.end() && rows >= nonzero.size(), "buckets need a positive label");
    const auto upper =
        std::ranges::upper_bound(nonzero, positive[(nonzero.end() - positive - 1) / 2]);
    segments_ = {Segment::of({nonzero.begin(), positive}), Segment::of({positive, upper}),
                 Segment::of({upper, nonzero.end()})};
    counts_ = {segments_[0].rows, static_cast<double>(rows - nonzero.size()), segments_[1].rows,
               segments_[2].rows};
  }

  /// The loss of each row.
  Tensor errors(const Tensor& outputs, const Tensor& y) const {
    const Tensor segment = (y >= 0) + (y > 0) + (y > segments_[1].edges.back());
    Tensor total = choice_errors(outputs, 0, counts_, segment);
    for (int i = 0; i < kSegments - 1; ++i) {
      const Segment& own = segments_[i];
      const Tensor bucket = sum(y > slice(own.tops(), 0, kBuckets - 1), -1, true);
      const Tensor place = clamp((y - own.bottoms()) / max(own.tops() - own.bottoms(), 1e-9), 0, 1);
      const Tensor place_errors =
          equal(bucket, ordinals(kBuckets)) * square(places(outputs, i) - place);
      total = total + equal(segment, rank_of(i)) *
                          (choice_errors(outputs, start_of(i), own.counts, bucket) +
                           sum(place_errors, -1, true));
    }
    return total;
  }

  Tensor pay_probability(const Tensor& outputs) const {
    return sum(slice(softmax(logits(outputs, 0, counts_)), 2, kSegments), -1, true);
  }

  Tensor negative_probability(const Tensor& outputs) const {
    return column(softmax(logits(outputs, 0, counts_)), 0);
  }

  Tensor mean(const Tensor& outputs) const {
    return value(outputs, [](const Tensor& x) { return softmax(x); });
  }

  /// The paper's prediction, from the likeliest bucket alone. On sparse labels it is mostly 0.
  Tensor likeliest(const Tensor& outputs) const { return value(outputs, one_hot_max); }

 private:
  /// Bucket i holds the labels above edge i, up to edge i + 1. Equal labels share a bucket.
  struct Segment {
    double rows = 0;
    std::vector<float> edges = std::vector<float>(kBuckets + 1);
    std::vector<double> counts = std::vector<double>(kBuckets);

    static Segment of(std::span<const double> sorted) {
      Segment segment{static_cast<double>(sorted.size())};
      if (sorted.empty()) return segment;
      segment.edges[0] = static_cast<float>(sorted[0]);
      auto first = sorted.begin();
      for (std::size_t i = 0; i < kBuckets; ++i) {
        const double top = sorted[((i + 1) * sorted.size() - 1) / kBuckets];
        segment.edges[i + 1] = static_cast<float>(top);
        const auto end = std::ranges::upper_bound(sorted, top);
        segment.counts[i] = static_cast<double>(end - std::exchange(first, end));
      }
      return segment;
    }

    Tensor bottoms() const { return constant({kBuckets}, {edges.begin(), edges.end() - 1}); }
    Tensor tops() const { return constant({kBuckets}, {edges.begin() + 1, edges.end()}); }
  };

  static int rank_of(int segment) { return segment == 0 ? 0 : segment + 1; }
  static int start_of(int segment) { return 2 * kSegments - 1 + segment * (3 * kBuckets - 1); }

  static Tensor places(const Tensor& outputs, int segment) {
    return sigmoid(slice(outputs, start_of(segment + 1) - kBuckets, start_of(segment + 1)));
  }

  /// The outputs from `first`, added to `starts`.
  static Tensor read(const Tensor& outputs, int first, const std::vector<float>& starts) {
    require(outputs.shape() == Shape{kBatch, kOutputs}, "buckets need ", Shape{kBatch, kOutputs},
            ", not ", outputs.shape());
    const int count = static_cast<int>(starts.size());
    return slice(outputs, first, first + count) + constant({count}, starts);
  }

  static constexpr double kUnseen = 1e-3;

  static Tensor logits(const Tensor& outputs, int first, const std::vector<double>& counts) {
    std::vector<float> starts(counts.size());
    std::ranges::transform(counts, starts.begin(),
                           [](double count) { return std::log(count + kUnseen); });
    return read(outputs, first, starts);
  }

  /// Of a softmax and its twin, whose outputs follow: the chances that the rank is above 0, 1, ...
  static Tensor choice_errors(const Tensor& outputs, int first, const std::vector<double>& counts,
                              const Tensor& rank) {
    const int count = static_cast<int>(counts.size());
    std::vector<float> starts, is_above;
    for (auto cut = counts.begin() + 1; cut != counts.end(); ++cut) {
      starts.push_back(static_cast<float>(std::log(std::accumulate(cut, counts.end(), kUnseen) /
                                                   std::accumulate(counts.begin(), cut, kUnseen))));
    }
    for (int own = 0; own < count; ++own) {
      for (int cut = 0; cut < count - 1; ++cut) is_above.push_back(own > cut ? 1 : 0);
    }
    const Tensor twin = read(outputs, first + count, starts);
    const Tensor log_shares = log_softmax(logits(outputs, first, counts));
    const Tensor tails =
        clamp(matmul(exp(log_shares), constant({count, count - 1}, is_above)), 1e-6, 1 - 1e-6);
    const Tensor teaching =
        math::binary_cross_entropy(log(tails) - log1p(-tails), stop_gradient(sigmoid(twin)));
    return ordinal_errors(twin, rank) + sum(teaching, -1, true) -
           sum(equal(rank, ordinals(count)) * log_shares, -1, true);
  }

  template <class Shares>
  Tensor value(const Tensor& outputs, const Shares& shares_of) const {
    const Tensor of_segments = shares_of(logits(outputs, 0, counts_));
    Tensor total = 0;
    for (int i = 0; i < kSegments - 1; ++i) {
      const Segment& own = segments_[i];
      const Tensor values = own.bottoms() + places(outputs, i) * (own.tops() - own.bottoms());
      total =
          total + column(of_segments, rank_of(i)) *
                      sum(shares_of(logits(outputs, start_of(i), own.counts)) * values, -1, true);
    }
    return total;
  }

  /// All but that of zero.
  std::array<Segment, kSegments - 1> segments_;
  std::vector<double> counts_;
};

}  // namespace baleen
