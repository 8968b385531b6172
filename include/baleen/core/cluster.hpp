#pragma once

// Processes that work together, each on its own rows. Each is a *rank*. All ranks must make the
// same calls in the same order, from one thread each; a condition that guards a call must therefore
// be one on which they agree.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "baleen/core/bytes.hpp"
#include "baleen/core/thread_pool.hpp"

namespace baleen {

/// This class itself is a cluster of one, whose calls cost nothing and may come from any thread.
/// MpiCluster has more ranks.
class Cluster {
 public:
  using Numbers = std::variant<std::span<float>, std::span<double>, std::span<std::int64_t>>;

  constexpr Cluster() = default;
  Cluster(const Cluster&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  virtual ~Cluster() = default;

  virtual int rank() const { return 0; }
  virtual int size() const { return 1; }
  /// Replaces each number by its sum over the ranks, with the same bits on all.
  virtual void add_up(Numbers /*numbers*/) const {}
  /// What each rank gave, of under 2 GB in all.
  virtual std::vector<std::string> gather(std::string_view own) const { return {std::string(own)}; }
  /// Sends each rank its own message, of any size, and returns what each sent to this one.
  virtual std::vector<std::string> exchange(std::span<const std::string_view> to_each) const {
    return gather(to_each[0]);
  }

  bool is_alone() const { return size() == 1; }

  double sum(double own) const { return add_up(std::span<double>(&own, 1)), own; }

  std::size_t count(std::size_t own) const {
    return static_cast<std::size_t>(sum(static_cast<double>(own)));
  }
  bool any(bool own) const { return count(own ? 1 : 0) > 0; }
  bool all(bool own) const { return !any(!own); }
  double min(double own) const {
    return is_alone() ? own : std::ranges::min(joined(std::vector{own}));
  }
  double max(double own) const { return -min(-own); }

  /// The count of the ranks before this one.
  std::size_t count_before(std::size_t own) const {
    const std::vector<std::size_t> counts = joined(std::vector{own});
    return std::accumulate(counts.begin(), counts.begin() + rank(), std::size_t{0});
  }

  /// This rank's part of `wanted` things, if it has `own` to choose from.
  std::size_t share_of(std::size_t wanted, std::size_t own) const {
    const std::size_t total = count(own);
    return total == 0 ? 0 : (wanted * own + total - 1) / total;
  }

  /// All ranks' items, rank after rank.
  template <class Items>
  Items joined(Items own) const {
    if (is_alone()) return own;
    Items result;
    for (const std::string& bytes : gather(to_bytes(own))) {
      from_bytes(bytes, own);
      result.append_range(own);
    }
    return result;
  }

  /// The same; but of over a million on several ranks, about a million at even steps.
  template <class Item>
  std::vector<Item> sample(std::vector<Item> own) const {
    if (is_alone()) return own;
    const std::size_t step = count(own.size()) / 1'000'000 + 1;
    std::vector<Item> kept;
    for (std::size_t i = step / 2; i < own.size(); i += step) kept.push_back(own[i]);
    return joined(std::move(kept));
  }

  /// The first rank's bytes.
  std::string of_first(std::string_view own) const {
    return std::move(exchange(std::vector(size(), rank() == 0 ? own : std::string_view()))[0]);
  }

  /// As pool.run, for tasks that call the cluster: with several ranks they run one by one.
  template <class Task>
  void run(ThreadPool& pool, int tasks, const Task& task) const {
    if (is_alone()) return pool.run(tasks, task);
    for (int index = 0; index < tasks; ++index) task(index, 0);
  }
};

inline const Cluster kAlone;

}  // namespace baleen
