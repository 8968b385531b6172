#pragma once

#include <utility>

#include "baleen/models/training/learner.hpp"
#include "baleen/models/training/networks.hpp"
#include "baleen/models/training/parts.hpp"

namespace baleen {
namespace detail {

inline Trained train_model(const Table& table, const TrainOptions& options, bool is_part) {
  TrainingSetup setup(table, options, is_part);
  const Json& program = setup.model.program;
  setup.choose_features(program::derives_features(program) ? std::optional(Derivation(setup).run())
                                                           : std::nullopt);
  program::is_network(program) ? NetworkTraining(setup).run() : LearnerTraining(setup).run();
  return {std::move(setup.model), std::move(setup.held_out), std::move(setup.scores)};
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
  const std::optional<Table> mature = program::learns_horizons(program_of(options))
                                          ? std::nullopt
                                          : without_young_users(table, options.target);
  return detail::train_model(mature ? *mature : table, options, false).model;
}

/// From the features of a log. The model keeps their recipe.
inline Model train(const UserTable& users, const TrainOptions& options = {}) {
  return train(users.table, options_for(users, options));
}

}  // namespace baleen
