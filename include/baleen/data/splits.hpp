#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/cluster.hpp"
#include "baleen/core/random.hpp"
#include "baleen/core/rows.hpp"
#include "baleen/data/table.hpp"

namespace baleen {

/// Rows to learn from and rows to hold out, each in table order.
struct Split {
  Rows train;
  Rows held_out;
};

/// Rows that belong together, such as those of one user.
struct Grouping {
  Rows of_row;
  Row count = 0;
  /// What the groups are, for messages.
  std::string noun = "rows";

  static Grouping of_rows(std::size_t rows) { return Grouping(rows); }

  /// Rows with the same value are a group. A row without a value is a group of its own.
  Grouping(const Column& column) : noun("distinct values of '" + column.name() + "'") {
    column.is_numeric() ? read(column.as_categories()) : read(column);
  }

  /// By the column `id`, or each row alone if that is empty.
  static Grouping by(const Table& table, const std::string& id) {
    return id.empty() ? of_rows(table.rows()) : Grouping(table[id]);
  }

  bool has_repeats() const { return count < of_row.size(); }

 private:
  explicit Grouping(std::size_t rows) : of_row(all_rows(rows)), count(rows) {}

  void read(const Column& column) {
    const std::vector<std::string>& levels = column.levels();
    const std::size_t missing = std::ranges::find(levels, "") - levels.begin();
    of_row.assign(column.codes().begin(), column.codes().end());
    count = static_cast<Row>(levels.size());
    bool first_missing = true;
    for (Row& group : of_row) {
      if (group == missing && !std::exchange(first_missing, false)) group = count++;
    }
  }
};

/// Deals rows, or groups of rows, at random into folds of nearly equal size.
class Folds {
 public:
  static Folds of_rows(std::size_t rows, int count, std::uint64_t seed) {
    return {deal(rows, count, seed, "rows", kAlone), count};
  }

  /// Payers, whose label is above 0, are spread evenly over the folds.
  static Folds stratified(std::span<const double> labels, int count, std::uint64_t seed) {
    return of_groups(Grouping::of_rows(labels.size()), count, seed, labels);
  }

  /// Rows of one group share a fold. Given `labels`, the groups with a payer are spread evenly.
  static Folds of_groups(const Grouping& groups, int count, std::uint64_t seed,
                         std::span<const double> labels = {}, const Cluster& cluster = kAlone) {
    require(labels.empty() || labels.size() == groups.of_row.size(), "there are ", labels.size(),
            " labels for ", groups.of_row.size(), " rows");
    std::vector<std::uint8_t> dealt = deal(groups.count, count, seed, groups.noun, cluster);
    if (!labels.empty()) {
      std::vector<bool> pays(groups.count);
      for (Row row = 0; row < labels.size(); ++row) {
        if (labels[row] > 0) pays[groups.of_row[row]] = true;
      }
      Rows order = all_rows(groups.count);
      Random(seed).shuffle(order);
      std::ranges::stable_partition(order, [&](Row group) { return pays[group]; });
      for (std::size_t i = 0; i < order.size(); ++i) dealt[order[i]] = (i + cluster.rank()) % count;
    }
    return {picked<std::uint8_t>(dealt, groups.of_row), count};
  }

  int count() const { return count_; }
  std::size_t rows() const { return fold_of_.size(); }

  int of(Row row) const { return fold_of_[row]; }

  /// Holds out one fold.
  Split split(int fold) const {
    Split result;
    for (Row row = 0; row < fold_of_.size(); ++row) {
      (fold_of_[row] == fold ? result.held_out : result.train).push_back(row);
    }
    return result;
  }

 private:
  Folds(std::vector<std::uint8_t> fold_of, int count)
      : fold_of_(std::move(fold_of)), count_(count) {}

  static std::vector<std::uint8_t> deal(std::size_t items, int count, std::uint64_t seed,
                                        const std::string& what, const Cluster& cluster) {
    const std::size_t total = cluster.count(items);
    require(count >= 2 && count <= 100, "the number of folds must be from 2 to 100, not ", count);
    require(std::cmp_greater_equal(total, count), count, " folds need at least ", count, " ", what,
            ", but there are ", total);
    std::vector<std::uint8_t> folds(items);
    for (std::size_t i = 0; i < items; ++i)
      folds[i] = static_cast<std::uint8_t>((i + cluster.rank()) % count);
    Random(seed).shuffle(folds);
    return folds;
  }

  std::vector<std::uint8_t> fold_of_;
  int count_;
};

/// At most `count` of them, always the same ones, in table order.
inline Rows some_rows(Rows rows, std::size_t count) {
  rows = drawn_rows(std::move(rows), count, 0);
  std::ranges::sort(rows);
  return rows;
}

/// Holds out a random `share`, rounded down, of the payers among `rows` and of the others.
inline Split stratified_split(std::span<const Row> rows, std::span<const double> labels,
                              double share, std::uint64_t seed) {
  Split split;
  for (const bool pays : {false, true}) {
    Rows own;
    std::ranges::copy_if(rows, std::back_inserter(own),
                         [&](Row row) { return (labels[row] > 0) == pays; });
    Random(seed).shuffle(own);
    const auto end =
        own.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(own.size()));
    split.held_out.insert(split.held_out.end(), own.begin(), end);
    split.train.insert(split.train.end(), end, own.end());
  }
  std::ranges::sort(split.train);
  std::ranges::sort(split.held_out);
  return split;
}

/// Holds out the latest `share` of the rows. Training keeps only rows at least `gap` earlier, in
/// the column's units: with the label's horizon as the gap, no training label reaches into held-out
/// time.
inline Split time_split(const Column& time, double share, double gap,
                        const Cluster& cluster = kAlone) {
  const std::span<const double> times = time.numbers();
  require(share > 0 && share < 1, "the held-out share must lie between 0 and 1, not ", share);
  require(gap >= 0, "the gap must be at least 0, not ", gap);
  require(cluster.any(!times.empty()), "a split by time needs rows");
  for (std::size_t row = 0; row < times.size(); ++row) {
    require(std::isfinite(times[row]), "column '", time.name(), "' has no time in row ", row + 1);
  }
  std::vector<double> sorted = cluster.sample(std::vector(times.begin(), times.end()));
  const auto start =
      sorted.end() - std::max(1L, std::lround(share * static_cast<double>(sorted.size())));
  std::nth_element(sorted.begin(), start, sorted.end());
  Split split;
  for (Row row = 0; row < times.size(); ++row) {
    if (times[row] >= *start) {
      split.held_out.push_back(row);
    } else if (times[row] + gap <= *start) {
      split.train.push_back(row);
    }
  }
  require(cluster.any(!split.train.empty()), "no row of '", time.name(), "' lies ", gap, " before ",
          number_text(*start), ", where the held-out period starts");
  return split;
}

/// Drops from training the rows whose group, such as a user's id, is also held out.
inline void keep_groups_apart(Split& split, const Column& groups, const Cluster& cluster = kAlone) {
  if (groups.is_numeric()) return keep_groups_apart(split, groups.as_categories(), cluster);
  const std::span<const std::int32_t> codes = groups.codes();
  std::vector<bool> is_held_out(groups.levels().size());
  for (const Row row : split.held_out)
    is_held_out[codes[row]] = !groups.levels()[codes[row]].empty();
  std::erase_if(split.train, [&](Row row) { return is_held_out[codes[row]]; });
  require(cluster.any(!split.train.empty()), "every value of '", groups.name(),
          "' occurs in the held-out rows, so none is left to train on");
}

}  // namespace baleen
