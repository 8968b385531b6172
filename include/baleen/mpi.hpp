#pragma once

// A Cluster over MPI. With CMake, link baleen::mpi.

#include <mpi.h>

#include <algorithm>
#include <array>
#include <climits>
#include <exception>
#include <string>
#include <vector>

#include "baleen/core/cluster.hpp"

namespace baleen {

/// If one rank throws, the others wait for it. Let its process end, and mpirun ends theirs.
class MpiCluster final : public Cluster {
 public:
  /// Starts MPI, and later ends it, unless the program has started it.
  explicit MpiCluster(MPI_Comm ranks = MPI_COMM_WORLD) {
    int threading = 0;
    check(MPI_Initialized(&was_started_));
    if (was_started_ == 0)
      check(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading));
    check(MPI_Comm_dup(ranks, &ranks_));
    check(MPI_Comm_set_errhandler(ranks_, MPI_ERRORS_RETURN));
    check(MPI_Comm_rank(ranks_, &rank_));
    check(MPI_Comm_size(ranks_, &size_));
  }

  ~MpiCluster() override {
    // Both calls wait for the other ranks, which may be waiting for this one.
    if (std::uncaught_exceptions() > 0) return;
    MPI_Comm_free(&ranks_);
    if (was_started_ == 0) MPI_Finalize();
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void add_up(Numbers numbers) const override {
    MPI_Datatype type = std::array{MPI_FLOAT, MPI_DOUBLE, MPI_INT64_T}[numbers.index()];
    const auto add = [&](auto values) {
      in_pieces(values.size(), [&](std::size_t first, int length) {
        check(MPI_Allreduce(MPI_IN_PLACE, &values[first], length, type, MPI_SUM, ranks_));
      });
    };
    std::visit(add, numbers);
  }

  std::vector<std::string> gather(std::string_view own) const override {
    const std::uint64_t own_size = own.size();
    std::vector<std::uint64_t> sizes(size_);
    check(MPI_Allgather(&own_size, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, ranks_));
    const std::uint64_t total = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
    require(total <= INT_MAX, "the ranks would share ", total,
            " bytes at once, and the limit is 2 GB");
    const std::vector<int> lengths(sizes.begin(), sizes.end());
    std::vector<int> starts(size_);
    std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
    std::string all(total, '\0');
    check(MPI_Allgatherv(own.data(), lengths[rank_], MPI_BYTE, all.data(), lengths.data(),
                         starts.data(), MPI_BYTE, ranks_));
    std::vector<std::string> result(size_);
    for (int i = 0; i < size_; ++i) result[i] = all.substr(starts[i], lengths[i]);
    return result;
  }

  std::vector<std::string> exchange(std::span<const std::string_view> to_each) const override {
    std::vector<std::uint64_t> sizes(size_);
    std::ranges::transform(to_each, sizes.begin(), &std::string_view::size);
    check(MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, ranks_));
    std::vector<std::string> result(size_);
    std::vector<MPI_Request> requests;
    for (int other = 0; other < size_; ++other) {
      result[other].resize(sizes[other]);
      in_pieces(sizes[other], [&](std::size_t first, int length) {
        check(MPI_Irecv(&result[other][first], length, MPI_BYTE, other, 0, ranks_,
                        &requests.emplace_back()));
      });
      in_pieces(to_each[other].size(), [&](std::size_t first, int length) {
        check(MPI_Isend(&to_each[other][first], length, MPI_BYTE, other, 0, ranks_,
                        &requests.emplace_back()));
      });
    }
    check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE));
    return result;
  }

  /// This rank's fair share of its machine's processors. All ranks must call it.
  int threads() const {
    MPI_Comm neighbours = MPI_COMM_NULL;
    int sharers = 1;
    check(MPI_Comm_split_type(ranks_, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &neighbours));
    check(MPI_Comm_size(neighbours, &sharers));
    check(MPI_Comm_free(&neighbours));
    return std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / sharers, 1,
                      available_threads());
  }

 private:
  static void check(int code) {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    fail("the ranks cannot reach each other: ", text.data());
  }

  /// MPI counts in ints.
  template <class Send>
  static void in_pieces(std::size_t length, const Send& send) {
    constexpr std::size_t kPiece = 1 << 27;
    for (std::size_t first = 0; first < length; first += kPiece)
      send(first, static_cast<int>(std::min(kPiece, length - first)));
  }

  MPI_Comm ranks_ = MPI_COMM_NULL;
  int was_started_ = 0;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace baleen
