#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "baleen/data/learn.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

/// Scores one row a call, with no allocation, lock or thread, and with the same bits as `predict`.
/// Each thread needs its own, and the model must outlive it.
class RowScorer {
 public:
  /// `columns` name the values of a row, in order. Those that the model does not read are skipped.
  RowScorer(const Learned<TreeModel>& learned, const std::vector<std::string>& columns)
      : learned_(learned),
        width_(columns.size()),
        indexes_(learned.schema.categories.begin(), learned.schema.categories.end()),
        scratch_(learned.model.scorer().row_scratch()) {
    for (int feature = 0; feature < learned.schema.size(); ++feature) {
      const std::string& name = learned.schema.name(feature);
      places_.push_back(std::ranges::find(columns, name) - columns.begin());
      require(places_.back() < width_, "the model reads '", name,
              "', which is not among the columns");
    }
  }

  /// The value that stands for a category's level in a row.
  double id(const std::string& column, const std::string& level) const {
    const int feature = learned_.schema.find(column);
    if (feature < 0) return CategoryFeature::kPooled;
    require(learned_.schema.is_category(feature), "the model reads '", column, "' as a number");
    return indexes_[feature - learned_.schema.numbers.size()](level);
  }

  double operator()(std::span<const double> row) {
    require(row.size() == width_, "a row needs ", width_, " values, not ", row.size());
    double* values = scratch_.values.data();
    for (std::size_t i = 0, count = learned_.schema.numbers.size(); i < count; ++i)
      values[i] = row[places_[i]];
    const int numbers = learned_.model.sum().numbers;
    return learned_.stand_ins.average(
        [&](std::size_t category) { return id_in(row, numbers + static_cast<int>(category)); },
        [&](std::size_t category, std::int32_t id) {
          values[numbers + category] =
              learned_.model.sum().value_of_id(numbers + static_cast<int>(category), id);
        },
        [&] { return learned_.model.scorer().score(scratch_); })[0];
  }

 private:
  std::int32_t id_in(std::span<const double> row, int feature) const {
    const CategoryFeature& category = learned_.schema.category(feature);
    const double given = row[places_[feature]];
    require(given >= 0 && given < category.id_count() && given == static_cast<std::int32_t>(given),
            "'", category.name, "' needs a value from RowScorer::id, not ", given);
    return static_cast<std::int32_t>(given);
  }

  const Learned<TreeModel>& learned_;
  std::size_t width_;
  std::vector<CategoryFeature::Index> indexes_;
  /// Of each feature in a row.
  std::vector<std::size_t> places_;
  trees::Scorer::RowScratch scratch_;
};

}  // namespace baleen
