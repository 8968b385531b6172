#pragma once

// With few rows for each input, a network learns mostly noise. So of a wide table it reads only the
// numbers that tell most about the label, and least about each other.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/tensor/operators.hpp"

namespace baleen {
namespace detail {

/// Each column's squared correlation with a series, over some rows.
class Correlations {
 public:
  Correlations(const Dataset::Field& numbers, std::span<const Row> rows, const Cluster& cluster)
      : numbers_(numbers),
        rows_(rows),
        cluster_(cluster),
        count_(static_cast<double>(cluster.count(rows.size()))),
        spreads_(numbers.width) {
    std::vector<double> sums(spreads_.size());
    for (const Row row : rows) {
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += at(row, i), spreads_[i] += at(row, i) * at(row, i);
    }
    for (std::vector<double>* each : {&sums, &spreads_}) cluster.add_up(std::span(*each));
    for (std::size_t i = 0; i < sums.size(); ++i) spreads_[i] -= sums[i] * sums[i] / count_;
  }

  double at(Row row, std::size_t column) const {
    return numbers_.numbers[row * spreads_.size() + column];
  }

  template <class ValueOf>
  std::vector<double> with(const ValueOf& value_of) const {
    double mean = 0, spread = 0;
    for (const Row row : rows_) mean += value_of(row) / count_;
    mean = cluster_.sum(mean);
    std::vector<double> products(spreads_.size());
    for (const Row row : rows_) {
      const double centred = value_of(row) - mean;
      spread += centred * centred;
      for (std::size_t i = 0; i < products.size(); ++i) products[i] += at(row, i) * centred;
    }
    spread = cluster_.sum(spread);
    cluster_.add_up(std::span(products));
    for (std::size_t i = 0; i < products.size(); ++i)
      products[i] *= products[i] / std::max(1e-9, spreads_[i] * spread);
    return products;
  }

 private:
  const Dataset::Field& numbers_;
  std::span<const Row> rows_;
  const Cluster& cluster_;
  double count_;
  std::vector<double> spreads_;
};

/// Takes, one by one, the column whose squared correlation with the logarithm of "y" is largest
/// once it is discounted by that with the most similar one already taken.
inline Rows telling_columns(const Dataset& data, std::span<const Row> rows, Rows places,
                            std::size_t count, const Cluster& cluster) {
  constexpr std::size_t kSample = 1000;
  const Floats& labels = data.field("y").numbers;
  const std::vector<double> strengths =
      Correlations(data.field("numbers"), rows, cluster).with([&](Row row) {
        return std::log1p(std::max(0.0, double{labels[row]}));
      });
  Rows sample;
  for (std::size_t i = 0, step = cluster.count(rows.size()) / kSample + 1; i < rows.size();
       i += step)
    sample.push_back(rows[i]);
  const Correlations likeness(data.field("numbers"), sample, cluster);
  std::vector<double> shared(strengths.size());
  for (auto next = places.begin(); next != places.begin() + static_cast<std::ptrdiff_t>(count);
       ++next) {
    std::iter_swap(next, std::ranges::max_element(next, places.end(), {}, [&](Row i) {
                     return strengths[i] * (1 - shared[i]);
                   }));
    std::ranges::transform(shared, likeness.with([&](Row row) { return likeness.at(row, *next); }),
                           shared.begin(), std::ranges::max);
  }
  places.resize(count);
  return places;
}

}  // namespace detail

/// These `places` of the field "numbers" or, if they are more than `most`, the best on `rows`.
inline Tensor screened_numbers(const Dataset& data, const Batch& batch, std::span<const Row> rows,
                               const Rows& places, std::size_t most, const Cluster& cluster) {
  Tensors kept;
  for (const Row i :
       places.size() <= most ? places : detail::telling_columns(data, rows, places, most, cluster))
    kept.push_back(column(batch["numbers"], static_cast<int>(i)));
  return concat(kept);
}

}  // namespace baleen
