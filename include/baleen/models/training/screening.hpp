#pragma once

// With few rows for each input, a network learns mostly noise. So of a wide table it reads only the
// numbers that tell most about the label, and least about each other.

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "baleen/tensor/operators.hpp"

namespace baleen {
namespace detail {

/// Each column's squared correlation with a series, over some rows.
class Correlations {
 public:
  Correlations(const Dataset::Field& numbers, std::span<const Row> rows)
      : numbers_(numbers), rows_(rows), spreads_(numbers.width) {
    std::vector<double> sums(spreads_.size());
    for (const Row row : rows) {
      for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += at(row, i), spreads_[i] += at(row, i) * at(row, i);
    }
    for (std::size_t i = 0; i < sums.size(); ++i)
      spreads_[i] -= sums[i] * sums[i] / static_cast<double>(rows.size());
  }

  double at(Row row, std::size_t column) const {
    return numbers_.numbers[row * spreads_.size() + column];
  }

  template <class ValueOf>
  std::vector<double> with(const ValueOf& value_of) const {
    double mean = 0, spread = 0;
    for (const Row row : rows_) mean += value_of(row) / static_cast<double>(rows_.size());
    std::vector<double> products(spreads_.size());
    for (const Row row : rows_) {
      const double centred = value_of(row) - mean;
      spread += centred * centred;
      for (std::size_t i = 0; i < products.size(); ++i) products[i] += at(row, i) * centred;
    }
    for (std::size_t i = 0; i < products.size(); ++i)
      products[i] *= products[i] / std::max(1e-9, spreads_[i] * spread);
    return products;
  }

 private:
  const Dataset::Field& numbers_;
  std::span<const Row> rows_;
  std::vector<double> spreads_;
};

/// Takes, one by one, the column whose squared correlation with the logarithm of "y" is largest
/// once it is discounted by that with the most similar one already taken.
inline Rows telling_columns(const Dataset& data, std::span<const Row> rows, Rows places,
                            std::size_t count) {
  constexpr std::size_t kSample = 1000;
  const Floats& labels = data.field("y").numbers;
  const std::vector<double> strengths =
      Correlations(data.field("numbers"), rows).with([&](Row row) {
        return std::log1p(std::max(0.0, double{labels[row]}));
      });
  Rows sample;
  for (std::size_t i = 0; i < rows.size(); i += rows.size() / kSample + 1)
    sample.push_back(rows[i]);
  const Correlations likeness(data.field("numbers"), sample);
  std::vector<double> shared(strengths.size());
  for (auto next = places.begin(); next != places.begin() + std::ptrdiff_t(count); ++next) {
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
                               const Rows& places, std::size_t most) {
  Tensors kept;
  for (const Row i :
       places.size() <= most ? places : detail::telling_columns(data, rows, places, most))
    kept.push_back(column(batch["numbers"], static_cast<int>(i)));
  return concat(kept);
}

}  // namespace baleen
