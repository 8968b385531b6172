#pragma once

#include <utility>

#include "baleen/models/training/learner.hpp"
#include "baleen/models/training/networks.hpp"
#include "baleen/models/training/parts.hpp"

namespace baleen::detail {

/// Every rank trains on all the rows, and keeps the held-out scores of its own.
inline Trained train_on_whole_table(const Table& shard, TrainOptions options, Context context) {
  const Cluster& cluster = *std::exchange(options.cluster, &kAlone);
  const std::size_t first = cluster.count_before(shard.rows());
  Trained whole = train_model(whole_table(shard, cluster), options, context);
  Trained own{std::move(whole.model), {}, {}};
  for (std::size_t i = 0; i < whole.held_out.size(); ++i) {
    if (whole.held_out[i] < first || whole.held_out[i] >= first + shard.rows()) continue;
    own.held_out.push_back(static_cast<Row>(whole.held_out[i] - first));
    own.scores.push_back(whole.scores[i]);
  }
  return own;
}

// NOLINTNEXTLINE(misc-definitions-in-headers)
BALEEN_PRECOMPILED Trained train_model(const Table& table, const TrainOptions& options,
                                       Context context) {
  if (!options.cluster->is_alone() && !program::learns_from_shards(program_of(options)))
    return train_on_whole_table(table, options, context);
  TrainingSetup setup(table, options, context);
  const Json& program = setup.model.program;
  setup.choose_features(program::derives_features(program) ? std::optional(Derivation(setup).run())
                                                           : std::nullopt);
  program::is_network(program) ? NetworkTraining(setup).run() : LearnerTraining(setup).run();
  return {std::move(setup.model), std::move(setup.held_out), std::move(setup.scores)};
}

}  // namespace baleen::detail
