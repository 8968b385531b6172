#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "baleen/data/shards.hpp"

namespace baleen::test {

/// Ranks as threads. Unlike MPI, it notices when their calls do not match.
class ThreadCluster final : public Cluster {
 public:
  /// Calls work(cluster) on each rank, and rethrows the first exception.
  static void run_on(int size, const std::function<void(const Cluster&)>& work) {
    Room room{size};
    std::vector<std::thread> threads;
    threads.reserve(size);
    for (int rank = 0; rank < size; ++rank) {
      threads.emplace_back([&, rank] {
        try {
          const ThreadCluster cluster(room, rank);
          work(cluster);
          cluster.meet("the end", {});
        } catch (...) {
          const std::scoped_lock lock(room.mutex);
          if (!room.failure) room.failure = std::current_exception();
          room.changed.notify_all();
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    if (room.failure) std::rethrow_exception(room.failure);
  }

  int rank() const override { return rank_; }
  int size() const override { return room_.size; }

  void add_up(Numbers numbers) const override {
    const auto add = [&]<class T>(std::span<T> sums) {
      const auto all = meet(message("add_up ", numbers.index(), ' ', sums.size()), to_bytes(sums));
      std::ranges::fill(sums, 0);
      for (std::vector<T> theirs; const std::string& bytes : all) {
        from_bytes(bytes, theirs);
        std::ranges::transform(sums, theirs, sums.begin(), std::plus());
      }
    };
    std::visit(add, numbers);
  }

  std::vector<std::string> gather(std::string_view own) const override {
    return meet("gather", own);
  }

  std::vector<std::string> exchange(std::span<const std::string_view> to_each) const override {
    std::vector<std::string> all = meet("exchange", to_bytes(to_each));
    for (std::vector<std::string> theirs; std::string& bytes : all)
      from_bytes(bytes, theirs), bytes = theirs[rank_];
    return all;
  }

 private:
  struct Room {
    int size;
    std::mutex mutex{};
    std::condition_variable changed{};
    std::string call{};
    int arrived = 0;
    std::size_t meetings = 0;
    std::vector<std::string> posted = std::vector<std::string>(size);
    std::vector<std::string> complete{};
    std::exception_ptr failure{};
  };

  ThreadCluster(Room& room, int rank) : room_(room), rank_(rank) {}

  std::vector<std::string> meet(const std::string& call, std::string_view own) const {
    std::unique_lock lock(room_.mutex);
    require(room_.arrived == 0 || room_.call == call, "one rank calls ", room_.call,
            " and another ", call);
    room_.call = call;
    room_.posted[rank_] = own;
    const std::size_t meeting = room_.meetings;
    if (++room_.arrived == room_.size) {
      room_.complete = room_.posted;
      room_.arrived = 0;
      ++room_.meetings;
      room_.changed.notify_all();
    }
    room_.changed.wait(lock, [&] { return room_.meetings > meeting || room_.failure; });
    require(room_.meetings > meeting, "another rank has failed");
    return room_.complete;
  }

  Room& room_;
  int rank_;
};

/// Of two ranks, the first has a fifth of the rows. Of three, the first has none.
inline Table uneven_shard(const Table& table, const Cluster& cluster) {
  const std::vector<std::size_t> starts{0, 0, table.rows() / 5, table.rows()};
  const std::size_t place = cluster.rank() + 3 - cluster.size();
  return table.take(std::span<const Row>(all_rows(starts[place + 1])).subspan(starts[place]));
}

}  // namespace baleen::test
