#pragma once

#include <algorithm>

#include "baleen/models/derived.hpp"
#include "baleen/models/file/graph_file.hpp"
#include "baleen/models/file/points_file.hpp"
#include "baleen/models/file/schema_file.hpp"

namespace baleen {

inline Json write_derived(const DerivedFeatures& derived, Archive& archive) {
  Json stored{{"source", derived.source},
              {"keeps_columns", derived.keeps_columns},
              {"week_summaries", derived.week_summaries}};
  NamedTensors graphs;
  for (const auto& [name, formula] : derived.formulas) graphs[name] = formula.value;
  Archive formulas;
  write_networks({graphs}, formulas);
  stored["formulas"] = archive.embed("formula.", std::move(formulas));
  if (derived.target_encoding) stored["target_encoding"] = derived.target_encoding->levels;
  if (const std::optional<NearestUsers>& nearest = derived.nearest_users) {
    stored["nearest_users"] = {{"count", nearest->count}, {"encoder", nearest->encoder}};
    archive.put<float>("nearest_users", nearest->users.values);
    archive.put<double>("nearest_labels", nearest->labels);
  }
  return stored;
}

inline DerivedFeatures read_derived(const Json& stored, const Archive& archive) {
  DerivedFeatures derived{read_schema(stored.at("source")), stored.at("keeps_columns"),
                          stored.at("week_summaries")};
  const NamedTensors graphs = read_networks(archive.embedded("formula.", stored.at("formulas")))[0];
  require(graphs.size() <= kMostFormulas, "it is damaged: it has too many formulas");
  for (const auto& [name, graph] : graphs)
    derived.formulas.emplace(name, Formula(graph, derived.source));
  if (stored.contains("target_encoding")) {
    auto& levels = derived.target_encoding.emplace().levels;
    stored["target_encoding"].get_to(levels);
    require(std::ranges::equal(
                levels, derived.source.id_counts(),
                [](const auto& each, int count) { return std::cmp_equal(each.size(), count); }),
            "it is damaged: its encodings do not fit its categories");
  }
  if (stored.contains("nearest_users")) {
    const Encoder encoder = read_encoder(stored["nearest_users"].at("encoder"), derived.source);
    const AlignedVector<double> labels = archive.get<double>("nearest_labels");
    const NearestUsers& nearest = derived.nearest_users.emplace(NearestUsers{
        stored["nearest_users"].at("count"),
        encoder,
        read_points(archive, "nearest_users", encoder.width(), derived.source.categories.size()),
        {labels.begin(), labels.end()}});
    require(nearest.count > 0 && nearest.count <= kMostNearestUsers &&
                nearest.users.size() == labels.size(),
            "it is damaged: its nearest users are impossible");
  }
  return derived;
}

}  // namespace baleen
