#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

namespace baleen::cli {

inline std::string_view trimmed(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t\r");
  return first == std::string_view::npos
             ? ""
             : text.substr(first, text.find_last_not_of(" \t\r") - first + 1);
}

/// What a column's name is matched by: letter case, and spaces for underscores, do not count.
inline std::string name_key(std::string_view name) {
  std::string key(trimmed(name));
  std::ranges::transform(key, key.begin(),
                         [](unsigned char c) { return c == ' ' ? '_' : std::tolower(c); });
  return key;
}

/// How the user says that text files are written. What is empty is found from the file.
struct TextFormat {
  std::string decimal;
  std::string date_order;
  std::string encoding;
};

struct ReadOptions {
  TextFormat format{};
  /// Columns that must be there. They take these spellings.
  std::vector<std::string> needed{};
  /// Those of them to read as text, and those to leave out.
  std::vector<std::string> as_text{};
  std::vector<std::string> ignored{};
  /// Whether columns that are not needed are read too.
  bool keep_others = false;
};

}  // namespace baleen::cli
