// Under mpirun: the time of a network's step and of a tree, and what each rank hands to MPI for
// them. Each rank has one thread, and as many rows whatever the number of ranks.

#include <iostream>

#include "baleen/mpi.hpp"
#include "baleen/nn/trainer.hpp"
#include "baleen/trees/boost.hpp"
#include "players.hpp"
#include "workloads.hpp"

namespace baleen::bench {
namespace {

class Counting final : public Cluster {
 public:
  int rank() const override { return mpi_.rank(); }
  int size() const override { return mpi_.size(); }

  void add_up(Numbers numbers) const override {
    ++calls_, added_ += std::visit([](auto each) { return each.size_bytes(); }, numbers);
    mpi_.add_up(numbers);
  }

  std::vector<std::string> gather(std::string_view own) const override {
    ++calls_, gathered_ += own.size();
    return mpi_.gather(own);
  }

  std::vector<std::string> exchange(std::span<const std::string_view> to_each) const override {
    return mpi_.exchange(to_each);
  }

  void start() { any(true), calls_ = added_ = gathered_ = 0, watch_ = {}; }

  void report(const std::string& name, std::size_t count) const {
    if (rank() > 0) return;
    std::cout << name << ": " << 1e3 * watch_.seconds() / static_cast<double>(count) << " ms, "
              << calls_ / count << " calls, " << added_ / count << " bytes added up, "
              << gathered_ / count << " gathered\n";
  }

 private:
  MpiCluster mpi_;
  Stopwatch watch_;
  mutable std::size_t calls_ = 0;
  mutable std::size_t added_ = 0;
  mutable std::size_t gathered_ = 0;
};

void time_steps(Counting& cluster, int batch_size) {
  constexpr std::size_t kRows = 1 << 19, kSteps = 300;
  const Dataset data = synthetic_users(kRows, field_levels(), 40);
  Rows order = all_rows(kRows);
  Random(cluster.rank()).shuffle(order);
  ThreadPool pool(1);
  Trainer trainer(small_loss(Batch(data)), batch_size, adam(1e-4), pool, 0, cluster);
  cluster.start();
  for (std::size_t step = 0; step < kSteps; ++step)
    trainer.step(data, std::span(order).subspan(step * batch_size % kRows, batch_size));
  cluster.report(message("a step of small, ", batch_size, " rows a rank"), kSteps);
}

void time_trees(Counting& cluster) {
  constexpr std::size_t kRows = 1'000'000, kTrees = 50;
  const Table table = players(kRows, 100, cluster.rank());
  const Labels labels = Labels::of(table, "y", "", "", cluster);
  const Rows rows = all_rows(kRows);
  ThreadPool pool(1);
  const Schema schema =
      Schema::fit(table, rows, {.exclude = {"y"}, .verbatim = true}, pool, cluster);
  const auto start_after_binning = [&](double done) {
    if (done == 0) cluster.start();
  };
  learn({schema, schema.read(table), labels, rows, {}, pool, 0, start_after_binning},
        BoostOptions{.trees = kTrees});
  cluster.report(message("a tree, ", kRows, " rows a rank"), kTrees);
}

}  // namespace
}  // namespace baleen::bench

int main() {
  baleen::bench::Counting cluster;
  for (const int batch_size : {128, 8192}) baleen::bench::time_steps(cluster, batch_size);
  baleen::bench::time_trees(cluster);
}
