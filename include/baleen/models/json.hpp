#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "baleen/core/error.hpp"

namespace baleen {

using Json = nlohmann::json;

/// Runs `work`, and reports what the JSON library refuses as an Error about `subject`.
template <class Work>
auto with_json_errors(std::string_view subject, const Work& work) {
  try {
    return work();
  } catch (const Json::exception& error) {
    const std::string_view text = error.what();
    fail(subject, ": ", text.substr(text.find(']') + 2));
  }
}

/// Copying and printing JSON recurse, so deep nesting is refused.
inline void require_shallow(const Json& value, std::string_view subject, int levels_left = 16) {
  if (!value.is_structured()) return;
  require(levels_left > 0, subject, ": nested more than 16 levels deep");
  for (const Json& part : value) require_shallow(part, subject, levels_left - 1);
}

inline Json parse_json(std::string_view text, std::string_view subject) {
  Json value = with_json_errors(subject, [&] { return Json::parse(text); });
  require_shallow(value, subject);
  return value;
}

}  // namespace baleen

/// An enum is written by name if names_of(value) lists its names, in order.
template <class Enum>
requires std::is_enum_v<Enum> && requires(Enum value) { names_of(value); }
struct nlohmann::adl_serializer<Enum> {
  static void to_json(baleen::Json& json, Enum value) {
    json = names_of(value)[static_cast<int>(value)];
  }

  static void from_json(const baleen::Json& json, Enum& value) {
    const std::vector<std::string> names = names_of(Enum());
    const auto found = std::ranges::find(names, json.get<std::string>());
    baleen::require(found != names.end(), json, " is none of: ", baleen::listed(names));
    value = static_cast<Enum>(found - names.begin());
  }
};
