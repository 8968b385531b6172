#pragma once

// Divides the pieces of a pass among blocks, which cannot wait for each other.

#include <algorithm>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <vector>

#include "baleen/gpu/pieces.hpp"

namespace baleen::gpu {

using Part = std::vector<const Piece*>;

/// For each piece, the first of those that it is tied to by a column, directly or not.
inline List first_of_kin(Pieces pieces) {
  List parent = numbers(0, plan::count_of(pieces));
  const auto root_of = [&](int i) {
    while (parent[i] != i) i = parent[i] = parent[parent[i]];
    return i;
  };
  std::unordered_map<int, int> writers(pieces.size());
  for (int i = 0; i < plan::count_of(pieces); ++i) {
    for (const int column : pieces[i]->reads) {
      const auto writer = writers.find(column);
      if (writer == writers.end()) continue;
      const auto [low, high] = std::minmax({root_of(i), root_of(writer->second)});
      parent[high] = low;
    }
    for (const int column : pieces[i]->writes) writers[column] = i;
  }
  for (int i = 0; i < plan::count_of(pieces); ++i) parent[i] = root_of(i);
  return parent;
}

/// At most `count` parts of about equal work, none of which reads what another writes. Neighbours
/// stay together, because like pieces are bundled.
inline std::vector<Part> independent_parts(Pieces pieces, int count) {
  const List kin = first_of_kin(pieces);
  std::vector<std::int64_t> work(pieces.size());
  std::int64_t total = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    const auto own = 2 + plan::count_of(pieces[i]->reads);
    work[kin[i]] += own;
    total += own;
  }
  List largest_first = numbers(0, plan::count_of(pieces));
  std::ranges::stable_sort(largest_first, std::greater(), [&](int i) { return work[i]; });
  std::vector<std::int64_t> loads(count);
  List part_of(pieces.size());
  auto load = loads.begin();
  for (const int first : largest_first) {
    if (*load + work[first] > total / count) load = std::ranges::min_element(loads);
    *load += work[first];
    part_of[first] = static_cast<int>(load - loads.begin());
  }
  std::vector<Part> parts(count);
  for (std::size_t i = 0; i < pieces.size(); ++i) parts[part_of[kin[i]]].push_back(pieces[i]);
  std::erase_if(parts, [](const Part& part) { return part.empty(); });
  return parts;
}

}  // namespace baleen::gpu
