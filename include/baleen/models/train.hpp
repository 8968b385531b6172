#pragma once

#include <optional>

#include "baleen/models/training/setup.hpp"
#include "baleen/nn/fit.hpp"

#ifndef BALEEN_COMPILED
#include "baleen/models/training/train_model.hpp"
#endif

namespace baleen {
namespace detail {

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
