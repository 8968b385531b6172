#pragma once

#include <utility>

#include "baleen/models/training/learner.hpp"
#include "baleen/models/training/networks.hpp"

namespace baleen {

/// From a table to a calibrated model.
inline Model train(const Table& table, const TrainOptions& options) {
  detail::TrainingSetup setup(table, options);
  program::is_network(setup.model.program) ? detail::NetworkTraining(setup).run()
                                           : detail::LearnerTraining(setup).run();
  return std::move(setup.model);
}

}  // namespace baleen
