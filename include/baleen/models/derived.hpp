#pragma once

// Columns that a model makes from a table before its learner reads it.

#include <optional>

#include "baleen/classic/nearest_users.hpp"
#include "baleen/data/derived/target_encoding.hpp"
#include "baleen/data/derived/week_summaries.hpp"
#include "baleen/models/program/formulas.hpp"

namespace baleen {

struct DerivedFeatures {
  /// Every column of the table that the model or one of its parts reads.
  Schema source;
  /// Whether the learner reads those too.
  bool keeps_columns = true;
  bool week_summaries = false;
  program::Formulas formulas{};
  std::optional<TargetEncoding> target_encoding{};
  std::optional<NearestUsers> nearest_users{};

  /// What the learner reads of new users, but for the model's parts.
  Table table_for(const Table& table, ThreadPool& pool) const {
    Table result = keeps_columns ? columns_of(table) : Table();
    const Inputs inputs = source.read(table);
    if (week_summaries) add_week_summaries(table, source.series, result);
    program::add_formulas(formulas, source, inputs, pool, result);
    if (target_encoding) target_encoding->add_columns(source, inputs, result);
    if (nearest_users) nearest_users->add_columns(inputs, pool, result);
    return result;
  }

  /// A copy of the source's columns.
  Table columns_of(const Table& table) const {
    Table result;
    for (const std::string& name : source.number_columns()) result.add(table[name]);
    for (const CategoryFeature& feature : source.categories) result.add(table[feature.name]);
    return result;
  }
};

}  // namespace baleen
