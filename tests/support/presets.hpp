#pragma once

#include <string>
#include <vector>

#include "baleen/models/program/program.hpp"

namespace baleen::test {

inline std::vector<std::string> all_presets() {
  std::vector<std::string> names;
  names.reserve(program::kPresets.size());
  for (const program::Preset& preset : program::kPresets) names.emplace_back(preset.name);
  return names;
}

inline std::vector<std::string> network_presets() {
  std::vector<std::string> names = all_presets();
  std::erase_if(names,
                [](const std::string& name) { return !program::is_network(program::find(name)); });
  return names;
}

}  // namespace baleen::test
