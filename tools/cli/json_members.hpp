#pragma once

#include <set>
#include <string>
#include <string_view>

#include "baleen/data/names.hpp"
#include "read_options.hpp"
#include "text_blocks.hpp"

namespace baleen::cli {

/// JSON lines without the members that lie on no needed path. Arrow would make a column of each,
/// and refuse one whose type varies, as an event's free properties do. Its parser also recurses, so
/// deep nesting is refused here.
inline std::string needed_members(const TextBlock& block, const ReadOptions& options) {
  constexpr int kDeepest = 64;
  std::set<std::string> steps{"key", "value"};
  for (const std::string& name : options.needed) {
    std::istringstream path(name);
    for (std::string step; std::getline(path, step, '.');) steps.insert(name_key(step));
    steps.insert(name_key(name));
  }
  const std::string_view text(*block.bytes);
  std::string kept;
  std::size_t line = block.first_line;
  int depth = 0;
  // The depth of the member that is being left out, if any.
  int dropping = 0;
  for (std::size_t at = 0, end = 1; at < text.size(); at = end++) {
    const char c = text[at];
    if (c == '"') {
      while (end < text.size() && text[end] != '"' && text[end] != '\n')
        end += text[end] == '\\' ? 2 : 1;
      const std::string_view name = text.substr(at + 1, end - at - 1);
      if (end < text.size() && text[end] == '"') ++end;
      const std::size_t next = text.find_first_not_of(" \t", end);
      const bool is_name = next != std::string_view::npos && text[next] == ':';
      // An escaped name cannot be compared, so it stays.
      if (dropping == 0 && is_name && !options.keep_others && !steps.contains(name_key(name)) &&
          !name.contains('\\'))
        dropping = depth;
    } else if (c == '{' || c == '[') {
      require(++depth <= kDeepest, "line ", line, " is nested more than ", kDeepest,
              " levels deep");
    } else if (c == ',' && depth == dropping && dropping > 0) {
      dropping = 0;
      continue;
    } else if ((c == '}' || c == ']') && depth-- == dropping && dropping > 0) {
      dropping = 0;
      while (!kept.empty() && (kept.back() == ' ' || kept.back() == ',')) kept.pop_back();
    } else if (c == '\n') {
      require(depth == 0, "line ", line, " is not one whole JSON object");
      ++line;
    }
    if (dropping == 0) kept += text.substr(at, end - at);
  }
  return kept;
}

}  // namespace baleen::cli
