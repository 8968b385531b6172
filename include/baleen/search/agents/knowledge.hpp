#pragma once

// The domain knowledge: which presets to start from.

#include <string>
#include <vector>

#include "baleen/search/profile.hpp"

namespace baleen::search {

/// Quick and diverse ones first, because a small budget takes only the start of the list.
inline std::vector<std::string> roots_for(const Profile& data) {
  if (data.has_exposure) return {"boost", "poisson", "poisson-tree", "ridge"};
  const bool has_losses = data.negative_share > 0;
  const std::pair<const char*, bool> all[]{{"boost", true},
                                           {"ziln", true},
                                           {"signed-ziln", has_losses},
                                           {"boost-ziln", true},
                                           {"expltv", true},
                                           {"hurdle", true},
                                           {"boost-awmse", true},
                                           {"mdme", true},
                                           {"dcn", true},
                                           {"boost-weeks", data.days >= 7},
                                           {"boost-encoded", !data.categories.empty()},
                                           {"ridge", true},
                                           {"hiltv", true},
                                           {"optdist", true},
                                           {"sign-multitask", true},
                                           {"moe", true},
                                           {"gatenet", true},
                                           {"boost-embeddings", true},
                                           {"forest-regression", true},
                                           {"expltv-bst", data.purchases > 0},
                                           {"tcn", data.days > 0},
                                           {"mlp-mixer", true},
                                           {"bilstm", data.days > 0},
                                           {"kinematic", data.days > 0}};
  std::vector<std::string> names;
  for (const auto& [name, suits] : all) {
    if (suits) names.emplace_back(name);
  }
  return names;
}

}  // namespace baleen::search
