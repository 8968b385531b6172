#pragma once

#include <utility>

#include "baleen/models/training/learner.hpp"
#include "baleen/models/training/networks.hpp"
#include "baleen/models/training/parts.hpp"

namespace baleen {
namespace detail {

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

inline Trained train_model(const Table& table, const TrainOptions& options, Context context) {
  if (!options.cluster->is_alone() && !program::learns_from_shards(program_of(options)))
    return train_on_whole_table(table, options, context);
  TrainingSetup setup(table, options, context);
  const Json& program = setup.model.program;
  setup.choose_features(program::derives_features(program) ? std::optional(Derivation(setup).run())
                                                           : std::nullopt);
  program::is_network(program) ? NetworkTraining(setup).run() : LearnerTraining(setup).run();
  return {std::move(setup.model), std::move(setup.held_out), std::move(setup.scores)};
}

/// Differs if one training could not go on from the checkpoint of the other.
inline std::uint64_t fingerprint(const Table& table, const TrainOptions& options) {
  const std::string choices =
      to_bytes(program_of(options).dump(), options.target, options.id, options.weight,
               options.exposure, options.ignore, options.categorical, options.whale_threshold,
               options.time, options.gap, options.seed);
  std::uint64_t own = checksum(table, checksum(choices));
  for (const Column& column : table.columns()) own = checksum(to_bytes(column.levels()), own);
  return checksum(to_bytes(options.cluster->joined(std::vector{own})));
}

/// No id of the table is on two ranks.
inline Model train_on_shard(const Table& table, const TrainOptions& options) {
  std::optional<Checkpoint> checkpoint;
  if (!options.checkpoint.empty())
    checkpoint.emplace(options.checkpoint, options.checkpoint_seconds, fingerprint(table, options),
                       *options.cluster);
  const std::optional<Table> mature =
      program::learns_horizons(program_of(options))
          ? std::nullopt
          : without_young_users(table, options.target, *options.cluster);
  return train_model(mature ? *mature : table, options,
                     {.checkpoint = checkpoint ? &*checkpoint : nullptr})
      .model;
}

}  // namespace detail

inline TrainOptions options_for(const UserTable& users, TrainOptions options) {
  options.target = UserTable::kLabel;
  options.id = UserTable::kId;
  options.recipe = users.recipe;
  return options;
}

/// From a table to a calibrated model.
inline Model train(const Table& table, const TrainOptions& options) {
  const Cluster& cluster = *options.cluster;
  if (cluster.is_alone()) return detail::train_on_shard(table, options);
  require_same_columns(table, cluster);
  const TrainOptions shared = ignoring_row_numbers(table, options);
  if (options.id.empty() || !spans_ranks(table[options.id], cluster))
    return detail::train_on_shard(table, shared);
  return detail::train_on_shard(dealt_by(options.id, table, cluster), shared);
}

/// From the features of a log. The model keeps their recipe.
inline Model train(const UserTable& users, const TrainOptions& options = {}) {
  return train(users.table, options_for(users, options));
}

}  // namespace baleen
