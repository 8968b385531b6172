#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/random.hpp"
#include "baleen/core/rows.hpp"
#include "baleen/data/column.hpp"

namespace baleen {

/// Rows to learn from and rows to hold out, each in table order.
struct Split {
  Rows train;
  Rows held_out;
};

/// Deals rows, or groups of rows, at random into folds of nearly equal size.
class Folds {
 public:
  static Folds of_rows(std::size_t rows, int count, std::uint64_t seed) {
    return {deal(rows, count, seed, "rows"), count};
  }

  /// Rows with the same value in `groups`, such as a user's id, share a fold. A row without a
  /// value is a group of its own.
  static Folds of_groups(const Column& groups, int count, std::uint64_t seed) {
    if (groups.is_numeric()) return of_groups(groups.as_categories(), count, seed);
    const std::vector<std::string>& levels = groups.levels();
    const std::size_t missing = std::ranges::find(levels, "") - levels.begin();
    Rows group_of(groups.codes().begin(), groups.codes().end());
    auto group_count = static_cast<Row>(levels.size());
    bool first_missing = true;
    for (Row& group : group_of) {
      if (group == missing && !std::exchange(first_missing, false)) group = group_count++;
    }
    const std::vector<std::uint8_t> dealt =
        deal(group_count, count, seed, "distinct values of '" + groups.name() + "'");
    std::vector<std::uint8_t> folds;
    folds.reserve(group_of.size());
    for (const Row group : group_of) folds.push_back(dealt[group]);
    return {std::move(folds), count};
  }

  int count() const { return count_; }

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
                                        const std::string& what) {
    require(count >= 2 && count <= 100, "the number of folds must be from 2 to 100, not ", count);
    require(std::cmp_greater_equal(items, count), count, " folds need at least ", count, " ", what,
            ", but there are ", items);
    std::vector<std::uint8_t> folds(items);
    for (std::size_t i = 0; i < items; ++i) folds[i] = static_cast<std::uint8_t>(i % count);
    Random(seed).shuffle(folds);
    return folds;
  }

  std::vector<std::uint8_t> fold_of_;
  int count_;
};

/// Holds out the latest `share` of the rows. Training keeps only rows at least `gap` earlier, in
/// the column's units: with the label's horizon as the gap, no training label reaches into held-out
/// time.
inline Split time_split(const Column& time, double share, double gap) {
  const std::span<const double> times = time.numbers();
  require(share > 0 && share < 1, "the held-out share must lie between 0 and 1, not ", share);
  require(gap >= 0, "the gap must be at least 0, not ", gap);
  require(!times.empty(), "a split by time needs rows");
  for (std::size_t row = 0; row < times.size(); ++row) {
    require(std::isfinite(times[row]), "column '", time.name(), "' has no time in row ", row + 1);
  }
  std::vector<double> sorted(times.begin(), times.end());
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
  require(!split.train.empty(), "no row of '", time.name(), "' lies ", gap, " before ",
          number_text(*start), ", where the held-out period starts");
  return split;
}

/// Drops from training the rows whose group, such as a user's id, is also held out.
inline void keep_groups_apart(Split& split, const Column& groups) {
  if (groups.is_numeric()) return keep_groups_apart(split, groups.as_categories());
  const std::span<const std::int32_t> codes = groups.codes();
  std::vector<bool> is_held_out(groups.levels().size());
  for (const Row row : split.held_out)
    is_held_out[codes[row]] = !groups.levels()[codes[row]].empty();
  std::erase_if(split.train, [&](Row row) { return is_held_out[codes[row]]; });
  require(!split.train.empty(), "every value of '", groups.name(),
          "' occurs in the held-out rows, so none is left to train on");
}

}  // namespace baleen
