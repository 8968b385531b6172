#pragma once

#include <nlohmann/json.hpp>
#include <string_view>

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
