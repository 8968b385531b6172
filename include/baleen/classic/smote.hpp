#pragma once

// SMOTE-NC (Chawla et al. 2002): new rows of the smaller class, each on the line from one of its
// rows to a near neighbour. Use it on training rows only; a model fitted on the result overrates
// that class.

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "baleen/classic/neighbours.hpp"
#include "baleen/core/random.hpp"
#include "baleen/data/learn.hpp"

namespace baleen {

/// Where a new row's categories come from.
enum class SmoteLevels {
  /// Its seed row's, as in Sifa et al. (2015).
  kCopy,
  /// The commonest among the seed's neighbours, as in Chawla et al.
  kVote,
};

struct SmoteOptions {
  /// Rows are added until the smaller class is this share of the larger.
  double ratio = 1;
  /// Lowered if the class has too few rows.
  int neighbours = 5;
  SmoteLevels levels = SmoteLevels::kCopy;
};

namespace classic {

/// The median deviation of the points' numbers, or 1 if that is 0, which would make categories
/// count for nothing. Its square is what a differing category adds to a squared distance.
inline double median_deviation(const Points& points, const Encoder& encoder) {
  std::vector<double> deviations;
  const std::size_t count = points.size();
  for (std::size_t place = 0; const NumberScale& scale : encoder.scales) {
    double sum = 0, squares = 0;
    for (std::size_t i = 0; i < count; ++i) {
      const double offset = points[i][place] - points[0][place];
      sum += offset / static_cast<double>(count);
      squares += offset * offset / static_cast<double>(count);
    }
    deviations.push_back(std::sqrt(std::max(0.0, squares - sum * sum)));
    place += scale.marks_missing ? 2 : 1;
  }
  if (deviations.empty()) return 1;
  std::ranges::sort(deviations);
  const double median =
      (deviations[(deviations.size() - 1) / 2] + deviations[deviations.size() / 2]) / 2;
  return median > 0 ? median : 1;
}

/// How to make the oversampled rows out of a table's: the sample's own rows, then the new ones.
class SmotePlan {
 public:
  SmotePlan(const Sample& sample, const SmoteOptions& options)
      : seeds(sample.rows.begin(), sample.rows.end()),
        donors(sample.inputs.ids.size(), seeds),
        originals_(seeds.size()) {
    require(options.ratio > 0 && options.ratio <= 1,
            "the oversampling ratio must be above 0 and at most 1, not ", options.ratio);
    require(options.neighbours >= 1 && options.neighbours <= 1000,
            "neighbours must be from 1 to 1000, not ", options.neighbours);
    const Rows minority = smaller_class(sample);
    const double wanted = options.ratio * static_cast<double>(sample.rows.size() - minority.size());
    if (wanted < static_cast<double>(minority.size() + 1)) return;
    require(minority.size() >= 2,
            "oversampling needs two rows of the smaller class, and there is one");

    const Encoder encoder =
        Encoder::fit(sample.schema, sample.inputs, sample.rows, {}, sample.pool);
    const Points points = Points::of(encoder, sample.inputs, minority, sample.pool);
    const std::size_t k = std::min<std::size_t>(options.neighbours, minority.size() - 1);
    const auto mismatch = static_cast<float>(std::pow(median_deviation(points, encoder), 2));
    const Rows nearest =
        picked<Row>(minority, nearest_neighbours(points, mismatch, k, sample.pool));
    Random random(sample.seed);
    for (std::size_t size = minority.size(); size < static_cast<std::size_t>(wanted); ++size) {
      const std::size_t seed = random.below(minority.size());
      const std::span<const Row> near(&nearest[seed * k], k);
      seeds.push_back(minority[seed]);
      partners_.push_back(near[random.below(k)]);
      steps_.push_back(random.uniform());
      for (std::size_t i = 0; i < donors.size(); ++i) {
        donors[i].push_back(options.levels == SmoteLevels::kCopy
                                ? minority[seed]
                                : vote(near, sample.inputs.ids[i], random));
      }
    }
  }

  /// Puts more of the table's rows after the new ones, as they are.
  void append(std::span<const Row> rows) {
    seeds.append_range(rows);
    for (Rows& each : donors) each.append_range(rows);
  }

  /// Where either end is missing or infinite, a new row keeps its seed's value.
  std::vector<double> numbers(std::span<const double> values) const {
    std::vector<double> result = picked(values, seeds);
    double* added = result.data() + originals_;
    for (std::size_t i = 0; i < partners_.size(); ++i) {
      const double moved = added[i] + steps_[i] * (values[partners_[i]] - added[i]);
      if (std::isfinite(moved)) added[i] = moved;
    }
    return result;
  }

  Inputs inputs(const Inputs& original) const {
    Inputs result{seeds.size()};
    for (const auto column : original.numbers)
      result.numbers.push_back(result.hold(numbers(column)));
    for (std::size_t i = 0; i < donors.size(); ++i)
      result.ids.push_back(result.hold(picked(original.ids[i], donors[i])));
    return result;
  }

  Labels labels(const Labels& original) const {
    return {original.name, picked<double>(original.values, seeds),
            original.weights.empty() ? original.weights : picked<double>(original.weights, seeds)};
  }

  /// The row from which each takes whatever is not a feature, such as its label and weight.
  Rows seeds;
  /// For each category, the row from which each takes its level.
  std::vector<Rows> donors;

 private:
  static Rows smaller_class(const Sample& sample) {
    const Labels classes = sample.labels.classes(sample.rows);
    Rows payers, others;
    for (const Row row : sample.rows) (classes.values[row] > 0 ? payers : others).push_back(row);
    return payers.size() <= others.size() ? payers : others;
  }

  /// One of the rows with the commonest level; a tie is broken at random.
  Row vote(std::span<const Row> rows, std::span<const std::int32_t> ids, Random& random) {
    for (const Row row : rows) {
      votes_.resize(std::max<std::size_t>(votes_.size(), ids[row] + 1));
      ++votes_[ids[row]];
    }
    Row winner = rows[0];
    for (std::size_t tied = 0; const Row row : rows) {
      if (votes_[ids[row]] > votes_[ids[winner]]) tied = 0;
      if (votes_[ids[row]] >= votes_[ids[winner]] && random.below(++tied) == 0) winner = row;
    }
    for (const Row row : rows) votes_[ids[row]] = 0;
    return winner;
  }

  std::size_t originals_;
  Rows partners_;
  std::vector<double> steps_;
  std::vector<int> votes_;
};

}  // namespace classic

/// The task's training rows, followed by the new ones. The classes are payers and the others.
inline Table smote_nc(const Table& table, const Task& task, const SmoteOptions& options = {}) {
  return task.on(table, [&](const Sample& sample) {
    const classic::SmotePlan plan(sample, options);
    const Schema& schema = sample.schema;
    std::vector<Column> columns(table.columns().size(), Column::of_numbers(""));
    sample.pool.run(static_cast<int>(columns.size()), [&](int i, int /*thread*/) {
      const Column& column = table.columns()[i];
      const int feature = schema.find(column.name());
      columns[i] = feature < 0 ? column.take(plan.seeds)
                   : schema.is_category(feature)
                       ? column.take(plan.donors[feature - schema.numbers.size()])
                       : Column::of_numbers(column.name(), plan.numbers(column.numbers()));
    });
    return Table(std::move(columns));
  });
}

}  // namespace baleen
