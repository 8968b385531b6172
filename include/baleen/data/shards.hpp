#pragma once

// Tables whose rows are spread over a cluster. A rank's own rows are its *shard*.

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "baleen/core/checksum.hpp"
#include "baleen/core/cluster.hpp"
#include "baleen/data/table.hpp"

namespace baleen {
namespace detail {

inline std::string shard_bytes(const Table& table) {
  std::vector<std::string> columns;
  for (const Column& column : table.columns()) {
    columns.push_back(to_bytes(column.name(), column.is_numeric(),
                               column.is_numeric() ? column.numbers() : std::span<const double>(),
                               column.levels(), column.codes()));
  }
  return to_bytes(columns);
}

inline Column column_from(std::string_view bytes) {
  std::string name;
  bool is_numeric = false;
  std::vector<double> numbers;
  std::vector<std::string> levels;
  Rows codes;
  from_bytes(bytes, name, is_numeric, numbers, levels, codes);
  if (is_numeric) return Column::of_numbers(name, std::move(numbers));
  Column distinct = Column::of_categories(name);
  for (const std::string& level : levels) distinct.append(level);
  return distinct.take(codes);
}

/// A shard without columns adds nothing.
inline Table joined_shards(std::vector<std::string> shards) {
  std::vector<Column> columns;
  for (std::string& shard : shards) {
    std::vector<std::string> parts;
    from_bytes(std::exchange(shard, {}), parts);
    for (std::size_t i = 0; i < parts.size(); ++i)
      i < columns.size() ? columns[i].append(column_from(parts[i]))
                         : columns.push_back(column_from(parts[i]));
  }
  return Table(std::move(columns));
}

/// The rank that a text belongs to, on any machine.
inline int home_of(std::uint64_t hash, const Cluster& cluster) {
  return static_cast<int>(Random(hash).below(cluster.size()));
}

inline std::vector<std::string> exchanged(const std::vector<std::string>& to_each,
                                          const Cluster& cluster) {
  return cluster.exchange(std::vector<std::string_view>(to_each.begin(), to_each.end()));
}

}  // namespace detail

inline void require_same_columns(const Table& shard, const Cluster& cluster) {
  std::vector<std::string> names;
  for (const Column& column : shard.columns())
    names.push_back(column.name() + (column.is_numeric() ? "" : " (text)"));
  const std::vector<std::string> lists = cluster.gather(listed(names));
  for (std::size_t rank = 1; rank < lists.size(); ++rank) {
    require(lists[rank] == lists[0],
            "all ranks need the same columns in the same order, but rank 0 has [", lists[0],
            "] and rank ", rank, " has [", lists[rank], "]");
  }
}

/// All shards, rank after rank, on every rank.
inline Table whole_table(const Table& shard, const Cluster& cluster) {
  const std::string bytes = detail::shard_bytes(shard);
  return detail::joined_shards(
      cluster.exchange(std::vector<std::string_view>(cluster.size(), bytes)));
}

/// Whether some value of a column, other than the missing one, occurs on two ranks.
inline bool spans_ranks(const Column& ids, const Cluster& cluster) {
  if (ids.is_numeric()) return spans_ranks(ids.as_categories(), cluster);
  std::vector<std::vector<std::uint64_t>> hashes(cluster.size());
  for (const std::string& id : ids.levels()) {
    if (!id.empty()) hashes[detail::home_of(checksum(id), cluster)].push_back(checksum(id));
  }
  std::vector<std::string> messages(hashes.size());
  std::ranges::transform(hashes, messages.begin(), [](const auto& each) { return to_bytes(each); });
  std::vector<std::uint64_t> all, own;
  for (const std::string& bytes : detail::exchanged(messages, cluster)) {
    from_bytes(bytes, own);
    all.append_range(own);
  }
  std::ranges::sort(all);
  return cluster.any(std::ranges::adjacent_find(all) != all.end());
}

/// Moves rows so that all those with one id are on one rank. Rows without an id stay.
inline Table dealt_by(const std::string& id, const Table& shard, const Cluster& cluster) {
  const Column ids = shard[id].as_categories();
  std::vector<int> homes;
  for (const std::string& level : ids.levels())
    homes.push_back(level.empty() ? cluster.rank() : detail::home_of(checksum(level), cluster));
  std::vector<Rows> rows(cluster.size());
  for (Row row = 0; row < shard.rows(); ++row) rows[homes[ids.codes()[row]]].push_back(row);
  std::vector<std::string> messages(rows.size());
  std::ranges::transform(rows, messages.begin(),
                         [&](const Rows& each) { return detail::shard_bytes(shard.take(each)); });
  return detail::joined_shards(detail::exchanged(messages, cluster));
}

/// The levels of all ranks in order of first appearance, and their counts added up.
inline std::pair<std::vector<std::string>, std::vector<std::size_t>> joined_counts(
    std::vector<std::string> levels, std::vector<std::size_t> counts, const Cluster& cluster) {
  if (cluster.is_alone()) return {std::move(levels), std::move(counts)};
  Column all = Column::of_categories("");
  for (const std::string& level : cluster.joined(std::move(levels))) all.append(level);
  counts = cluster.joined(std::move(counts));
  std::vector<std::size_t> totals(all.levels().size());
  for (std::size_t i = 0; i < counts.size(); ++i) totals[all.codes()[i]] += counts[i];
  return {all.levels(), std::move(totals)};
}

}  // namespace baleen
