#pragma once

// The stages that turn named columns into features.

#include <algorithm>
#include <vector>

#include "baleen/serving/graph_runner.hpp"
#include "baleen/serving/plan.hpp"

namespace baleen::serving {

/// A number may name a level too.
inline const std::int32_t* find_levels(const std::string& name, const CategoryFeature::Index& index,
                                       const Scope& scope, Frame& frame) {
  auto* ids = frame.column<std::int32_t>();
  if (scope.texts.contains(name)) {
    frame.then([&index, ids, texts = scope.texts.at(name)](std::size_t rows) {
      index.find_all(std::span(texts, rows), ids);
    });
    return ids;
  }
  frame.then([&name, &index, ids, numbers = scope.start_of(name)](std::size_t rows) {
    NumberBuffer text;
    for (std::size_t row = 0; row < rows; ++row)
      ids[row] = index(level_text(name, numbers[row], text));
  });
  return ids;
}

/// Of a DailySeries or a Week.
template <class Series>
void summarize(const Series& series, Scope& scope, Frame& frame) {
  const std::vector<const double*> days = scope.starts_of(series.days);
  frame.then([days, to = scope.add(series.summary_names(), frame)](std::size_t rows) {
    Series::summarize(days, rows, to);
  });
}

/// As Schema::read. The columns are a block long, whatever the number of rows.
inline const Inputs& read_features(const Schema& schema, const LevelIndexes& levels,
                                   const Scope& given, Frame& frame) {
  // Taken by value, it draws a false -Wdangling-reference from GCC 16.
  Scope scope = given;
  for (const DailySeries& series : schema.series) summarize(series, scope, frame);
  auto& inputs = frame.make<Inputs>();
  for (const NumberFeature& feature : schema.numbers)
    inputs.numbers.emplace_back(scope.start_of(feature.name), kBlock);
  for (std::size_t i = 0; i < levels.size(); ++i)
    inputs.ids.emplace_back(find_levels(schema.categories[i].name, levels[i], scope, frame),
                            kBlock);
  frame.then([&inputs](std::size_t rows) { inputs.rows = rows; });
  return inputs;
}

inline const classic::Points& encode_points(const Encoder& encoder, const Inputs& inputs,
                                            Frame& frame) {
  auto& points = frame.keep(classic::Points{encoder.width(), plan::count_of(inputs.ids)});
  points.values.resize(kBlock * points.width());
  frame.then([own = encoder.row_encoder(), &inputs, &points](std::size_t rows) mutable {
    points.write(own, inputs, first_rows(rows));
  });
  return points;
}

/// Gives `count` rows of the tiles for each point.
inline const Row* find_nearest(const classic::PointTiles& tiles, const classic::Points& points,
                               int count, Frame& frame) {
  Row* nearest = frame.column<Row>(count);
  frame.then([&points, nearest,
              &search = frame.make<classic::NearestSearch>(tiles, count)](std::size_t rows) {
    search.find(points, 0, rows, nearest, classic::NearestSearch::bars_none);
  });
  return nearest;
}

inline void compute_formula(const Formula& formula, const RowCode& code, const Schema& schema,
                            const Inputs& inputs, double* to, Frame& frame) {
  auto& data = frame.make<Dataset>();
  for (const int feature : formula.features) {
    data.add_numbers(schema.name(feature), Floats(kBlock));
    frame.then([values = inputs.numbers[feature], field = data.numbers_in(schema.name(feature))](
                   std::size_t rows) { Formula::write_field(values.first(rows), field); });
  }
  frame.then(
      [&formula, &inputs, to, &graph = frame.make<GraphRunner>(code, data)](std::size_t rows) {
        graph.run(rows);
        formula.write(inputs, graph.output(0), to);
      });
}

/// Adds to the scope what DerivedFeatures::table_for adds to a table.
inline void derive_features(const Plan& plan, Scope& scope, Frame& frame) {
  const DerivedFeatures& derived = *plan.model->derived;
  const Schema& source = derived.source;
  if (derived.week_summaries) {
    for (const Week& week : Week::of(source.series)) summarize(week, scope, frame);
  }
  if (derived.formulas.empty() && !derived.target_encoding && !derived.nearest_users) return;
  const Inputs& inputs = read_features(source, plan.source_levels, scope, frame);
  auto code = plan.formulas.begin();
  for (const auto& [name, formula] : derived.formulas)
    compute_formula(formula, *code++, source, inputs, scope.add({Formula::column(name)}, frame)[0],
                    frame);
  if (const std::optional<TargetEncoding>& encoding = derived.target_encoding) {
    frame.then([&encoding, &inputs, to = scope.add(TargetEncoding::column_names(source), frame)](
                   std::size_t /*rows*/) { encoding->write(inputs, to); });
  }
  if (const std::optional<NearestUsers>& users = derived.nearest_users) {
    const Row* nearest = find_nearest(
        *plan.nearest_users, encode_points(users->encoder, inputs, frame), users->count, frame);
    frame.then([&users, nearest, to = scope.add(NearestUsers::column_names(), frame)](
                   std::size_t rows) { users->write({nearest, rows * users->count}, to); });
  }
}

}  // namespace baleen::serving
