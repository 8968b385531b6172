// One training step (forward, backward, Adam) on shuffled rows, through the Trainer that `fit`
// uses.

#include <benchmark/benchmark.h>

#include "baleen/nn/trainer.hpp"
#include "workloads.hpp"

namespace baleen::bench {
namespace {

void train_step(benchmark::State& state, Tensor (*loss)(const Batch&), int batch_size,
                int dense_width) {
  constexpr std::size_t kBatches = 64;
  const Dataset data = synthetic_users(kBatches * batch_size, field_levels(), dense_width);
  Rows order = all_rows(data.rows());
  Random(2).shuffle(order);
  ThreadPool pool;
  Trainer trainer(loss(Batch(data)), batch_size, adam(1e-4), pool);
  std::size_t batch = 0;
  while (state.KeepRunning()) {
    const auto rows = std::span(order).subspan(batch++ % kBatches * batch_size, batch_size);
    benchmark::DoNotOptimize(trainer.step(data, rows));
  }
  state.SetLabel(cpu::kernels().instruction_set);
}

const bool kRegistered = [] {
  for (auto* each :
       {benchmark::RegisterBenchmark("train_step/small", train_step, small_loss, 128, 40),
        benchmark::RegisterBenchmark("train_step/small-8k", train_step, small_loss, 8192, 40),
        benchmark::RegisterBenchmark("train_step/wide", train_step, wide_loss, 1024, 108)}) {
    each->UseRealTime()->Unit(benchmark::kMicrosecond);
  }
  return true;
}();

}  // namespace
}  // namespace baleen::bench
