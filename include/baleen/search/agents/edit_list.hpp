#pragma once

// What the built-in adviser's rules read and write.

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "baleen/models/program/pipeline.hpp"
#include "baleen/search/agents/agents.hpp"

namespace baleen::search {

struct EditList {
  const Profile& data;
  const Json& program;
  const Diagnostics& diagnostics;
  Random& random;
  std::vector<Edit> edits{};

  void offer(std::string description, const Json& patch, double appeal = 1) {
    Json edited = program;
    edited.merge_patch(patch);
    if (edited != program) edits.push_back({std::move(description), std::move(edited), appeal});
  }

  /// Offers to change one setting or definition.
  void set(const std::string& section, const std::string& name, const Json& value,
           double appeal = 1) {
    offer(
        message("set ", name, " to ", value.is_string() ? value.get<std::string>() : value.dump()),
        {{section, {{name, value}}}}, appeal);
  }

  template <class Item>
  Item one_of(const std::vector<Item>& items) {
    return items[random.below(items.size())];
  }

  bool defines(const std::string& name) const {
    return program.contains("network") && program["network"].contains(name);
  }

  /// The text of a definition, in brackets.
  std::string definition(const std::string& name) const {
    const Json& value = program["network"][name];
    return '(' + (value.is_string() ? value.get<std::string>() : value.dump()) + ')';
  }

  /// The factor for the appeal of an edit that adds capacity: below 1 if the model overfits.
  double room() const {
    return diagnostics.overfit > 0.03 ? 0.4 : diagnostics.overfit < 0.01 ? 1.5 : 1;
  }
};

}  // namespace baleen::search
