#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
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

inline constexpr int kDeepestJson = 16;

/// Copying and printing JSON recurse, so deep nesting is refused.
inline void require_shallow(const Json& value, std::string_view subject,
                            int levels_left = kDeepestJson) {
  if (!value.is_structured()) return;
  require(levels_left > 0, subject, ": nested more than ", kDeepestJson, " levels deep");
  for (const Json& part : value) require_shallow(part, subject, levels_left - 1);
}

/// Deep nesting is refused first: parsed, each bracket would take fifty bytes.
inline Json parse_json(std::string_view text, std::string_view subject,
                       int deepest = kDeepestJson) {
  bool is_quoted = false;
  for (std::size_t i = 0, depth = 0; i < text.size(); i += is_quoted && text[i] == '\\' ? 2 : 1) {
    is_quoted ^= text[i] == '"';
    if (is_quoted) continue;
    depth += text[i] == '[' || text[i] == '{' ? 1 : 0;
    depth -= depth > 0 && (text[i] == ']' || text[i] == '}') ? 1 : 0;
    require(std::cmp_less_equal(depth, deepest), subject, ": nested more than ", deepest,
            " levels deep");
  }
  return with_json_errors(subject, [&] { return Json::parse(text); });
}

using Names = std::vector<std::string>;

template <class Enum>
std::string name_of(Enum value) {
  return names_of(value)[static_cast<int>(value)];
}

}  // namespace baleen

/// An enum is written by name if names_of(value) lists its names, in order.
template <class Enum>
  requires std::is_enum_v<Enum> && requires(Enum value) { names_of(value); }
struct nlohmann::adl_serializer<Enum> {
  static void to_json(baleen::Json& json, Enum value) { json = baleen::name_of(value); }

  static void from_json(const baleen::Json& json, Enum& value) {
    const std::vector<std::string> names = names_of(Enum());
    const auto found = std::ranges::find(names, json.get<std::string>());
    baleen::require(found != names.end(), json, " is none of: ", baleen::listed(names));
    value = static_cast<Enum>(found - names.begin());
  }
};
