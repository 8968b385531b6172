#pragma once

// The byte codes row by row, as the histogram kernel reads them. Filling costs one addition for
// each row and column, so features with few codes share a column: two counts of up to 15, or
// eight flags. Their joint histogram is taken apart afterwards.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "baleen/trees/grow/bins.hpp"
#include "baleen/trees/grow/fixed_point.hpp"

namespace baleen::trees {

/// A feature is one digit of a column's byte.
struct Digit {
  int feature;
  /// The code that digit 0 stands for, and how many digits there are.
  int first_code;
  int radix;
  int place = 1;
};

struct Bundle {
  std::vector<Digit> digits;
  int values = 1;
};

/// Some columns, row after row.
struct Slab {
  std::vector<Bundle> columns;
  AlignedVector<std::uint8_t> codes{};

  Slab(std::vector<Bundle> bundles, const Bins& bins, ThreadPool& pool)
      : columns(std::move(bundles)), codes(bins.rows * columns.size()) {
    const std::size_t width = columns.size();
    pool.run_blocks(bins.rows, 512, [&](std::size_t first, std::size_t end, int /*thread*/) {
      for (std::size_t column = 0; column < width; ++column) {
        for (const Digit digit : columns[column].digits) {
          const std::uint8_t* bytes = bins.features[digit.feature].bytes.data();
          std::uint8_t* to = &codes[column];
          for (std::size_t row = first; row < end; ++row)
            to[row * width] += (bytes[row] - digit.first_code) * digit.place;
        }
      }
    });
  }

  cpu::FillJob job(std::span<const int> listed, std::span<const Row> rows, const FixedPoint& sums,
                   Sums* histograms) const {
    return {codes.data(), columns.size(), listed.data(),  static_cast<int>(listed.size()),
            rows.data(),  rows.size(),    sums.of_rows(), histograms};
  }
};

/// A column for each narrow feature.
inline std::vector<Bundle> single_columns(const Bins& bins) {
  std::vector<Bundle> columns;
  for (int feature = 0; feature < bins.size(); ++feature) {
    const int codes = bins.features[feature].codes;
    if (bins.features[feature].is_narrow()) columns.push_back({{{feature, 0, codes}}, codes});
  }
  return columns;
}

/// Each column takes the largest feature that is left, and then the smallest while they fit.
inline std::vector<Bundle> shared_columns(const Bins& bins) {
  std::vector<Digit> digits;
  for (const Bundle& single : single_columns(bins)) {
    const int feature = single.digits[0].feature;
    const AlignedVector<std::uint8_t>& bytes = bins.features[feature].bytes;
    const int first = std::memchr(bytes.data(), 0, bytes.size()) == nullptr ? 1 : 0;
    digits.push_back({feature, first, single.values - first});
  }
  std::ranges::stable_sort(digits, {}, &Digit::radix);
  std::vector<Bundle> columns;
  for (std::size_t first = 0, end = digits.size(); first < end;) {
    Bundle& column = columns.emplace_back();
    const auto add = [&](Digit digit) {
      digit.place = std::exchange(column.values, column.values * digit.radix);
      column.digits.push_back(digit);
    };
    add(digits[--end]);
    while (first < end && column.values * digits[first].radix <= 256) add(digits[first++]);
  }
  return columns;
}

}  // namespace baleen::trees
