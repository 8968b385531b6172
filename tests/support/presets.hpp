#pragma once

#include <string>
#include <vector>

#include "baleen/data/events/user_table.hpp"
#include "baleen/data/synthetic_game.hpp"
#include "baleen/data/synthetic_log.hpp"
#include "baleen/models/training/options.hpp"

namespace baleen::test {

inline std::vector<std::string> all_presets() {
  std::vector<std::string> names;
  for (const program::Preset& preset : program::presets()) names.emplace_back(preset.name);
  return names;
}

inline bool is_plain_network(const Json& program) {
  return program::is_network(program) && program["parts"].empty();
}

inline std::vector<std::string> network_presets() {
  std::vector<std::string> names = all_presets();
  std::erase_if(names,
                [](const std::string& name) { return !is_plain_network(program::find(name)); });
  return names;
}

/// A preset with few folds, and synthetic users that have the inputs which it needs.
struct PresetTrial {
  /// Each of `settings` goes to the program and each part that has it.
  PresetTrial(const std::string& preset, const std::vector<std::string>& settings)
      : options{.target = "ltv", .id = "user", .model = preset, .seed = 7, .threads = 2} {
    for (const std::string& name : program::setting_names(program::find(preset))) {
      for (const std::string& setting : settings) {
        const std::size_t equals = setting.find('=');
        if (name.substr(name.rfind('.') + 1) == setting.substr(0, equals))
          options.settings.push_back(name + setting.substr(equals));
      }
    }
  }

  bool needs_log() const {
    const std::string text = program::find(options.model).dump();
    return std::ranges::any_of(
        std::array{"(days", "(purchases", "week_summaries\":true", "horizons\":true", "lifetimes"},
        [&](const char* word) { return text.contains(word); });
  }

  Table users(std::size_t count, std::uint64_t seed) {
    if (!needs_log()) return synthetic_game(count, seed);
    Simulation game = simulate({.users = count, .seed = seed});
    game.recipe.earlier_horizons = {7 * kDay, 30 * kDay};
    game.recipe.numbers = {};
    options.recipe = game.recipe;
    return build_features(game.log, game.recipe).table;
  }

  TrainOptions options;
};

}  // namespace baleen::test
