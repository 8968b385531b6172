#pragma once

// A Recipe as JSON.

#include <optional>
#include <string>
#include <vector>

#include "baleen/data/events/recipe.hpp"
#include "baleen/models/json.hpp"

namespace baleen {

inline std::vector<std::string> names_of(Refunds /*any*/) { return {"signed", "gross", "floored"}; }
inline std::vector<std::string> names_of(Label /*any*/) { return {"spend", "pays", "purchases"}; }
inline std::vector<std::string> names_of(TimeUnit /*any*/) {
  return {"auto", "days", "s", "ms", "us", "ns", "serial", "yyyymmdd"};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RowFilter, column, values, excludes)

/// Calls visit(name, member) for each.
template <class SomeRecipe, class Visit>
void each_recipe_member(SomeRecipe& recipe, const Visit& visit) {
#define BALEEN_VISIT(member) visit(#member, recipe.member);
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(
      BALEEN_VISIT, user, time, amount, quantity, install, uses_installs, has_only_dates, observe,
      cutoff, horizon, earlier_horizons, label, refunds, order_id, refunded, currency, rates,
      minor_units, filters, time_unit, time_zone, event, event_types, session, session_gap, numbers,
      attributes, days, sequence))
#undef BALEEN_VISIT
}

inline void to_json(Json& json, const Recipe& recipe) {
  each_recipe_member(recipe, [&](const char* name, const auto& member) {
    if constexpr (requires { member.has_value(); }) {
      if (member) json[name] = *member;
    } else {
      json[name] = member;
    }
  });
}

inline void from_json(const Json& json, Recipe& recipe) {
  each_recipe_member(recipe, [&](const char* name, auto& member) {
    if constexpr (requires { member.has_value(); }) {
      if (json.contains(name)) json[name].get_to(member.emplace());
    } else {
      json.at(name).get_to(member);
    }
  });
  recipe.check();
}

}  // namespace baleen
