#pragma once

#include <concepts>
#include <memory>
#include <span>
#include <vector>

#include "baleen/core/precompiled.hpp"
#include "baleen/nn/device.hpp"

namespace baleen {

/// Trains independent models, such as folds, seeds or candidates: side by side on a GPU, one after
/// another on the CPU. `device` replaces that of each job's options.
BALEEN_PRECOMPILED std::vector<FitReport> fit_population(std::span<const FitJob> jobs,
                                                         Device& device);

BALEEN_PRECOMPILED std::shared_ptr<Device> device_or_cpu(const std::shared_ptr<Device>& device,
                                                         int threads);

/// Trains the parameters of the tensor that loss(batch) returns.
template <std::invocable<const Batch&> Loss>
FitReport fit(const Loss& loss, const Dataset& train, const FitOptions& options = {}) {
  const Dataset* validation = options.validation;
  const Cluster& cluster = *options.cluster;
  const FitJob job{
      loss(Batch(train)), Subset::of(&train, all_rows(train.rows()), cluster),
      Subset::of(validation, all_rows(validation == nullptr ? 0 : validation->rows()), cluster),
      options};
  require(validation == nullptr || job.validation.size() > 0,
          "fit: the validation set has no rows");
  return fit_population({&job, 1}, *device_or_cpu(options.device, options.threads))[0];
}

}  // namespace baleen

#ifndef BALEEN_COMPILED
#include "baleen/nn/fit_loop.hpp"
#endif
