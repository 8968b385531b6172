#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "baleen/core/rows.hpp"

namespace baleen {

/// The features of a table in a model's order: numbers as they are, then categories as ids. It may
/// view the table's own columns, so it must not outlive them.
struct Inputs {
  std::size_t rows = 0;
  std::vector<std::span<const double>> numbers{};
  std::vector<std::span<const std::int32_t>> ids{};
  /// What the spans view, where that is not the table.
  std::vector<std::shared_ptr<const void>> storage{};

  /// Keeps `values` alive as long as these inputs or a copy.
  template <class T>
  std::span<const T> hold(std::vector<T> values) {
    const auto held = std::make_shared<const std::vector<T>>(std::move(values));
    storage.push_back(held);
    return *held;
  }

  /// The ids of rows first ... end - 1 to their places in a matrix, row after row.
  void write_ids(std::size_t first, std::size_t end, std::int32_t* matrix) const {
    for (std::size_t field = 0; field < ids.size(); ++field) {
      for (std::size_t row = first; row < end; ++row)
        matrix[row * ids.size() + field] = ids[field][row];
    }
  }

  /// A copy of these rows, in this order.
  Inputs take(std::span<const Row> chosen) const {
    Inputs part{chosen.size()};
    for (const auto column : numbers) part.numbers.push_back(part.hold(picked(column, chosen)));
    for (const auto column : ids) part.ids.push_back(part.hold(picked(column, chosen)));
    return part;
  }
};

/// What a model says of each row, a column for each thing that it says. The first is its estimate
/// of the label.
using Outputs = std::vector<std::vector<double>>;
/// The same of one row.
using RowOutputs = std::array<double, 3>;

}  // namespace baleen
