#pragma once

// Programs that are made of two or more others.

#include <algorithm>
#include <string>
#include <vector>

#include "baleen/models/program/pipeline.hpp"
#include "baleen/search/agents/agents.hpp"

namespace baleen::search {

/// The members of a mean, or else the program alone.
inline std::vector<Json> members_of(const Json& program) {
  if (!program["parts"].contains("member_1") || !program::is_network(program)) return {program};
  std::vector<Json> members;
  for (const Json& part : program["parts"]) members.push_back(program::without_role(part));
  return members;
}

/// The mean of the distinct members of these programs.
inline Json mean_of(const std::vector<Json>& programs) {
  std::vector<Json> members;
  for (const Json& program : programs) {
    for (Json& member : members_of(program)) {
      if (!std::ranges::contains(members, member)) members.push_back(std::move(member));
    }
  }
  Json result;
  std::vector<std::string> names;
  for (const Json& member : members)
    result["parts"][names.emplace_back(message("member_", names.size() + 1))] = member;
  result["network"]["ltv"] = message("mean(concat(", listed(names), "))");

  return result;
}

/// Each setting or number that both have comes from either. Expressions, and the settings that only
/// suit them, come from `a`.
inline Json crossed(Json a, const Json& b, Random& random) {
  static const Names tied{"policy", "horizons", "keep_columns", "only_as_sequence"};
  for (const auto& [section, settings] : a.items()) {
    if (!settings.is_object() || !b.contains(section)) continue;
    for (const auto& [name, value] : settings.items()) {
      if (!b[section].contains(name) || std::ranges::contains(tied, name)) continue;
      const Json& other = b[section][name];
      if (section == "parts") {
        value = crossed(value, other, random);
      } else if (name == "formulas") {
        value.update(other);
      } else if ((section != "network" || !other.is_string()) && random.below(2) == 1) {
        value = other;
      }
    }
  }
  return a;
}

inline std::vector<Edit> merges_of(const Situation& situation) {
  constexpr std::size_t kMostMembers = 5;
  const int id = situation.partner;
  if (id < 0) return {};
  const Json &own = situation.program, &other = situation.trials[id].program;
  std::vector<Edit> edits;
  if (program::learner_section(own) == program::learner_section(other))
    edits.push_back(
        {message("cross with trial ", id), crossed(own, other, situation.random), 3, id});
  if (situation.profile.has_exposure) return edits;

  std::vector<Json> members = members_of(own);
  const std::vector<Json> guests = members_of(other);
  if (members.size() >= kMostMembers)
    members.erase(members.begin() +
                  static_cast<std::ptrdiff_t>(situation.random.below(members.size())));
  const Json& guest = guests[situation.random.below(guests.size())];
  if (std::ranges::contains(members, guest)) return edits;
  // Models of different kinds make different mistakes.
  const bool is_new_kind = std::ranges::none_of(members, [&](const Json& each) {
    return program::learner_section(each) == program::learner_section(guest);
  });
  members.push_back(guest);
  edits.push_back({message("average with a model of trial ", id), mean_of(members),
                   is_new_kind ? 8.0 : 2.0, id});
  if (own.contains("boost") && own["parts"].empty() && guest["parts"].empty()) {
    Json stacked = own;
    stacked["parts"]["guide"] = guest;
    edits.push_back(
        {message("read the scores of trial ", id), stacked, is_new_kind ? 1.5 : 0.3, id});
  }
  return edits;
}

}  // namespace baleen::search
