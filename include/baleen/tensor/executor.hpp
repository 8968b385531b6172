#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <variant>

#include "baleen/core/thread_pool.hpp"
#include "baleen/cpu/flush_denormals.hpp"
#include "baleen/cpu/kernels.hpp"
#include "baleen/tensor/graph.hpp"
#include "baleen/tensor/plan/check_data.hpp"
#include "baleen/tensor/plan/make_plan.hpp"
#include "baleen/tensor/run/tasks.hpp"

namespace baleen {

/// Plans a graph once, then computes its outputs batch after batch without allocating. The results
/// do not depend on the number of threads.
class Executor {
 public:
  Executor(const Tensors& outputs, int max_rows, ThreadPool& pool, plan::Options options = {},
           const cpu::KernelTable& kernels = cpu::kernels())
      : kernels_(kernels),
        pool_(pool),
        max_rows_(max_rows),
        plan_(plan::make_plan(outputs, fitted(options, max_rows, kernels))),
        memory_(plan_, kernels.tile_rows, max_rows, pool.threads()) {}
  Executor(const Executor&) = delete;
  Executor& operator=(const Executor&) = delete;

  /// Computes the outputs for `rows` of `data`. `noise_key` chooses what dropout drops.
  void run(const Dataset& data, std::span<const Row> rows, std::uint32_t noise_key = 0) {
    require(std::cmp_less_equal(rows.size(), max_rows_), "a batch of ", rows.size(),
            " rows is larger than the ", max_rows_, " that were planned for");
    plan::check_data(plan_, data, rows);
    memory_.bind(data);
    rows_ = plan::count_of(rows);
    *memory_.write(plan_.row_share) = 1 / static_cast<float>(rows_);
    bool ids_loaded = false;
    for (const plan::Phase& phase : plan_.phases) {
      if (phase.tile_program.empty()) {
        run_tasks(phase);
      } else {
        run_tiles(phase, rows, std::exchange(ids_loaded, true), noise_key);
      }
    }
  }

  /// Copies an output of the last run to `to`: row after row if it is batched.
  void copy_output(int index, float* to) {
    const plan::Output& output = plan_.outputs[index];
    if (output.shape.batched())
      return plan::copy_rows(plan_, output, memory_.stash(0), kernels_.tile_rows, rows_, to);
    std::copy_n(memory_.read(output.address), output.shape.size(), to);
  }

  /// An output of the last run that is one number, such as a loss.
  float number(int index) { return *memory_.read(plan_.outputs[index].address); }

  /// An unbatched output of the last run, in place, as rows of `width` floats. If the plan allows
  /// sparse outputs, these may be only the touched rows of a table.
  cpu::RowGradients output_rows(int index, int width) {
    const plan::Output& output = plan_.outputs[index];
    const run::SparseRows& sparse = memory_.sparse(index);
    if (!sparse.slots.empty())
      return {sparse.values.data(), sparse.rows.data(), sparse.count, width};
    return {memory_.read(output.address), nullptr, output.shape.size() / width, width};
  }

  const plan::Plan& plan() const { return plan_; }

 private:
  static plan::Options fitted(plan::Options options, int max_rows,
                              const cpu::KernelTable& kernels) {
    options.batch_size = max_rows;
    options.tile_rows = kernels.tile_rows;
    options.lanes = kernels.lanes;
    return options;
  }

  void run_tiles(const plan::Phase& phase, std::span<const Row> rows, bool ids_loaded,
                 std::uint32_t noise_key) {
    const std::int64_t tiles = plan::blocks_of(rows_, kernels_.tile_rows);
    const int shards = plan::shards_for(static_cast<int>(tiles));
    pool_.run(shards, [&](int shard, int thread) {
      const cpu::FlushDenormals flush;
      std::fill_n(memory_.shard(shard), phase.shard_size, 0.0F);
      const auto begin = static_cast<int>(tiles * shard / shards);
      const auto end = static_cast<int>(tiles * (shard + 1) / shards);
      int next = begin * kernels_.tile_rows;
      for (int index = begin; index < end; ++index) {
        const int first = index * kernels_.tile_rows;
        const run::Tile tile{index, std::min(kernels_.tile_rows, rows_ - first),
                             memory_.scratch(thread), memory_.shard(shard), noise_key};
        while (next < first + tile.rows) memory_.prefetch(rows[next++]);
        if (!ids_loaded) memory_.load_ids(kernels_, index, rows.subspan(first, tile.rows));
        // The next tile's rows are fetched between the steps, one at a time.
        const int last = index + 1 < end ? std::min(next + kernels_.tile_rows, rows_) : next;
        for (const plan::Step& step : phase.tile_program) {
          run::run_step(kernels_, memory_, step, tile);
          if (next < last) memory_.prefetch(rows[next++]);
        }
      }
      if (memory_.stash_outgrows_caches()) kernels_.finish_streaming();
    });
  }

  void run_tasks(const plan::Phase& phase) {
    const auto run_task = [&](int task, int thread) {
      const cpu::FlushDenormals flush;
      std::visit(run::TaskRunner{kernels_, memory_, rows_, thread}, phase.tasks[task]);
    };
    if (phase.parallel) return pool_.run(plan::count_of(phase.tasks), run_task);
    for (int task = 0; task < plan::count_of(phase.tasks); ++task) run_task(task, 0);
  }

  const cpu::KernelTable& kernels_;
  ThreadPool& pool_;
  int max_rows_;
  int rows_ = 0;
  plan::Plan plan_;
  run::Memory memory_;
};

}  // namespace baleen
