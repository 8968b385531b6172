#pragma once

// Columns that a model makes from a table before its learner reads it.

#include <map>
#include <optional>

#include "baleen/classic/nearest_users.hpp"
#include "baleen/data/derived/target_encoding.hpp"
#include "baleen/data/derived/week_summaries.hpp"
#include "baleen/models/formula.hpp"

namespace baleen {

struct DerivedFeatures {
  /// Every column of the table that the model or one of its parts reads.
  Schema source;
  /// Whether the learner reads those too.
  bool keeps_columns = true;
  bool week_summaries = false;
  std::map<std::string, Formula> formulas{};
  std::optional<TargetEncoding> target_encoding{};
  std::optional<NearestUsers> nearest_users{};

  /// What the learner reads of new users, but for the model's parts.
  Table table_for(const Table& table, ThreadPool& pool) const {
    const Inputs inputs = source.read(table);
    Table result = without_labels(table, inputs, pool);
    if (target_encoding) target_encoding->add_columns(source, inputs, result);
    if (nearest_users) nearest_users->add_columns(inputs, pool, result);
    return result;
  }

  /// The columns that do not rest on labels.
  Table without_labels(const Table& table, const Inputs& inputs, ThreadPool& pool) const {
    Table result = keeps_columns ? columns_of(table) : Table();
    if (week_summaries) add_week_summaries(table, source.series, result);
    for (const auto& [name, formula] : formulas)
      result.add(Column::of_numbers(Formula::column(name), formula.values(source, inputs, pool)));
    return result;
  }

  /// The source's columns.
  Table columns_of(const Table& table) const {
    Table result;
    for (const std::string& name : source.number_columns()) result.add(table[name]);
    for (const CategoryFeature& feature : source.categories) result.add(table[feature.name]);
    return result;
  }
};

}  // namespace baleen
