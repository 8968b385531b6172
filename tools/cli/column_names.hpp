#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "baleen/core/error.hpp"
#include "baleen/data/names.hpp"
#include "read_options.hpp"

namespace baleen::cli {

/// The name to give each column of a file, or "" to leave it out. A column without a name, such as
/// a data frame's row number, is left out.
inline std::vector<std::string> choose_names(const std::vector<std::string>& header,
                                             const ReadOptions& options) {
  std::multimap<std::string, std::size_t> place_of;
  std::vector<std::string> names(header.size());
  for (std::size_t i = 0; i < header.size(); ++i) {
    place_of.emplace(name_key(header[i]), i);
    if (options.keep_others && !header[i].starts_with("__index_level_"))
      names[i] = trimmed(header[i]);
  }
  for (const std::string& name : options.needed) {
    std::vector<std::size_t> exact;
    std::vector<std::size_t> alike;
    for (auto [match, end] = place_of.equal_range(name_key(name)); match != end; ++match) {
      (trimmed(header[match->second]) == name ? exact : alike).push_back(match->second);
    }
    const std::vector<std::size_t>& found = exact.empty() ? alike : exact;
    if (found.empty())
      fail("there is no column '", name, "'; the columns are: ", listed(header).substr(0, 1000));
    const bool is_ignored = std::ranges::contains(options.ignored, name);
    require(is_ignored || found.size() == 1, "two columns are named '", name, "'");
    for (const std::size_t place : found) names[place] = is_ignored ? "" : name;
  }
  return names;
}

}  // namespace baleen::cli
