#pragma once

// What the most similar training users brought, as features. It keeps those users' rows.

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "baleen/classic/neighbours.hpp"
#include "baleen/data/sample.hpp"
#include "baleen/data/splits.hpp"

namespace baleen {

inline constexpr int kMostNearestUsers = 200;

struct NearestUsers {
  int count = 0;
  Encoder encoder{};
  classic::Points users{};
  std::vector<double> labels{};

  /// Also adds the columns of the sample's own table, where a row's neighbours are of other folds.
  static NearestUsers fit(const Sample& sample, int count, const Folds& folds, Table& to) {
    require(count <= kMostNearestUsers, "nearest_users can be at most ", kMostNearestUsers);
    // A search reads every kept user, so their number is bounded and time stays linear.
    const Rows kept = drawn_rows({sample.rows.begin(), sample.rows.end()}, 20000, sample.seed);
    NearestUsers nearest{
        std::min(count, static_cast<int>(kept.size())),
        Encoder::fit(sample.schema, sample.inputs, sample.rows, {true}, sample.pool)};
    nearest.users = classic::Points::of(nearest.encoder, sample.inputs, kept, sample.pool);
    nearest.labels = picked<double>(sample.labels.values, kept);
    nearest.add_columns(sample.inputs, sample.pool, to,
                        [&](Row row, Row user) { return folds.of(row) == folds.of(kept[user]); });
    return nearest;
  }

  void add_columns(const Inputs& inputs, ThreadPool& pool, Table& to) const {
    add_columns(inputs, pool, to, classic::NearestSearch::bars_none);
  }

  /// A category that differs counts as much as a number that is one deviation away.
  classic::PointTiles tiles() const { return {users, 1}; }

  static std::vector<std::string> column_names() {
    std::vector<std::string> names{"mean label", "deviation", "share negative", "share positive"};
    for (std::string& name : names) name.insert(0, "nearest users: ");
    return names;
  }

  /// From the `count` users nearest to each row.
  void write(std::span<const Row> nearest, NewColumns to) const {
    for (std::size_t row = 0; row * count < nearest.size(); ++row) {
      double found = 0, total = 0, squares = 0, negative = 0, positive = 0;
      for (const Row user : nearest.subspan(row * count, count)) {
        if (user == kNoRow) break;
        const double y = labels[user];
        ++found, total += y, squares += y * y, negative += y < 0 ? 1 : 0, positive += y > 0 ? 1 : 0;
      }
      const double mean = total / found;
      const std::array own{mean, std::sqrt(std::max(squares / found - mean * mean, 0.0)),
                           negative / found, positive / found};
      for (std::size_t i = 0; i < own.size(); ++i) to[i][row] = own[i];
    }
  }

 private:
  template <class IsBarred>
  void add_columns(const Inputs& inputs, ThreadPool& pool, Table& to,
                   const IsBarred& is_barred) const {
    const Rows nearest = classic::nearest_among(
        tiles(), classic::Points::of(encoder, inputs, all_rows(inputs.rows), pool), count, pool,
        is_barred);
    to.add_written(column_names(), inputs.rows,
                   [&](NewColumns columns) { write(nearest, columns); });
  }
};

}  // namespace baleen
