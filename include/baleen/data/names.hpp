#pragma once

#include <string>
#include <string_view>

namespace baleen {

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

/// A column's name without what people vary: the case of ASCII letters, and spaces for underscores.
inline std::string name_key(std::string_view name) {
  std::string key(trimmed(name));
  for (char& c : key) {
    if (c == ' ') c = '_';
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return key;
}

}  // namespace baleen
