#pragma once

#include <utility>

#include "baleen/models/training/learner.hpp"
#include "baleen/models/training/networks.hpp"

namespace baleen {

inline TrainOptions options_for(const UserTable& users, TrainOptions options) {
  options.target = UserTable::kLabel;
  options.id = UserTable::kId;
  options.recipe = users.recipe;
  return options;
}

/// From a table to a calibrated model.
inline Model train(const Table& table, const TrainOptions& options) {
  detail::TrainingSetup setup(table, options);
  program::is_network(setup.model.program) ? detail::NetworkTraining(setup).run()
                                           : detail::LearnerTraining(setup).run();
  return std::move(setup.model);
}

/// From the features of a log. The model keeps their recipe.
inline Model train(const UserTable& users, const TrainOptions& options = {}) {
  return train(users.table, options_for(users, options));
}

}  // namespace baleen
