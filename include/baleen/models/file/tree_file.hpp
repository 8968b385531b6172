#pragma once

// Trees in an archive: one array for each field, over the nodes of all trees in turn.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/file/archive.hpp"
#include "baleen/trees/tree_arrays.hpp"
#include "baleen/trees/tree_model.hpp"

namespace baleen {

inline std::vector<std::string> names_of(Link /*any*/) {
  return {"identity", "logistic", "exp", "ziln"};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ComplexityRow, complexity, splits, error, held_out_error,
                                   held_out_deviation)

/// Leaves out the parts of the report that are about single rows or rounds.
inline Json write_trees(const TreeModel& model, Archive& archive) {
  const TreeSum& sum = model.sum();
  trees::TreeArrays arrays;
  for (const Tree& tree : sum.trees) arrays.write(tree);
  archive.put<std::int32_t>("tree_layout", arrays.layout);
  archive.put<double>("tree_thresholds", arrays.thresholds);
  archive.put<float>("tree_values", arrays.values);
  const TreeReport& report = model.report;
  return {{"base", sum.base},
          {"scale", sum.scale},
          {"link", sum.link},
          {"unit", sum.unit},
          {"largest", sum.largest},
          {"level_values", sum.level_values},
          {"complexity", report.complexity},
          {"out_of_bag_error", report.out_of_bag_error ? Json(*report.out_of_bag_error) : Json()},
          {"permutation_importance", report.permutation_importance}};
}

inline TreeModel read_trees(const Json& stored, const Archive& archive, const Schema& schema) {
  TreeSum sum = TreeSum::reading(schema);
  stored.at("base").get_to(sum.base);
  stored.at("scale").get_to(sum.scale);
  stored.at("link").get_to(sum.link);
  stored.at("unit").get_to(sum.unit);
  stored.at("largest").get_to(sum.largest);
  stored.at("level_values").get_to(sum.level_values);
  TreeReport report{.complexity = stored.at("complexity"),
                    .permutation_importance = stored.at("permutation_importance")};
  if (!stored.at("out_of_bag_error").is_null())
    report.out_of_bag_error = stored["out_of_bag_error"].get<double>();
  const auto fits = [](const auto& values, int size) {
    return values.empty() || std::cmp_equal(values.size(), size);
  };
  require(sum.outputs() == (sum.link == Link::kZiln ? kMostTreeOutputs : 1) && sum.unit > 0 &&
              std::ranges::equal(sum.level_values, sum.id_counts, fits) &&
              fits(report.permutation_importance, schema.size()),
          "it is damaged: the trees do not fit their features");
  trees::TreeReader reader(
      {archive.get<std::int32_t>("tree_layout"), archive.get<double>("tree_thresholds"),
       archive.get<float>("tree_values")},
      sum);
  sum.trees = reader.read_all();
  return TreeModel(std::move(sum), std::move(report));
}

}  // namespace baleen
