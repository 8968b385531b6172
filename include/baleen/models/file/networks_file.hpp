#pragma once

// A model's networks, with what they need to read a table.

#include <algorithm>
#include <cmath>

#include "baleen/models/file/points_file.hpp"
#include "baleen/models/file/schema_file.hpp"
#include "baleen/models/networks.hpp"

namespace baleen {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepEncoder, columns, scales, presence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlainColumn, name, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Horizon, name, factor)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(OutputPolicy, lowest, highest, odds_factor, quantile_share,
                                   takes_minimum, risk_discount, risk_limit, smallest_size)

inline void write_fitted(const Networks& networks, Archive& archive) {
  const NetworkFields& fields = networks.fields;
  archive.description.update({{"encoder", fields.encoder},
                              {"days", fields.days},
                              {"purchases", fields.purchases},
                              {"plain_columns", fields.parts},
                              {"horizons", networks.horizons}});
  if (networks.policy) archive.description["policy"] = *networks.policy;
  archive.put<float>("neighbours", fields.neighbours.values);
  write_networks(networks.members, archive);
}

inline StepEncoder read_steps(const Json& stored) {
  StepEncoder steps = stored;
  require(steps.scales.size() == steps.columns.size() && steps.presence < steps.channels() &&
              std::int64_t{steps.steps()} * (steps.channels() + 1) <= kMaxRowSize &&
              std::ranges::all_of(steps.scales, is_sound_scale) &&
              std::ranges::all_of(
                  steps.columns,
                  [&](const auto& names) { return std::cmp_equal(names.size(), steps.steps()); }),
          "it is damaged: a sequence is impossible");
  return steps;
}

inline Networks read_fitted_networks(const Archive& archive, const Schema& schema) {
  const Json& stored = archive.description;
  const Encoder encoder = read_encoder(stored.at("encoder"), schema);
  Networks networks{{encoder, read_steps(stored.at("days")), read_steps(stored.at("purchases")),
                     stored.at("plain_columns"),
                     read_points(archive, "neighbours", std::max(1, encoder.width()), 0)},
                    read_networks(archive),
                    {},
                    stored.at("horizons")};
  if (stored.contains("policy")) networks.policy = stored["policy"].get<OutputPolicy>();
  require(!networks.policy || networks.policy->lowest <= networks.policy->highest,
          "it is damaged: its policy is impossible");
  for (const NamedTensors& member : networks.members) {
    check_outputs(member, networks.horizons.size(), networks.policy.has_value());
    require(std::ranges::equal(member, networks.members[0],
                               [](const auto& a, const auto& b) { return a.first == b.first; }),
            "it is damaged: its networks differ in their outputs");
  }
  return networks;
}

}  // namespace baleen
