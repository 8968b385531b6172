#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "baleen/models/calibration.hpp"
#include "baleen/models/labels.hpp"
#include "baleen/models/named_values.hpp"
#include "baleen/models/network_fields.hpp"
#include "baleen/models/network_outputs.hpp"
#include "baleen/models/output_policy.hpp"

namespace baleen {

/// One of a network's "gains".
struct Horizon {
  /// The label's column.
  std::string name;
  /// Calibrates the gain since the horizon before.
  double factor = 1;
};

/// Networks with the same outputs, whose mean is the model.
struct Networks {
  NetworkFields fields{};
  std::vector<NamedTensors> members{};
  std::optional<OutputPolicy> policy{};
  std::vector<Horizon> horizons{};

  /// Those of a member's values that make its score; null where it gives none.
  struct Amounts {
    explicit Amounts(NamedValues& values) {
      for (const auto& [start, name] : {std::pair{&ltv, "ltv"},
                                        {&pay, "pay_probability"},
                                        {&low, "low_quantile"},
                                        {&negative, "negative_probability"},
                                        {&gains, "gains"}})
        *start = values.contains(name) ? values[name].data() : nullptr;
    }

    double* ltv;
    double* pay;
    double* low;
    double* negative;
    double* gains;
  };

  /// Makes "ltv" the score of one member, and "gains" its scores up to each horizon.
  void finish(const Amounts& values, const LabelSummary& labels, const Calibration& calibration,
              std::span<std::uint8_t> flags) const {
    double* gain = values.gains;
    for (std::size_t i = 0; i < flags.size(); ++i) {
      double& ltv = values.ltv[i];
      if (policy) ltv = (*policy)(ltv, values.low[i], values.negative[i]);
      ltv = gain != nullptr ? 0
                            : bounded(calibration(ltv), values.pay == nullptr ? 1 : values.pay[i],
                                      labels.smallest, labels.largest, flags[i]);
      for (const Horizon& horizon : horizons) {
        ltv = bounded(ltv + horizon.factor * std::max(*gain, 0.0), 1, 0, labels.largest, flags[i]);
        *gain++ = ltv;
      }
    }
  }

  /// Adds one member's share to the model's values.
  void add_share(std::span<const double> own, double* mean) const {
    for (std::size_t i = 0; i < own.size(); ++i)
      mean[i] += own[i] / static_cast<double>(members.size());
  }
};

/// The outputs that are computed together; the embedding is computed alone, and only on request.
inline NamedTensors without_embedding(NamedTensors network) {
  network.erase("embedding");
  return network;
}

inline Tensors tensors_of(const NamedTensors& named) {
  Tensors tensors;
  for (const auto& each : named) tensors.push_back(each.second);
  return tensors;
}

}  // namespace baleen
