#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace baleen {

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

inline char key_letter(char c) {
  return c == ' ' ? '_' : c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

/// A column's name without what people vary: the case of ASCII letters, and spaces for underscores.
inline std::string name_key(std::string_view name) {
  std::string key(trimmed(name));
  std::ranges::transform(key, key.begin(), key_letter);
  return key;
}

inline bool has_key(std::string_view name, std::string_view key) {
  return std::ranges::equal(trimmed(name), key, {}, key_letter);
}

}  // namespace baleen
